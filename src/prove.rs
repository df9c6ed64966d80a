//! Decides a higher-order Horn problem in Horus's syntax.

use std::sync::Arc;

use hornpipe_logic::hochc::{Expr, ExprKind, Problem, Symbol};
use hornpipe_logic::{CheckId, Derivation, Model, Name, Sort, System, smtlib};
use itertools::Itertools;

use crate::Limits;
use crate::ladder::{Climb, Doubt, Rung, Standing, Step, Subject, ascend};
use crate::queue::{Agenda, Obligation, Queue, Reply};
use crate::report::Halt;
use crate::source::Sources;
use crate::verify::Tactics;

/// The check that the queries of a problem's goal carry.
pub(crate) const GOAL: CheckId = CheckId::from_raw_unchecked(0);

/// Whether a problem's goal, which describes the bad state, can hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Conclusion {
    /// It cannot, with the types of the proof if they were asked for.
    Proved(Rung, Option<Vec<(Name, String)>>),
    /// It does, with these values of its outermost variables.
    Refuted(Vec<(Name, String)>),
    /// Neither was shown.
    Unknown(Doubt),
}

/// Decides the problem that is the first of `sources`.
pub(crate) fn prove(
    queue: &Queue,
    sources: &Sources,
    tactics: Tactics,
    limits: Limits,
) -> Result<Conclusion, Halt> {
    let text: Arc<[u8]> = sources.files()[0].bytes.as_slice().into();
    let subject = Subject::Horus(Arc::clone(&text));
    let read = limits.run(move || hornpipe_syntax::read_horus(&text).map(drop))?;
    read.map_err(|diagnostic| Halt::located(diagnostic, sources))?;

    let mut search = UntilRefuted(Climb::new(subject.clone(), 1, tactics.engine, limits));
    ascend(queue, &mut search, tactics.types, limits, |search, until| search.0.types_until = until);
    let UntilRefuted(climb) = search;
    Ok(match (climb.standings.get(&GOAL), climb.exact_refutation(GOAL)) {
        (Some(Standing::Proved(rung)), None) => {
            let types =
                climb.proofs.iter().map(|proof| proof.ask_types(subject.clone(), queue, limits));
            let types = tactics
                .types
                .then(|| types.flatten_ok().map_ok(|it| (it.name, it.ty)).try_collect());
            Conclusion::Proved(*rung, types.transpose()?)
        }
        (None, Some((system, derivation))) => Conclusion::Refuted(witness(system, derivation)),
        (None, None) => Conclusion::Unknown(climb.doubt(GOAL)),
        (Some(_), _) => {
            return Err(Halt::InternalError { message: "the rungs disagree on the goal".into() });
        }
    })
}

/// Turns the goal `E xs. body` into `E xs. goal xs`, with `body` defining the new relation. The
/// last step of a derivation then gives values to `xs` and to nothing else.
pub(crate) fn expose_witness(problem: &mut Problem) {
    let (mut bound, mut body) = (Vec::<Symbol>::new(), problem.goal.clone());
    while let ExprKind::Exists(symbols, inner) = body.kind() {
        bound.extend(symbols);
        body = inner.clone();
    }
    let (relations, individuals): (Vec<_>, Vec<_>) =
        bound.into_iter().partition(|symbol| problem.symbols[*symbol].sort.is_relation());
    let goal = problem.declare("goal", problem.sort_over(&individuals));
    let definition = Expr::lambda(individuals.clone(), Expr::exists(relations, body));
    problem.relations.insert(goal, definition);
    let call = problem.call(Expr::symbol(goal), &individuals);
    problem.goal = Expr::exists(individuals, call);
}

fn witness(system: &System, derivation: &Derivation) -> Vec<(Name, String)> {
    let Some(query) = derivation.steps.last() else { return Vec::new() };
    let values = system.clauses[query.clause].variables.iter().zip(&query.values);
    let shown = values.map(|(variable, value)| {
        let text = match (&variable.sort, value.as_int()) {
            (Sort::Int, Some(number)) => number.to_string(),
            _ => smtlib::write_term(system, &Model::default(), &[], value),
        };
        (variable.name.clone(), text)
    });
    shown.collect()
}

/// For a problem, unlike a program, a derivation on the exact rung settles the matter.
struct UntilRefuted(Climb);

impl Agenda for UntilRefuted {
    type Purpose = Step;

    fn next(&mut self) -> Option<Obligation<Step>> {
        self.0.bid().map(|bid| self.0.accept(bid))
    }

    fn record(&mut self, step: Step, reply: Reply) {
        self.0.record(step, reply);
        if self.0.exact_refutation(GOAL).is_some() {
            self.0.open.clear();
        }
    }

    fn wants(&self, step: &Step) -> bool {
        self.0.wants(step)
    }
}
