//! Rewriting of formulas into equivalent ones.

use std::time::Instant;

use hornpipe_logic::{Datatypes, Kind, Term};
use itertools::Itertools;
use z3::ast::Dynamic;
use z3::{Goal, Tactic};

use crate::decode::Decoder;
use crate::encode::Encoder;

/// An equivalent formula without quantifiers, if Z3 finds one in time.
pub fn eliminate_quantifiers(
    datatypes: &Datatypes,
    formula: &Term,
    deadline: Instant,
) -> Option<Term> {
    if !has_quantifier(formula) {
        return Some(formula.clone());
    }
    [&["qe-light", "simplify"][..], &["qe-light", "qe2", "simplify"], &["qe", "simplify"]]
        .into_iter()
        .filter_map(|tactics| rewrite(datatypes, formula, tactics, deadline))
        .find(|result| !has_quantifier(result))
}

/// An equivalent formula without the parts that their context decides, or else the same formula.
pub fn simplify(datatypes: &Datatypes, formula: &Term, deadline: Instant) -> Term {
    rewrite(datatypes, formula, &["simplify", "ctx-solver-simplify"], deadline)
        .filter(|result| result.size() < formula.size())
        .unwrap_or_else(|| formula.clone())
}

fn has_quantifier(term: &Term) -> bool {
    match term.kind() {
        Kind::Quantified(..) => true,
        Kind::App(_, operands) => operands.iter().any(has_quantifier),
        _ => false,
    }
}

fn rewrite(
    datatypes: &Datatypes,
    formula: &Term,
    tactics: &[&str],
    deadline: Instant,
) -> Option<Term> {
    // To Z3, a limit of zero milliseconds is no limit.
    let time = deadline.checked_duration_since(Instant::now()).filter(|t| t.as_millis() > 0)?;
    let mut encoder = Encoder::new(datatypes).ok()?;
    let goal = Goal::new(false, false, false);
    goal.assert(&encoder.term(formula).ok()?);
    let tactic = tactics.iter().map(|name| Tactic::new(name)).reduce(|a, b| a.and_then(&b))?;
    let mut decoder = Decoder::new(&encoder, formula.fresh_id());
    let cases = tactic.try_for(time).apply(&goal, None).ok()?.list_subgoals().map(|case| {
        let parts = case.get_formulas().into_iter().map(|part| decoder.term(&Dynamic::from(part)));
        parts.process_results(|parts| Term::and(parts))
    });
    cases.process_results(|cases| Term::or(cases)).ok()
}
