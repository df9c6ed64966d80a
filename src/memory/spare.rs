//! Keeps threads for a moment after their work. A small run hands work to a dozen of them, and
//! their stacks are too large for the C library to cache.

use std::io;
use std::sync::Mutex;
use std::sync::mpsc::{self, SendError, SyncSender};
use std::thread::Builder;
use std::time::Duration;

use super::address_space::cap;
use crate::queue::locked;

/// After this, what deep recursion has made resident of a stack is given back.
const LINGER: Duration = Duration::from_millis(20);

type Work = Box<dyn FnOnce() + Send>;

static SPARE: Mutex<Vec<SyncSender<Work>>> = Mutex::new(Vec::new());

/// Does `work` on a spare thread, or else on one that `builder` makes.
pub(crate) fn detach(builder: Builder, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // Under a cap, stacks differ in size and take up scarce address space.
    if cap().is_some() {
        return builder.spawn(work).map(drop);
    }
    let mut work: Work = Box::new(work);
    while let Some(spare) = { locked(&SPARE).pop() } {
        match spare.send(work) {
            Ok(()) => return Ok(()),
            Err(SendError(returned)) => work = returned,
        }
    }
    builder.spawn(move || serve(work)).map(drop)
}

fn serve(first: Work) {
    let (sender, more) = mpsc::sync_channel(0);
    for work in [first].into_iter().chain(std::iter::from_fn(|| more.recv_timeout(LINGER).ok())) {
        work();
        locked(&SPARE).push(sender.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::roomy_thread;

    #[test]
    fn all_work_is_done_and_none_waits_for_other_work() {
        let (done, results) = mpsc::channel();
        let (_held, gate) = mpsc::channel::<()>();
        detach(roomy_thread(), move || _ = gate.recv()).unwrap();
        for round in 0..4 {
            let done = done.clone();
            detach(roomy_thread(), move || done.send(round).unwrap()).unwrap();
            assert_eq!(results.recv(), Ok(round));
            // Every other round finds that the spare thread has left.
            std::thread::sleep(LINGER * 2 * (round % 2));
        }
    }
}
