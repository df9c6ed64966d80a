//! Removing variables that only a formula mentions, and no equation defines.

use dashu_int::ops::Abs;
use hornpipe_logic::{
    Comparison, Int, Linear, Op, Relation, Sort, Term, Var, VarSet, simplify_formula,
};
use indexmap::IndexMap;
use itertools::{Itertools, iproduct};
use rustc_hash::FxBuildHasher;

use super::equations::solution;
use super::{Purpose, Reducer, Role};

/// The largest part of a constraint, and of a model, that is split into cases.
const SPLIT_IN_CLAUSE: u32 = 60;
const SPLIT_IN_MODEL: u32 = 600;

/// By how many nodes the copies of a guarded definition may enlarge a formula. Without a bound, a
/// chain of definitions that each use the last one twice would double at every link.
const GUARDED_GROWTH: u32 = 200;

impl Reducer<'_> {
    /// An equivalent of `formula`, under an existential quantifier over its local variables, that
    /// has lost some of them.
    pub(super) fn project(&mut self, formula: &Term, carried: &[Term]) -> Option<Term> {
        let mut shared = VarSet::default();
        carried.iter().for_each(|term| term.collect_vars(&mut shared));
        let mut conjuncts = formula.conjuncts().iter().cloned().map(Some).collect_vec();
        let mut places: IndexMap<Var, Vec<usize>, FxBuildHasher> = IndexMap::default();
        for (position, conjunct) in formula.conjuncts().iter().enumerate() {
            conjunct
                .vars()
                .into_iter()
                .for_each(|var| places.entry(var).or_default().push(position));
        }
        let is_local = |var: &&Var| self.role(var) > Role::Fixed && !shared.contains(*var);
        let mut locals = places.keys().filter(is_local).cloned().collect_vec();
        locals.sort_by_key(|var| places[var].len());
        let mut changed = false;
        for var in &locals {
            let about = places[var].iter().filter_map(|position| conjuncts[*position].clone());
            let Some(result) = self.without(var, &about.collect_vec()) else { continue };
            places[var].iter().for_each(|position| conjuncts[*position] = None);
            for conjunct in result.conjuncts() {
                conjunct
                    .vars()
                    .into_iter()
                    .for_each(|v| places.entry(v).or_default().push(conjuncts.len()));
                conjuncts.push(Some(conjunct.clone()));
            }
            changed = true;
        }
        let formula = Term::and(conjuncts.into_iter().flatten());
        if changed { Some(formula) } else { self.split(&formula, &locals) }
    }

    /// The conjunction of `about`, with `var` projected away.
    fn without(&mut self, var: &Var, about: &[Term]) -> Option<Term> {
        if about.is_empty() {
            return None;
        }
        if let Some(result) = guarded_definition(var, about).or_else(|| fourier_motzkin(var, about))
        {
            return Some(result);
        }
        let whole = Term::and(about.iter().cloned());
        let model = self.purpose == Purpose::Model;
        let small = whole.size() <= if model { SPLIT_IN_MODEL } else { SPLIT_IN_CLAUSE };
        let cases = small
            .then(|| instances(var, &whole))
            .flatten()
            .map(|cases| simplify_formula(&Term::or(cases)));
        let limit = if model { 2 * whole.size() + 100 } else { whole.size() };
        cases.filter(|cases| cases.size() <= limit).or_else(|| self.as_flag(var, &whole))
    }

    /// Turns an integer that is only ever compared with one constant into a Boolean.
    fn as_flag(&mut self, var: &Var, formula: &Term) -> Option<Term> {
        let comparisons = comparisons(var, formula)?;
        let form = comparisons
            .iter()
            .map(|c| (c.relation() != Relation::Le).then(|| c.form()))
            .all_equal_value()
            .ok()??;
        let flag = (form.parts().len() == 1).then(|| self.fresh(Sort::Bool))?;
        let value = flag.ite(&Term::int(-&form.constant), &Term::int(Int::ONE - &form.constant));
        Some(simplify_formula(&formula.assign(var, &value)))
    }

    /// In a model: projects each case of a disjunction or of an `ite` by itself.
    fn split(&mut self, formula: &Term, locals: &[Var]) -> Option<Term> {
        if self.purpose != Purpose::Model || self.splits == 0 {
            return None;
        }
        let open = |term: &Term| locals.iter().any(|var| term.mentions(var));
        let (about, mut rest): (Vec<_>, Vec<_>) =
            formula.conjuncts().iter().cloned().partition(open);
        let whole = Term::and(about.iter().cloned());
        let cases = match about.iter().position(|conjunct| conjunct.disjuncts().len() > 1) {
            Some(position) if about.len() == 1 || whole.size() <= SPLIT_IN_MODEL => {
                let others = [&about[..position], &about[position + 1..]].concat();
                let case = |case: &Term| Term::and(others.iter().chain([case]).cloned());
                about[position].disjuncts().iter().map(case).collect_vec()
            }
            _ => {
                let mut test = None;
                whole.any(&mut |term| {
                    test = term
                        .as_app()
                        .filter(|app| *app.0 == Op::Ite && open(term))
                        .map(|app| app.1[0].clone());
                    test.is_some()
                });
                let test = test.filter(|_| whole.size() <= SPLIT_IN_MODEL)?;
                [true, false].map(|truth| assuming(&whole, &test, truth)).into()
            }
        };
        self.splits = self.splits.saturating_sub(cases.len());
        let cases = Term::or(cases.iter().map(|case| self.reduce(case, &mut [])).collect_vec());
        if cases.vars().iter().any(|var| self.role(var) > Role::Fixed) {
            self.splits = 0;
            return None;
        }
        rest.push(cases);
        Some(Term::and(rest))
    }
}

