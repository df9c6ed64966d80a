//! Interrupts checks that pass their deadline.
//!
//! Z3's own `timeout` hands each check to a timer thread and waits for it afterwards, which costs
//! more than a small check does. This thread wakes only when a deadline comes.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use z3_sys::{Z3_context, Z3_solver, Z3_solver_interrupt};

/// An interrupt is lost if the check has not quite begun, so it is repeated.
const REPEAT: Duration = Duration::from_millis(2);

struct Check {
    context: Z3_context,
    solver: Z3_solver,
    deadline: Instant,
}

// SAFETY: the pointers only reach `Z3_solver_interrupt`, which is made to be called from another
// thread.
unsafe impl Send for Check {}

#[derive(Default)]
struct State {
    running: Option<Check>,
    /// When the watchdog will next look, if it will without being woken.
    alarm: Option<Instant>,
    retired: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn patrol(&self) {
        let mut state = self.lock();
        while !state.retired {
            let now = Instant::now();
            state.alarm = match &state.running {
                Some(check) if check.deadline <= now => {
                    // SAFETY: `watch` withdraws the check, under this lock, before it returns.
                    unsafe { Z3_solver_interrupt(check.context, check.solver) };
                    Some(now + REPEAT)
                }
                Some(check) => Some(check.deadline),
                None => state.alarm.filter(|alarm| *alarm > now),
            };
            let nap = state.alarm.map_or(Duration::from_secs(3600), |alarm| alarm - now);
            state = self.changed.wait_timeout(state, nap).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

struct Watchdog(Arc<Shared>);

impl Watchdog {
    fn start() -> Watchdog {
        let shared = Arc::<Shared>::default();
        let theirs = shared.clone();
        // Without the thread, a check runs until its process is ended.
        let _ = std::thread::Builder::new().stack_size(1 << 16).spawn(move || theirs.patrol());
        Watchdog(shared)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.0.lock().retired = true;
        self.0.changed.notify_one();
    }
}

/// Runs `check`, and interrupts `solver` if it is still running at `deadline`.
pub(crate) fn watch<T>(
    context: Z3_context,
    solver: Z3_solver,
    deadline: Instant,
    check: impl FnOnce() -> T,
) -> T {
    thread_local!(static WATCHDOG: Watchdog = Watchdog::start());
    WATCHDOG.with(|Watchdog(shared)| {
        let mut state = shared.lock();
        state.running = Some(Check { context, solver, deadline });
        if state.alarm.is_none_or(|alarm| deadline < alarm) {
            state.alarm = Some(deadline);
            shared.changed.notify_one();
        }
        drop(state);
        let result = check();
        shared.lock().running = None;
        result
    })
}
