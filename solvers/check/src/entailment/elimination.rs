//! Eliminates integer variables without a solver, wherever that is exact.

use hornpipe_logic::{Comparison, Int, Op, Quantifier, Relation, Term, Var};
use itertools::{Itertools, iproduct};

/// Whether `formulas` have a model, if that shows by cases and [elimination](eliminate).
pub(super) fn by_elimination(mut formulas: Vec<Term>) -> Option<bool> {
    let alternatives = |formula: &Term| {
        let (Op::Not, [negated]) = formula.as_app()? else { return None };
        match negated.as_app()? {
            (Op::And, conjuncts) => Some(conjuncts.iter().map(Term::not).collect_vec()),
            (Op::Eq, [a, b]) => Some(vec![a.lt(b), b.lt(a)]),
            _ => None,
        }
    };
    let Some((index, cases)) =
        formulas.iter().enumerate().find_map(|(index, it)| Some((index, alternatives(it)?)))
    else {
        let vars = formulas.iter().flat_map(Term::vars).sorted().rev().dedup().collect_vec();
        return Term::and(eliminate(&vars, formulas)).as_bool();
    };
    let mut answer = Some(false);
    for case in cases {
        formulas[index] = case;
        match by_elimination(formulas.clone()) {
            Some(true) => return Some(true),
            Some(false) => {}
            None => answer = None,
        }
    }
    answer
}

/// `exists vars. formulas`, without the quantifier wherever it can be [eliminated](eliminate).
pub fn exists(vars: &[Var], formulas: Vec<Term>) -> Term {
    let (bound, free): (Vec<_>, Vec<_>) = eliminate(vars, formulas)
        .into_iter()
        .partition(|formula| vars.iter().any(|var| formula.mentions(var)));
    let rest = Term::quantified(Quantifier::Exists, vars.to_vec(), Term::and(bound));
    Term::and(free.into_iter().chain([rest]))
}

/// Formulas that are equivalent to `formulas` when `vars` are existential, with fewer of those.
pub fn eliminate(vars: &[Var], mut formulas: Vec<Term>) -> Vec<Term> {
    for var in vars {
        let solved = formulas.iter().filter(|formula| formula.mentions(var));
        let value = solved.filter_map(Comparison::of).find_map(|c| solve_for(var, &c));
        if let Some(value) = value {
            formulas.iter_mut().for_each(|formula| *formula = formula.assign(var, &value));
        }
    }
    for var in vars {
        let (about, rest): (Vec<_>, Vec<_>) = formulas.into_iter().partition(|f| f.mentions(var));
        formulas = rest;
        formulas.extend(pair_bounds(var, &about).unwrap_or(about));
    }
    let tidy = |formula: Term| Comparison::of(&formula).map_or(formula, |c| c.to_term());
    formulas.into_iter().map(tidy).filter(|f| f.as_bool() != Some(true)).unique().collect()
}

/// The term that `equation` says `var` is equal to.
pub fn solve_for(var: &Var, equation: &Comparison) -> Option<Term> {
    let (coefficient, rest) = equation.form().isolate(var)?;
    let is_unit = coefficient.is_one() || coefficient == Int::NEG_ONE;
    (is_unit && equation.relation() == Relation::Eq).then(|| (rest * &-coefficient).to_term())
}

/// A step of Fourier and Motzkin, where it is exact for integers.
fn pair_bounds(var: &Var, formulas: &[Term]) -> Option<Vec<Term>> {
    let (mut lower, mut upper, mut excludes) = (Vec::new(), Vec::new(), false);
    for formula in formulas {
        let comparison = Comparison::of(formula)?;
        let (coefficient, rest) = comparison.form().isolate(var)?;
        match comparison.relation() {
            Relation::Eq => return None,
            Relation::Ne => excludes = true,
            Relation::Le if coefficient > Int::ZERO => upper.push((coefficient, rest)),
            Relation::Le => lower.push((-coefficient, rest)),
        }
    }
    let pairs = iproduct!(&lower, &upper).map(|((a, low), (b, high))| {
        let sum = || Comparison::new(low.clone() * b + high.clone() * a, Relation::Le).to_term();
        (!excludes && (a.is_one() || b.is_one())).then(sum)
    });
    pairs.collect()
}