/// `formula`, and that `test` has the value `truth`.
fn assuming(formula: &Term, test: &Term, truth: bool) -> Term {
    Term::and([test.equals(&truth.into()), formula.replace(test, &truth.into())])
}

/// Handles `g or var = t`, where the other conjuncts also hold when `g` does.
fn guarded_definition(var: &Var, about: &[Term]) -> Option<Term> {
    about.iter().filter(|conjunct| conjunct.disjuncts().len() > 1).find_map(|conjunct| {
        let (own, guards): (Vec<_>, Vec<_>) =
            conjunct.disjuncts().iter().partition(|d| d.mentions(var));
        let guarded = |other: &Term| guards.iter().all(|guard| other.disjuncts().contains(guard));
        let [equation] = own[..] else { return None };
        let value = solution(equation, var)?;
        (about.iter().all(guarded) && (about.len() <= 2 || value.size() <= 10)).then_some(())?;
        let result = Term::and(about.iter().map(|conjunct| conjunct.assign(var, &value)));
        let before = about.iter().map(Term::size).sum::<u32>();
        (result.size() <= before + GUARDED_GROWTH).then_some(result)
    })
}

/// The coefficient of `var`, if it occurs nowhere else in the comparison.
fn coefficient<'a>(var: &Var, comparison: &'a Comparison) -> Option<&'a Int> {
    let parts = comparison.form().parts().iter().filter(|(term, _)| term.mentions(var));
    let (term, coefficient) = parts.exactly_one().ok()?;
    term.as_var().map(|_| coefficient)
}

/// Combines lower with upper bounds, where that is exact over the integers and adds none.
fn fourier_motzkin(var: &Var, about: &[Term]) -> Option<Term> {
    let (mut lower, mut upper, mut holes) = (Vec::new(), Vec::new(), false);
    for conjunct in about {
        let comparison = Comparison::of(conjunct)?;
        let coefficient = coefficient(var, &comparison)?.clone();
        match comparison.relation() {
            Relation::Eq => return None,
            Relation::Ne => holes = true,
            Relation::Le if coefficient < Int::ZERO => lower.push((-coefficient, comparison)),
            Relation::Le => upper.push((coefficient, comparison)),
        }
    }
    if lower.len() * upper.len() > lower.len() + upper.len() {
        return None;
    }
    let combined = iproduct!(&lower, &upper).map(|((a, low), (b, high))| {
        let form = low.form().clone() * b + high.form().clone() * a;
        (!holes && (a.is_one() || b.is_one()))
            .then(|| Comparison::new(form, Relation::Le).to_term())
    });
    Some(Term::and(combined.collect::<Option<Vec<_>>>()?))
}

/// Formulas without `var` whose disjunction says that some value of it satisfies `formula`.
fn instances(var: &Var, formula: &Term) -> Option<Vec<Term>> {
    let at = |value: Term| formula.assign(var, &value);
    if var.sort == Sort::Bool {
        return Some(vec![at(true.into()), at(false.into())]);
    }
    // If there is a least solution, some comparison has just become true there.
    let term = Term::from(var.clone());
    let points = comparisons(var, formula)?.into_iter().filter_map(|comparison| {
        let coefficient = coefficient(var, &comparison)?;
        let root = comparison.form().without(&term) * &-coefficient;
        match comparison.relation() {
            Relation::Le if *coefficient > Int::ZERO => None,
            Relation::Le | Relation::Eq => Some(root),
            Relation::Ne => Some(root + Linear::from(Int::ONE)),
        }
    });
    let far_below = replace_comparisons(var, formula, &|atom| match Comparison::of(atom) {
        Some(c) if c.relation() == Relation::Le => (coefficient(var, &c) > Some(&Int::ZERO)).into(),
        _ => false.into(),
    });
    Some(points.unique().map(|point| at(point.to_term())).chain([far_below]).collect())
}

fn is_connective(term: &Term) -> bool {
    match term.as_app() {
        Some((Op::Not | Op::And | Op::Or | Op::Ite, _)) => *term.sort() == Sort::Bool,
        Some((Op::Eq, [a, _])) => *a.sort() == Sort::Bool,
        _ => false,
    }
}

/// The comparisons on `var` whose truth can make `formula` true, provided that it occurs only in
/// comparisons, with a coefficient of 1 or -1.
fn comparisons(var: &Var, formula: &Term) -> Option<Vec<Comparison>> {
    fn collect(
        var: &Var,
        formula: &Term,
        signs: &[bool],
        found: &mut Vec<Comparison>,
    ) -> Option<()> {
        if !formula.mentions(var) {
            return Some(());
        }
        if !is_connective(formula) {
            let comparison = Comparison::of(formula)?;
            coefficient(var, &comparison).filter(|c| c.abs().is_one())?;
            let signed =
                |sign: &bool| if *sign { comparison.clone() } else { comparison.clone().negated() };
            found.extend(signs.iter().map(signed));
            return Some(());
        }
        let (op, parts) = formula.as_app()?;
        let signs = match (op, signs) {
            (Op::And | Op::Or, _) => signs,
            (Op::Not, [sign]) => &[!sign],
            _ => &[true, false],
        };
        parts.iter().try_for_each(|part| collect(var, part, signs, found))
    }
    let mut found = Vec::new();
    collect(var, formula, &[true], &mut found).map(|()| found)
}

fn replace_comparisons(var: &Var, formula: &Term, change: &dyn Fn(&Term) -> Term) -> Term {
    match formula {
        _ if !formula.mentions(var) => formula.clone(),
        _ if is_connective(formula) => {
            formula.map_operands(|f| replace_comparisons(var, f, change))
        }
        atom => change(atom),
    }
}
