//! Following the work on an input while it goes on.

use crate::report::ProgramReport;

/// Follows a [`Task`](crate::Task). Its methods are called on a thread that the task waits for,
/// and should be quick.
pub trait Observer: Send + Sync {
    /// Whether to stop. It is asked about every 10 ms.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// A worker begins the attempt that is called `title`.
    fn attempt(&self, _title: &str) {}

    /// More checks or goals have been settled.
    fn progress(&self, _progress: &Progress) {}
}

/// How far a task has come.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    /// Its checks or goals, counted.
    pub tally: Tally,
    interim: Option<Interim<'a>>,
}

type Interim<'a> = &'a dyn Fn() -> Option<ProgramReport>;

/// Numbers of checks or goals. A check counts once for each part of a program that has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Those that have their result.
    pub settled: usize,
    /// Those of them that fail.
    pub failing: usize,
    /// All that there are.
    pub total: usize,
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, next| Self {
            settled: sum.settled + next.settled,
            failing: sum.failing + next.failing,
            total: sum.total + next.total,
        })
    }
}

impl Tally {
    /// Tells `observer`, unless this is what it was last `told`.
    pub(crate) fn tell(
        self,
        told: &mut Option<Self>,
        observer: &dyn Observer,
        interim: Option<Interim>,
    ) {
        if told.replace(self) != Some(self) {
            observer.progress(&Progress { tally: self, interim });
        }
    }
}

impl Progress<'_> {
    /// The report on an OCaml program as it stands, in which the open checks are unknown.
    pub fn report(&self) -> Option<ProgramReport> {
        self.interim?()
    }
}

/// Nobody is watching.
impl Observer for () {}
