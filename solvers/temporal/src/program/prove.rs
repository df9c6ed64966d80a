//! Tries the methods in turn on each claim behind a check.

use std::time::Instant;

use hornpipe_check::temporal::{Claim, Evidence, Outline, Product, Property, Scope};
use hornpipe_logic::effect::{Case, Entailment};
use hornpipe_logic::pointer::Program;
use hornpipe_logic::ranking::{Graph, Ranking};
use hornpipe_logic::{Cause, CheckId, Head, HornSolver, Model, Outcome, Term, part_way};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::forward::conjectures;
use super::liveness;
use crate::entail;

/// What the checked proof of a temporal clause consists of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proved {
    /// The number of places in its products, each of which has an invariant.
    pub invariants: usize,
    /// The number of those places that have a ranking function.
    pub rankings: usize,
    /// Whether it goes through an inferred effect, and an entailment.
    pub is_forward: bool,
}

impl Proved {
    fn add(&mut self, part: Self) {
        self.invariants += part.invariants;
        self.rankings += part.rankings;
        self.is_forward |= part.is_forward;
    }
}

#[derive(Clone, Copy)]
enum Method {
    /// The product, with the measures that its guards suggest.
    Product,
    Forward,
    /// The product, with data as it is and not by its measures.
    Exact,
    /// The product, with measures that are learnt from samples.
    Learning,
}

/// A way to rank a graph.
type Ranker = fn(&Graph, Instant, HornSolver) -> Result<Ranking, Cause>;

/// Proves that the `after`, `emits` and `satisfies` clauses with these checks hold wherever they are
/// checked in `program`. Failure shows nothing, since the program may have runs that its source has not.
///
/// All the calls that must meet one `after` clause take one product.
pub fn prove(
    program: &Program,
    checks: &[CheckId],
    deadline: Instant,
    horn: HornSolver,
) -> Result<Proved, Cause> {
    let outline = outline(program)?;
    let mut whole = Proved::default();
    for (position, claim) in outline.claims(checks, Scope::AnyCall).into_iter().enumerate() {
        let is_about_calls = !matches!(claim.property, Property::After(..));
        let methods = [
            (Method::Product, true),
            (Method::Forward, matches!(claim.property, Property::Emits(_))),
            // The Horn engine knows datatypes, but not the functions on them.
            (Method::Exact, !program.datatypes.is_empty() && program.functions.is_empty()),
            (Method::Learning, is_about_calls),
        ];
        let methods = methods.into_iter().filter(|it| it.1).map(|it| it.0).collect_vec();
        let in_context = claim.within(Scope::Reachable);
        let part = first_success(&methods, deadline, |method, deadline| match *method {
            Method::Product => match by_monitor(&outline, &claim, deadline, horn) {
                Err(Cause::GaveUp(_)) if is_about_calls => {
                    by_monitor(&outline, &in_context, deadline, horn)
                }
                result => result,
            },
            Method::Forward => by_entailment(&outline, &claim, deadline, horn),
            Method::Exact => {
                let exact = Outline::exact(program).map_err(|it| Cause::GaveUp(it.to_string()))?;
                let claims = exact.claims(checks, Scope::Reachable);
                by_monitor(&exact, &claims[position], deadline, horn)
            }
            Method::Learning => {
                by_product(&outline, &in_context, hornpipe_ranking::rank, deadline, horn)
            }
        })?;
        whole.add(part);
    }
    Ok(whole)
}

pub(super) fn outline(program: &Program) -> Result<Outline, Cause> {
    Outline::measured(program).map_err(|fault| Cause::GaveUp(fault.to_string()))
}

