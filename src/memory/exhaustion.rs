//! Turns a failed allocation, or the overflow of a stack that a cap has kept small, from a crash
//! into the answer "out of memory".
//!
//! Rust and C++ both abort when an allocation fails, so one signal handler serves for Z3 too.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, Ordering};
use std::{io, ptr};

use libc::{c_int, c_void, siginfo_t};

use super::address_space;
use crate::queue::exit_now;
use crate::queue::wire::OUT_OF_MEMORY;
use crate::report::Status;

/// Address space that is given up when the rest is gone, to leave room for the report.
const RESERVE_BYTES: usize = 16 << 20;

/// The `si_code` of a fault on a page that is mapped, such as the guard below a stack.
const SEGV_ACCERR: c_int = 2;

static RESERVE: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static EXIT_STATUS: AtomicI32 = AtomicI32::new(0);

thread_local! {
    /// What to raise, if someone waits for this thread and can do without it.
    static EXHAUSTED: Cell<*const AtomicBool> = const { Cell::new(ptr::null()) };
}

/// Who hears of it when a process runs out of memory.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// The user.
    Command,
    /// The queue, by the exit status.
    Worker,
}

/// Fits this process to `ulimit -v`, if that is set. Running out of memory then makes a result
/// unknown, or at worst ends the process with a message and status 3.
///
/// This sets signal handlers, so it is for a program to call, before it starts a thread.
pub fn heed_memory_caps() {
    heed_as(Role::Command);
}

pub(crate) fn heed_as(role: Role) {
    if address_space::cap().is_none() {
        return;
    }
    let status = match role {
        Role::Command => Status::Unknown.code(),
        Role::Worker => OUT_OF_MEMORY,
    };
    EXIT_STATUS.store(status, Ordering::Relaxed);
    // SAFETY: there is no other thread yet, the mapping is new, the action is fully set, and the
    // handler is async-signal-safe.
    unsafe {
        // A backtrace of a failed allocation would overwrite the `errno` by which that is known.
        std::env::remove_var("RUST_BACKTRACE");
        // Otherwise each thread's arena maps 64 MB.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        libc::mallopt(libc::M_ARENA_MAX, 1);
        let (access, flags) = (libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        release(libc::mmap(ptr::null_mut(), RESERVE_BYTES, access, flags, -1, 0));
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        for signal in [libc::SIGABRT, libc::SIGSEGV] {
            libc::sigaction(signal, &raw const action, ptr::null_mut());
        }
    }
}

/// Gives up the reserve, and keeps `next` in its place.
fn release(next: *mut c_void) {
    let reserve = RESERVE.swap(next, Ordering::Relaxed);
    if !reserve.is_null() && reserve != libc::MAP_FAILED {
        // SAFETY: it was mapped with this length, and the swap has made it ours alone.
        unsafe { libc::munmap(reserve, RESERVE_BYTES) };
    }
}

/// Does `work`. If an allocation fails in it, raises `exhausted` and never returns.
pub(crate) fn stopping_if_exhausted<T>(exhausted: &AtomicBool, work: impl FnOnce() -> T) -> T {
    struct Withdrawal;
    impl Drop for Withdrawal {
        fn drop(&mut self) {
            EXHAUSTED.set(ptr::null());
        }
    }
    EXHAUSTED.set(exhausted);
    let _withdrawal = Withdrawal;
    work()
}

/// Whether there is a cap, and the last call that failed on this thread was one for memory.
pub(crate) fn allocation_failed() -> bool {
    io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM)
        && address_space::cap().is_some()
}

extern "C" fn on_signal(signal: c_int, details: *mut siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes live details, and the flag is withdrawn before its borrow ends.
    let (code, exhausted) = unsafe { ((*details).si_code, EXHAUSTED.get().as_ref()) };
    match exhausted {
        // A stack may overflow inside the allocator, whose lock would then stop every thread.
        _ if signal == libc::SIGSEGV && code == SEGV_ACCERR => give_up(),
        Some(exhausted) if signal == libc::SIGABRT && allocation_failed() => {
            release(ptr::null_mut());
            exhausted.store(true, Ordering::Relaxed);
            loop {
                // SAFETY: `pause` may be called at any time.
                unsafe { libc::pause() };
            }
        }
        _ if allocation_failed() => give_up(),
        // SAFETY: both may be called in a handler. The crash goes on when it returns.
        _ => unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        },
    }
}

fn give_up() -> ! {
    const MESSAGE: &str = "Error: the memory limit was reached; `ulimit` leaves too little\n";
    let status = EXIT_STATUS.load(Ordering::Relaxed);
    if status != OUT_OF_MEMORY {
        // SAFETY: the pointer is to that many live bytes.
        unsafe { libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len()) };
    }
    exit_now(status)
}
