//! Decides whether a concrete stack and heap satisfy a formula, after Brotherston, Gorogiannis,
//! Kanovich and Rowe, "Model checking for symbolic-heap separation logic with inductive
//! predicates" (POPL 2016).

mod backtrack;
mod blame;
mod bottom_up;
mod classify;
mod machine;
mod owned;
mod program;
mod store;
mod top_down;

use std::time::Instant;

use hornpipe_logic::Cause;
use hornpipe_logic::heap::{CellId, Query, Snapshot, ValueId};

pub use self::blame::Fault;
pub use self::classify::Class;
use self::machine::Machine;
use self::program::Program;
use self::store::Entry;

/// A way to decide satisfaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// Unfolds without ever choosing, in linear time. Needs MEM, CV and DET.
    TopDown,
    /// Unfolds, tries each choice, and remembers failures. Needs MEM.
    Backtracking,
    /// Computes every sub-heap of which a predicate holds. Always applies.
    BottomUp,
}

impl Algorithm {
    /// All of them, fastest first.
    pub const ALL: [Self; 3] = [Self::TopDown, Self::Backtracking, Self::BottomUp];

    /// What it is called.
    pub fn name(self) -> &'static str {
        match self {
            Self::TopDown => "top-down",
            Self::Backtracking => "backtracking",
            Self::BottomUp => "bottom-up",
        }
    }

    /// Whether it decides definitions of `class`.
    pub fn suits(self, class: Class) -> bool {
        match self {
            Self::TopDown => {
                class.consumes_memory && class.is_constructive && class.is_deterministic
            }
            Self::Backtracking => class.consumes_memory,
            Self::BottomUp => true,
        }
    }
}

/// How much of the heap a formula must describe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Every cell.
    Whole,
    /// Any part.
    Part,
}

/// One way in which a formula holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fit {
    /// The cells that it describes.
    pub cells: Vec<CellId>,
    /// The values of the first existential variables.
    pub locals: Vec<Local>,
}

/// The value of an existential variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Local {
    /// This one.
    Known(ValueId),
    /// One that the snapshot does not have. Different numbers stand for different values.
    Spare(u32),
}

/// A formula that is ready to be checked.
#[derive(Debug)]
pub struct ModelChecker<'a> {
    program: Program<'a>,
    class: Class,
}

impl<'a> ModelChecker<'a> {
    /// Prepares `query`, whose pure facts must be equations and disequations.
    pub fn new(query: &'a Query) -> Result<Self, Cause> {
        let program = Program::new(query)?;
        Ok(Self { class: Class::of(&program), program })
    }

    /// The class of the formula and its definitions.
    pub fn class(&self) -> Class {
        self.class
    }

    /// The fastest algorithm that suits them.
    pub fn fastest(&self) -> Algorithm {
        let suitable = Algorithm::ALL.into_iter().find(|algorithm| algorithm.suits(self.class));
        suitable.unwrap_or(Algorithm::BottomUp)
    }

    /// A cell that no derivation can own.
    fn stray_cell(&self, snapshot: &Snapshot) -> Option<Fault> {
        let unreachable = || blame::unreachable(&self.program, snapshot);
        blame::misfit(&self.program, snapshot)
            .or_else(|| self.class.is_constructive.then(unreachable)?)
    }

    /// What keeps `snapshot` from satisfying the formula, if anything does.
    pub fn fault(
        &self,
        snapshot: &Snapshot,
        extent: Extent,
        algorithm: Algorithm,
        deadline: Instant,
    ) -> Result<Option<Fault>, Cause> {
        if !algorithm.suits(self.class) {
            let (name, class) = (algorithm.name(), self.class);
            return Err(Cause::GaveUp(format!("{name} does not apply, as the class is {class}")));
        }
        self.decide(&mut Machine::new(&self.program, snapshot, extent, deadline), algorithm)
    }

    /// How `snapshot` satisfies the formula, with the values of the first `locals` existential
    /// variables, which every case must have. Otherwise, what keeps it from doing so.
    pub fn fit(
        &self,
        snapshot: &Snapshot,
        extent: Extent,
        locals: usize,
        deadline: Instant,
    ) -> Result<Result<Fit, Fault>, Cause> {
        // Going top-down forgets values as soon as it can.
        let algorithm = match self.fastest() {
            Algorithm::TopDown if locals > 0 => Algorithm::Backtracking,
            fastest => fastest,
        };
        let mut machine = Machine::new(&self.program, snapshot, extent, deadline);
        if let Some(fault) = self.decide(&mut machine, algorithm)? {
            return Ok(Err(fault));
        }
        // The formula's variables are the first in the store.
        let variables = (self.program.query.arguments.len() as u32..).take(locals);
        let locals = variables.map(|id| match machine.store.resolve(Entry::Open(id)) {
            Entry::Known(value) => Local::Known(value),
            Entry::Open(spare) => Local::Spare(spare),
        });
        Ok(Ok(Fit { cells: machine.owned.cells().to_vec(), locals: locals.collect() }))
    }

    fn decide(&self, machine: &mut Machine, algorithm: Algorithm) -> Result<Option<Fault>, Cause> {
        let Machine { snapshot, extent, .. } = *machine;
        // Search would find this out only after trying every way to own the other cells.
        if algorithm != Algorithm::TopDown
            && extent == Extent::Whole
            && let Some(fault) = self.stray_cell(snapshot)
        {
            return Ok(Some(fault));
        }
        let holds = match algorithm {
            Algorithm::TopDown => top_down::holds(machine)?,
            Algorithm::Backtracking => backtrack::holds(machine)?,
            Algorithm::BottomUp => bottom_up::holds(machine)?,
        };
        Ok((!holds).then(|| machine.blame.explain(&self.program, snapshot)))
    }
}
