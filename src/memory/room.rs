//! Keeps recursion over large inputs off the stacks of the library's users, which may be small.

use std::io;
use std::ops::Deref;

use super::{detach, roomy_thread};

/// Does `work` on a [`roomy_thread`], and waits for it.
pub(crate) fn with_room<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    std::thread::scope(|scope| {
        let ended = roomy_thread().spawn_scoped(scope, work)?.join();
        Ok(ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// A value that may be too deep to drop on just any thread.
#[derive(Debug)]
pub(crate) struct Deep<T: Send + 'static>(Option<T>);

impl<T: Send> Deep<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T: Send> Deref for Deep<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is taken only when it is dropped")
    }
}

impl<T: Send> Drop for Deep<T> {
    fn drop(&mut self) {
        let value = self.0.take();
        detach(roomy_thread(), move || drop(value)).ok();
    }
}
