//! Automata that watch a trace and recognise the violations of a property.

use hornpipe_logic::effect::Letter;
use hornpipe_logic::{Name, Term, Var};

/// A state of a [`Monitor`], which starts in state zero.
pub(super) type State = usize;

/// An infinite trace is a violation if the least priority that recurs for ever is odd.
pub(super) type Priority = u32;

/// The priority of a stretch without events.
pub(super) const NO_EVENT: Priority = Priority::MAX - 1;

/// What follows a finite trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Return,
    Raise,
    /// The run stops without a failure, as by `exit`.
    Stop,
    /// The run goes on for ever without another event.
    Silence,
    /// The run fails. Its trace is a violation if no other ending could have saved it.
    Failure,
}

/// One way to read an event.
#[derive(Clone, Debug)]
pub(super) struct Move {
    pub(super) guard: Term,
    /// The next state, or nothing if the trace is a violation however it goes on.
    pub(super) target: Option<State>,
    /// The value of each counter of that state.
    pub(super) counters: Vec<Term>,
    pub(super) priority: Priority,
}

/// A parity automaton with counters, built as far as it is needed. It may be nondeterministic, and
/// has a run that shows each violation.
///
/// The variables of its terms are its constants, and then the counters of the state at hand.
pub(super) trait Monitor {
    /// The events that it tells apart from all others, in order.
    fn names(&self) -> &[Name];

    /// The parameters that the property depends on.
    fn constants(&self) -> &[Var] {
        &[]
    }

    /// How many counters it has in `state`. There are none at the start.
    fn counters(&self, _state: State) -> usize {
        0
    }

    /// The ways to read `letter`.
    fn moves(&mut self, state: State, letter: &Letter) -> Vec<Move>;

    /// When a trace that ends in `state` is a violation.
    fn rejects(&self, state: State, ending: Ending) -> Term;
}
