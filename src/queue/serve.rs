//! The worker's side of the protocol.

use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use hornpipe_logic::{Cause, Outcome, System};

use super::wire::{self, Budget, Message, Question};
use super::{Goal, heap};
use crate::limits::MEMORY_POLL;
use crate::memory::{self, Role, deep_thread, uses_more_than};

const PANICKED: i32 = 101;

/// Answers the goals that arrive on standard input, which is a socket, until it is closed.
pub(crate) fn serve() -> ! {
    serve_from(Start::Cold)
}

/// Whether a worker makes its Z3 context before it knows that it needs one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// It does, while it waits for its first goal.
    Warm,
    /// It does not.
    Cold,
}

fn warm_up() {
    static ONCE: Once = Once::new();
    ONCE.call_once(hornpipe_smt::warm_up);
}

pub(super) fn serve_from(start: Start) -> ! {
    memory::heed_as(Role::Worker);

    heap::prefer_huge_pages();
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // Z3 answers with a null pointer when it gets no memory, at which its wrapper panics.
        if memory::allocation_failed() {
            exit_now(wire::OUT_OF_MEMORY);
        }
        report(panic);
        exit_now(PANICKED);
    }));
    let socket = io::stdin().as_fd().try_clone_to_owned().expect("standard input is open");
    let socket = UnixStream::from(socket);
    let memory = AtomicU64::new(u64::MAX);
    std::thread::scope(|scope| {
        let answering = deep_thread().spawn_scoped(scope, || {
            if start == Start::Warm {
                warm_up();
            }
            while answer_one(&socket, &memory).is_ok() {}
            exit_now(0)
        });
        if answering.is_err() {
            exit_now(wire::OUT_OF_MEMORY);
        }
        memory::volunteer_for_killing();
        watch(&socket, &memory)
    })
}

fn answer_one(socket: &UnixStream, memory: &AtomicU64) -> io::Result<()> {
    let budget: Budget = wire::receive(socket)?;
    memory.store(budget.memory, Ordering::Relaxed);
    let deadline = Instant::now() + budget.time;
    let goal: Goal = wire::receive(socket)?;
    if goal.expects_z3() {
        warm_up();
    }
    // If a finding cannot be sent, neither can the answer.
    let report = |finding| drop(wire::send(socket, &Message::Finding(finding)));
    let mut solve = |system: &System, deadline: Instant| {
        let time = deadline.saturating_duration_since(Instant::now());
        let asked = wire::send(
            socket,
            &Message::Question(Question { system: system.clone().into(), time }),
        );
        asked.and_then(|()| wire::receive(socket)).unwrap_or(Outcome::Unknown(Cause::Timeout))
    };
    let answer = goal.answer(deadline, report, &mut solve);
    // Z3 goes on after a failed allocation, in a state that cannot be trusted.
    if memory::allocation_failed() {
        exit_now(wire::OUT_OF_MEMORY);
    }
    wire::send(socket, &Message::Answer(answer))
}

/// Ends the process, whatever its engine is doing, when the queue hangs up or memory runs out.
/// The socket also closes when the parent dies, so no signal has to reach a worker.
fn watch(socket: &UnixStream, memory: &AtomicU64) -> ! {
    let mut hang_up = libc::pollfd { fd: socket.as_raw_fd(), events: libc::POLLHUP, revents: 0 };
    loop {
        // SAFETY: the pointer is to one live `pollfd`.
        if unsafe { libc::poll(&raw mut hang_up, 1, MEMORY_POLL.as_millis() as i32) } > 0 {
            exit_now(0);
        }
        if uses_more_than(memory.load(Ordering::Relaxed)) {
            exit_now(wire::OUT_OF_MEMORY);
        }
    }
}

/// Ends the process without running destructors, which other threads might be racing with.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: `_exit` may be called at any time.
    unsafe { libc::_exit(status) }
}
