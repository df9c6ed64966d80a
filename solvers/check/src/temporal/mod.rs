//! Checks what is claimed of the traces of a program without a heap.
//!
//! A [`Claim`] becomes a monitor that recognises its violations. The [`Product`] of program and
//! monitor is a system of Horn clauses, for the violations that show after finitely many steps, and
//! a graph whose marked cycles are the others. The evidence is a model of the one and a ranking of
//! the other. No call assumes a contract, so no proof can rest on itself.

mod counters;
mod cycles;
mod excerpt;
mod history;
mod measures;
mod monitor;
mod outline;
mod product;
mod tableau;
mod threads;

use std::collections::BTreeSet;
use std::time::Instant;

use hornpipe_logic::blocks::Path;
use hornpipe_logic::effect::{Effect, Events, conjoin};
use hornpipe_logic::ltl::Ltl;
use hornpipe_logic::pointer::ProcedureId;
use hornpipe_logic::ranking::{Graph, Ranking};
use hornpipe_logic::{Cause, CheckId, Model, Sort, Term};
use itertools::Itertools;

use self::counters::alternatives;
pub use self::excerpt::excerpt;
pub use self::measures::Observer;
use self::monitor::{Ending, Monitor};
pub use self::outline::Outline;
pub use self::product::Product;
use self::tableau::Tableau;
use self::threads::Threads;
use crate::{check_model, check_ranking};

/// The most exponents by which a claim is divided.
const MOST_TESTS: usize = 3;

/// A statement about the runs of an [`Outline`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    /// The procedure whose calls it is about. The variables of its effects are the parameters.
    pub procedure: ProcedureId,
    /// Which calls.
    pub scope: Scope,
    /// What holds of each.
    pub property: Property,
    /// If there is one, the claim is only about the calls whose arguments meet it.
    case: Option<Term>,
}

/// Some calls of a procedure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Those on any arguments that meet its [assumption](Outline::assumption).
    AnyCall,
    /// Those that a run of the program makes.
    Reachable,
}

/// What may hold of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Property {
    /// Its whole trace is in this effect, and it does not go on for ever in silence.
    Emits(Effect),
    /// Its trace is in the effect for the way in which it goes on.
    Behaves(Behaviour),
    /// This holds of its trace.
    Satisfies(Ltl),
    /// If the call has one of these checks, a suffix of the history is in the effect. The scope plays no
    /// part: a history is that of a run.
    After(Effect, BTreeSet<CheckId>),
}

/// The traces of a procedure, by what becomes of the call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Behaviour {
    /// It returns.
    pub returns: Effect,
    /// It raises an exception.
    pub raises: Effect,
    /// It ends the run, by `exit`.
    pub exits: Effect,
    /// It emits for ever.
    pub forever: Effect,
    /// It goes on for ever without another event.
    pub falls_silent: Effect,
    /// Whether a call in which the run fails may emit anything. If not, its trace is the
    /// beginning of one of the others.
    pub excuses_failures: bool,
}

/// Shows that a [`Product`] has no violation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    /// A model of its clauses.
    pub invariants: Model,
    /// A ranking of its graph.
    pub ranking: Ranking,
}

impl Behaviour {
    /// What an `emits` clause must contain, if no call falls silent.
    pub fn emitted(&self) -> Effect {
        let parts = [&self.returns, &self.raises, &self.exits, &self.forever];
        parts.into_iter().flat_map(|part| &part.cases).unique().cloned().collect()
    }
}

impl Claim {
    /// The claim about all the calls in `scope`.
    pub fn new(procedure: ProcedureId, scope: Scope, property: Property) -> Self {
        Self { procedure, scope, property, case: None }
    }

    /// The same claim, about other calls.
    pub fn within(&self, scope: Scope) -> Self {
        Self { scope, ..self.clone() }
    }

    /// Claims that together say the same. There is one for each
    /// choice of which exponents are positive, and its monitor has a state for each choice of which
    /// powers have run out. So the products are larger, but their invariants need no disjunction.
    pub fn cases(&self) -> Vec<Self> {
        let effect = match &self.property {
            Property::Emits(effect) => effect.clone(),
            Property::Behaves(behaviour) => behaviour.emitted(),
            Property::Satisfies(_) | Property::After(..) => return vec![self.clone()],
        };
        let terms = effect.cases.iter().flat_map(|case| case.events.terms());
        let exponents = terms.filter(|term| *term.sort() == Sort::Int && term.fresh_id() > 0);
        let tests = exponents.unique().take(MOST_TESTS).map(|it| Term::int(0).lt(&it));
        let cases = tests.map(|test| [test.not(), test]).multi_cartesian_product().map(conjoin);
        let given = |case| Term::and(self.case.iter().cloned().chain([case]));
        cases.map(|case| Self { case: Some(given(case)), ..self.clone() }).collect()
    }

    fn monitor(&self) -> Box<dyn Monitor + '_> {
        // An effect that is not understood counts as having no trace.
        let threads = |parts: Vec<(Option<Vec<Events>>, &'static [Ending])>| {
            let parts = parts.into_iter().flat_map(|(alternatives, endings)| {
                alternatives.into_iter().flatten().map(move |events| (events, endings))
            });
            Box::new(Threads::new(parts.collect(), self.case.is_some()))
        };
        match &self.property {
            Property::Satisfies(formula) => Box::new(Tableau::new(formula)),
            Property::After(effect, _) => {
                threads(vec![(history::ending_in(effect), &[Ending::Return])])
            }
            Property::Emits(effect) => threads(vec![(
                alternatives(effect),
                &[Ending::Return, Ending::Raise, Ending::Stop],
            )]),
            Property::Behaves(behaviour) => threads(vec![
                (alternatives(&behaviour.returns), &[Ending::Return]),
                (alternatives(&behaviour.raises), &[Ending::Raise]),
                (alternatives(&behaviour.exits), &[Ending::Stop]),
                (alternatives(&behaviour.falls_silent), &[Ending::Silence]),
                (alternatives(&behaviour.forever), &[]),
                (behaviour.excuses_failures.then(|| vec![Events::any().star()]), &[]),
            ]),
        }
    }

    fn is_about_history(&self) -> bool {
        matches!(self.property, Property::After(..))
    }

    /// Whether `path` ends in a call whose history the claim is about.
    fn is_checked_at_end_of(&self, path: &Path, outline: &Outline) -> bool {
        let Property::After(_, checks) = &self.property else { return false };
        let mut checked = outline.clauses_checked(path);
        checked.any(|((callee, _), check)| callee == self.procedure && checks.contains(&check))
    }
}

impl Product {
    /// What is left to show of `claim`.
    pub fn of(outline: &Outline, claim: &Claim, deadline: Instant) -> Result<Self, Cause> {
        product::Builder::new(outline, claim, &product::calls(outline, claim)).build(deadline)
    }

    /// A graph that terminates only if no infinite run breaks the claim, provided that `invariants`
    /// are a model of the [clauses](Self::safety).
    pub fn liveness(&self, invariants: &Model) -> Graph {
        let mut graph = self.cycles.clone();
        graph.transitions.retain_mut(|step| {
            let known = step.body.iter().map(|atom| invariants.meaning(atom));
            step.constraint = Term::and(known.chain([step.constraint.clone()]));
            step.constraint.as_bool() != Some(false)
        });
        graph
    }

    /// Checks that `evidence` shows it.
    pub fn check(&self, evidence: &Evidence, deadline: Instant) -> Result<(), Cause> {
        check_model(&self.safety, &evidence.invariants, deadline)?;
        check_ranking(&self.liveness(&evidence.invariants), &evidence.ranking, deadline)
    }
}