/// Gives each candidate but the last half of the time that is left. If all fail, the cause is that
/// of the first, unless more time might help.
pub(super) fn first_success<Candidate, Success>(
    candidates: &[Candidate],
    deadline: Instant,
    mut attempt: impl FnMut(&Candidate, Instant) -> Result<Success, Cause>,
) -> Result<Success, Cause> {
    let mut causes = Vec::new();
    for (position, candidate) in candidates.iter().enumerate() {
        let is_last = position + 1 == candidates.len();
        match attempt(candidate, if is_last { deadline } else { part_way(deadline, 2) }) {
            Ok(success) => return Ok(success),
            Err(cause) => causes.push(cause),
        }
    }
    let cause = causes.into_iter().min_by_key(|cause| *cause != Cause::Timeout);
    Err(cause.unwrap_or_else(|| Cause::GaveUp("no effect was inferred".into())))
}

/// Proves `claim` as a whole or, if that takes long, by cases.
pub(super) fn by_monitor(
    outline: &Outline,
    claim: &Claim,
    deadline: Instant,
    horn: HornSolver,
) -> Result<Proved, Cause> {
    let cases = claim.cases();
    let halfway = if cases.len() > 1 { part_way(deadline, 2) } else { deadline };
    match by_product(outline, claim, liveness::rank, halfway, horn) {
        Err(Cause::Timeout) if cases.len() > 1 => {
            let mut whole = Proved::default();
            for case in &cases {
                whole.add(by_product(outline, case, liveness::rank, deadline, horn)?);
            }
            Ok(whole)
        }
        result => result,
    }
}

fn by_product(
    outline: &Outline,
    claim: &Claim,
    rank: Ranker,
    deadline: Instant,
    horn: HornSolver,
) -> Result<Proved, Cause> {
    let product = Product::of(outline, claim, deadline)?;
    let system = &product.safety;
    let invariants = if system.clauses.iter().all(|clause| matches!(clause.head, Head::Atom(_))) {
        Model::anything(system)
    } else {
        match horn(system, deadline) {
            Outcome::Proved(model) => model,
            Outcome::Refuted(_) => {
                return Err(Cause::GaveUp("a trace that breaks it could not be ruled out".into()));
            }
            Outcome::Unknown(cause) => return Err(cause),
        }
    };
    let ranking =
        rank(&product.liveness(&invariants), deadline, horn).map_err(|cause| match cause {
            Cause::GaveUp(_) => {
                Cause::GaveUp("an endless run that breaks it could not be ruled out".into())
            }
            other => other,
        })?;
    let rankings = ranking.measures.iter().filter(|measures| !measures.is_empty()).count();
    product.check(&Evidence { invariants, ranking }, deadline)?;
    Ok(Proved { invariants: system.predicates.len(), rankings, is_forward: false })
}

/// Proves an `emits` clause through the first inferred effect that entails it and can be proved.
fn by_entailment(
    outline: &Outline,
    claim: &Claim,
    deadline: Instant,
    horn: HornSolver,
) -> Result<Proved, Cause> {
    let refusal = || Cause::GaveUp("the inferred effect does not entail it".into());
    let Property::Emits(promised) = &claim.property else { return Err(refusal()) };
    let mut conjectures = conjectures(outline, claim.procedure, deadline);
    conjectures.retain(|behaviour| behaviour.falls_silent.cases.is_empty());
    let assumed = |case: Case| Case {
        guard: Term::and([outline.assumption(claim.procedure).clone(), case.guard]),
        ..case
    };
    first_success(&conjectures, deadline, |behaviour, deadline| {
        let left = behaviour.emitted().cases.into_iter().map(assumed).collect();
        match entail(&Entailment { names: Vec::new(), left, right: promised.clone() }, deadline) {
            Outcome::Proved(_) => {}
            Outcome::Refuted(_) => return Err(refusal()),
            Outcome::Unknown(cause) => return Err(cause),
        }
        let claim = Claim::new(claim.procedure, claim.scope, Property::Behaves(behaviour.clone()));
        Ok(Proved { is_forward: true, ..by_monitor(outline, &claim, deadline, horn)? })
    })
}
