//! A pointer program without a heap, as paths between cut points, and as Horn clauses.
//!
//! Each cut point has a predicate, and each path is a clause. So a model of the clauses is an
//! invariant for each loop, and a precondition and summaries for each procedure. This is trusted.
//! The proofs of contents, of termination and of temporal clauses all use these paths.

mod contracts;
mod cuts;
mod paths;

use std::collections::BTreeSet;

use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

use crate::pointer::{Exit, Point, ProcedureId, Program};
use crate::{
    Atom, Binder, CheckId, Clause, Datatypes, Head, Name, Predicate, PredicateId, System, Term, Var,
};

/// All the runs of a program, in pieces.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocks {
    /// The cut points, in the order of their procedures and numbered as their predicates are.
    pub cuts: IndexVec<PredicateId, Cut>,
    /// The ways from one to the next.
    pub paths: Vec<Path>,
}

/// A place at which paths begin or end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cut {
    /// The procedure that it is in.
    pub procedure: ProcedureId,
    /// Where it is.
    pub site: Site,
    /// Its state: the arguments with which the procedure was called, and then the values of
    /// `current` or, at an exit, those that are passed back.
    pub predicate: Predicate,
    /// The variables that are still needed and do not simply hold their argument.
    pub current: Vec<Var>,
}

/// Where a [`Cut`] is in its procedure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Site {
    /// At the start. Its predicate is a precondition.
    Entry,
    /// At the head of a loop. Its predicate is an invariant.
    Loop(Point),
    /// Where too many paths meet to be followed one by one, or where they have grown too long.
    Join(Point),
    /// At an exit. Its predicate is a summary, and no path begins there.
    Exit(Exit),
}

/// A piece of a run within one procedure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Path {
    /// Where it begins, or nothing if it begins a run. The state there is its first variables.
    pub from: Option<PredicateId>,
    /// Variable number `i` of its terms is `variables[i]`.
    pub variables: Vec<Binder>,
    /// What happens, in order.
    pub steps: Vec<Step>,
    /// How it ends.
    pub end: End,
}

/// One thing that happens on a [`Path`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// The path is taken only if this holds.
    Assume(Term),
    /// The call at this point comes back. The atom is the cut of an exit, on the arguments and results.
    Call(Point, Atom),
    /// The command at this point emits an event. Without a name it may be any.
    Emit(Point, Option<Name>),
}

/// How a [`Path`] ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    /// At a loop, a join or an exit of the same procedure; or, if it begins a run, at an entry.
    Reach(Atom),
    /// At the entry of the procedure that is called at this point.
    Enter(Point, Atom),
    /// With a failure.
    Fail(CheckId),
    /// With the end of the run.
    Stop,
}

/// The program has a command or a contract that is about cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the program uses the heap")]
pub struct UsesHeap;

impl Blocks {
    /// Cuts up `program`. Runs begin at its entries and at each procedure with a contract.
    pub fn of(program: &Program) -> Result<Self, UsesHeap> {
        Self::with_calls(program, usize::MAX)
    }

    /// The same, with further cuts in a procedure that has more than `most_calls` calls, wherever
    /// its paths have made that many. A path to a call repeats the calls before it, so this keeps
    /// their size linear, at the price of more invariants.
    pub fn with_calls(program: &Program, most_calls: usize) -> Result<Self, UsesHeap> {
        let cuts = cuts::of(program, most_calls);
        let paths = paths::of(program, &cuts)?;
        Ok(Self { cuts, paths })
    }

    /// The cut at a site, if there is one. Every entry and exit has one, as has each loop that the
    /// commands lead to.
    pub fn at(&self, procedure: ProcedureId, site: Site) -> Option<PredicateId> {
        let first = self.cuts.raw.partition_point(|cut| cut.procedure < procedure);
        let mut own = self.cuts.raw[first..].iter().take_while(|cut| cut.procedure == procedure);
        own.position(|cut| cut.site == site).map(|offset| PredicateId::new(first + offset))
    }

    /// A clause for each path that matters, in order. If they have a model, no check fails. They
    /// call whichever functions the program's terms call.
    ///
    /// A path does not matter if it [stops](End::Stop), or enters a procedure at which a run may
    /// begin with any arguments.
    pub fn system(&self, datatypes: &Datatypes) -> System {
        let unconditional = self.paths.iter().filter(|it| it.from.is_none() && it.steps.is_empty());
        let open: BTreeSet<_> = unconditional
            .filter_map(|it| if let End::Reach(at) = &it.end { Some(at.predicate) } else { None })
            .collect();
        let matters =
            |it: &&Path| !matches!(&it.end, End::Enter(_, at) if open.contains(&at.predicate));
        System {
            datatypes: datatypes.clone(),
            predicates: self.cuts.iter().map(|cut| cut.predicate.clone()).collect(),
            clauses: self
                .paths
                .iter()
                .filter(matters)
                .filter_map(|path| self.clause(path))
                .collect(),
        }
    }

    /// The clause of a path: its premises are where it begins, and then its calls.
    pub fn clause(&self, path: &Path) -> Option<Clause> {
        let head = match &path.end {
            End::Reach(atom) | End::Enter(_, atom) => Head::Atom(atom.clone()),
            End::Fail(check) => Head::False(*check),
            End::Stop => return None,
        };
        let start = path.from.map(|predicate| Atom {
            predicate,
            arguments: Binder::vars(&self.cuts[predicate].predicate.parameters, 0),
        });
        let body = start.into_iter().chain(path.calls().cloned()).collect();
        Some(Clause { variables: path.variables.clone(), body, constraint: path.condition(), head })
    }
}

impl Cut {
    /// The position in its state of the value that `variable` has here, if the state has it.
    pub fn position(&self, variable: &Var) -> Option<usize> {
        let arity = self.predicate.parameters.len() - self.current.len();
        let current = self.current.iter().position(|other| other == variable);
        current
            .map(|position| arity + position)
            .or(Some(variable.id as usize).filter(|id| *id < arity))
    }
}

impl Path {
    /// All that it assumes.
    pub fn condition(&self) -> Term {
        Term::and(self.steps.iter().filter_map(|step| match step {
            Step::Assume(condition) => Some(condition.clone()),
            _ => None,
        }))
    }

    /// Whether it emits an event itself.
    pub fn emits(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Emit(..)))
    }

    /// The calls that come back, in order.
    pub fn calls(&self) -> impl Iterator<Item = &Atom> {
        self.steps.iter().filter_map(|step| match step {
            Step::Call(_, atom) => Some(atom),
            _ => None,
        })
    }
}
