//! A conjunction of pure facts, kept in a form that answers most questions at once.

use hornpipe_logic::heap::{Role, nil, variable};
use hornpipe_logic::{Comparison, Int, Kind, Linear, Op, Relation, Sort, Term, Var};
use itertools::Itertools;

use super::arithmetic::Arithmetic;
use super::elimination::solve_for;

/// What is known of the stack. Nothing is ever retracted.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    roles: Vec<Role>,
    /// The normal form of each variable: the equations, solved.
    values: Vec<Term>,
    /// A triangular bit matrix that tells which locations in normal form differ.
    apart: Vec<u64>,
    /// How often something has been learnt.
    clock: u32,
    /// For each location in normal form, the time at which something was last learnt of it.
    stamps: Vec<u32>,
    /// Linear facts, in normal form.
    comparisons: Vec<Comparison>,
    /// Any other facts, in normal form.
    others: Vec<Term>,
    absurd: bool,
    /// Where contents are deferred: all that was assumed of them and of labels, as it came.
    log: Option<Vec<Term>>,
}

/// An equation or a disequation.
#[derive(Clone, Copy, Debug)]
pub struct Literal<'a> {
    /// The terms compared.
    pub sides: [&'a Term; 2],
    /// Whether they are equal.
    pub equal: bool,
}

impl<'a> Literal<'a> {
    /// The literal that `formula` is.
    pub fn of(formula: &'a Term) -> Option<Self> {
        match formula.as_app()? {
            (Op::Eq, [a, b]) => Some(Literal { sides: [a, b], equal: true }),
            (Op::Not, [inner]) => Self::of(inner).map(|it| Literal { equal: !it.equal, ..it }),
            _ => None,
        }
    }
}

/// The position in [`Facts::apart`] of two different locations.
fn bit(a: usize, b: usize) -> (usize, u64) {
    let position = a.max(b) * (a.max(b) - 1) / 2 + a.min(b);
    (position / 64, 1 << (position % 64))
}

/// Locations are numbered with nil first.
fn location_term(location: usize) -> Term {
    location.checked_sub(1).map_or_else(nil, |id| variable(id as u32))
}

impl Facts {
    pub(super) fn new(arithmetic: &Arithmetic) -> Self {
        Self { log: arithmetic.defers_contents().then(Vec::new), ..Self::default() }
    }

    /// What was assumed of labels and of deferred contents, in order.
    pub(crate) fn log(&self) -> &[Term] {
        self.log.as_deref().unwrap_or_default()
    }

    /// Whether contents are left to others.
    pub fn defers_contents(&self) -> bool {
        self.log.is_some()
    }

    /// Whether `formula` is about contents that are deferred.
    pub fn is_content(&self, formula: &Term) -> bool {
        let is_label = |var: &Var| self.roles.get(var.id as usize) == Some(&Role::Label);
        self.log.is_some()
            && formula.as_bool().is_none()
            && !self.is_about_locations(formula)
            && (formula.fresh_id() == 0
                || formula.any(&mut |it| it.as_var().is_some_and(|var| !is_label(var))))
    }

    /// `term` with `true` and `false` for the tests in it that were assumed or that compare
    /// locations in an evident way, and with what is known of its lists of cells.
    pub fn resolve(&self, term: &Term) -> Term {
        if let Some(var) = self.holder(term) {
            return self.values[var.id as usize].clone();
        }
        let literal = Literal::of(term).filter(|it| self.locations(it.sides).is_some());
        let truth = match literal {
            Some(Literal { sides: [a, b], equal }) => self.same(a, b).map(|same| same == equal),
            None if *term.sort() != Sort::Bool => None,
            None if self.log().contains(term) => Some(true),
            None => self.log().contains(&term.not()).then_some(false),
        };
        truth.map_or_else(|| term.map_operands(|operand| self.resolve(operand)), Term::from)
    }

    /// The variable that `term` is, if that is a list of cells.
    pub fn holder<'t>(&self, term: &'t Term) -> Option<&'t Var> {
        term.as_var().filter(|it| matches!(self.roles.get(it.id as usize), Some(Role::Holder(..))))
    }

    /// Uses `formula`, which has been assumed, if it says what a list of cells is made of.
    fn solve_for_holder(&mut self, formula: &Term) {
        let Some(Literal { sides: [a, b], equal: true }) = Literal::of(formula) else { return };
        let is_plain = |term: &Term| {
            !term.any(&mut |it| it.as_app().is_some_and(|(op, _)| !matches!(op, Op::Construct(_))))
        };
        let solutions = [(a, b), (b, a)].into_iter().filter_map(|(side, value)| {
            let var = self.holder(side).filter(|var| is_plain(value) && !value.mentions(var))?;
            Some((var, self.substitute(value)))
        });
        if let Some((var, value)) = solutions.max_by_key(|(var, _)| var.id) {
            self.define(var, &value);
        }
    }

    /// The role of each variable.
    pub fn roles(&self) -> &[Role] {
        &self.roles
    }

    /// Whether the facts are evidently contradictory.
    pub fn is_absurd(&self) -> bool {
        self.absurd
    }

    pub(super) fn contradict(&mut self) {
        self.absurd = true;
    }

    pub(crate) fn declare(&mut self, role: Role) -> Term {
        let var = Term::var(self.roles.len() as u32, role.sort());
        self.roles.push(role);
        self.values.push(var.clone());
        var
    }

    pub(super) fn clock(&self) -> u32 {
        self.clock
    }

    /// Whether anything may have been learnt of `terms` since the clock showed `time`.
    pub(super) fn has_news(&self, terms: &[Term], time: u32) -> bool {
        let is_newer = |location| self.stamps.get(location).is_some_and(|it: &u32| *it > time);
        self.clock > time && terms.iter().any(|term| self.location(term).is_none_or(is_newer))
    }

    fn stamp(&mut self, location: usize) {
        self.clock += 1;
        self.stamps.resize(self.roles.len() + 1, 0);
        self.stamps[location] = self.clock;
    }

    /// An equal integer term, which is the same for terms that are evidently equal. Variables that
    /// the facts do not know stay as they are.
    pub fn normal(&self, term: &Term) -> Term {
        match term.kind() {
            Kind::Var(_) | Kind::Int(_) => self.substitute(term),
            _ => Linear::of(&self.substitute(term)).to_term(),
        }
    }

    /// The term with the equations applied.
    pub fn substitute(&self, term: &Term) -> Term {
        term.instantiate(&self.values)
    }

    fn location(&self, term: &Term) -> Option<usize> {
        let term = match term.as_var() {
            Some(var) if self.roles.get(var.id as usize) != Some(&Role::Location) => return None,
            Some(var) => &self.values[var.id as usize],
            None => term,
        };
        match term.kind() {
            Kind::Var(var) => Some(var.id as usize + 1),
            Kind::Int(value) if value.is_zero() => Some(0),
            _ => None,
        }
    }

    fn locations(&self, [a, b]: [&Term; 2]) -> Option<(usize, usize)> {
        Some((self.location(a)?, self.location(b)?))
    }

    /// Whether `formula` compares two locations.
    pub fn is_about_locations(&self, formula: &Term) -> bool {
        Literal::of(formula).and_then(|literal| self.locations(literal.sides)).is_some()
    }

    fn is_apart(&self, a: usize, b: usize) -> bool {
        a != b && {
            let (word, mask) = bit(a, b);
            self.apart.get(word).is_some_and(|word| word & mask != 0)
        }
    }

    fn set_apart(&mut self, a: usize, b: usize) {
        if a == b {
            return self.contradict();
        }
        let (word, mask) = bit(a, b);
        self.apart.resize(self.apart.len().max(word + 1), 0);
        self.apart[word] |= mask;
        self.stamp(a);
        self.stamp(b);
    }

    /// Whether two terms are equal, if that is evident.
    pub fn same(&self, a: &Term, b: &Term) -> Option<bool> {
        match self.locations([a, b]) {
            Some((a, b)) => (a == b || self.is_apart(a, b)).then_some(a == b),
            None => self.arithmetic_truth(&a.equals(b)),
        }
    }

    /// Whether `formula` holds, if that is evident.
    pub fn truth(&self, formula: &Term) -> Option<bool> {
        match Literal::of(formula) {
            Some(Literal { sides: [a, b], equal }) if self.locations([a, b]).is_some() => {
                Some(self.same(a, b)? == equal)
            }
            _ => self.arithmetic_truth(formula),
        }
    }

    fn arithmetic_truth(&self, formula: &Term) -> Option<bool> {
        if self.is_content(formula) {
            return self.resolve(formula).as_bool();
        }
        let formula = self.substitute(formula);
        let Some(comparison) = Comparison::of(&formula) else {
            return formula.as_bool().or(self.others.contains(&formula).then_some(true));
        };
        self.decide(&comparison)
    }

    fn decide(&self, comparison: &Comparison) -> Option<bool> {
        comparison.as_bool().or_else(|| {
            let at_most = |form: Linear, limit: i32| {
                self.upper_bound(&form).is_some_and(|bound| bound <= limit.into())
            };
            let form = || comparison.form().clone();
            let opposite = comparison.clone().negated();
            match comparison.relation() {
                _ if self.comparisons.contains(comparison) => Some(true),
                _ if self.comparisons.contains(&opposite) => Some(false),
                Relation::Le if at_most(form(), 0) => Some(true),
                Relation::Le => at_most(-form(), -1).then_some(false),
                relation => (at_most(form(), -1) || at_most(-form(), -1))
                    .then_some(relation == Relation::Ne),
            }
        })
    }

    /// The least bound on `form` that one fact gives, or one fact for each of its terms.
    fn upper_bound(&self, form: &Linear) -> Option<Int> {
        let bounds = || {
            self.comparisons.iter().filter(|c| c.relation() == Relation::Le).map(Comparison::form)
        };
        let whole = bounds().filter(|bound| bound.parts() == form.parts());
        let whole = whole.map(|bound| &form.constant - &bound.constant);
        let by_parts =
            form.parts().iter().try_fold(form.constant.clone(), |sum, (term, factor)| {
                let single = [(term.clone(), factor.signum())];
                let bound = bounds().find(|bound| bound.parts() == single)?;
                Some(sum - &bound.constant * factor * factor.signum())
            });
        whole.chain(by_parts).min()
    }

    /// The facts that do not compare locations.
    pub fn arithmetic(&self) -> Vec<Term> {
        self.comparisons.iter().map(Comparison::to_term).chain(self.others.clone()).collect()
    }

    /// Whether all of `formulas` follow.
    pub fn entail(&self, formulas: &[Term], arithmetic: &Arithmetic) -> bool {
        let open = formulas.iter().filter(|formula| self.truth(formula) != Some(true));
        let open = open.map(|formula| self.substitute(formula)).collect_vec();
        open.is_empty()
            || !open.iter().any(|it| self.is_about_locations(it) || self.is_content(it))
                && arithmetic.refutes(&Term::and(
                    self.arithmetic().into_iter().chain([Term::and(open).not()]),
                ))
    }

    pub(super) fn separate(&mut self, a: &Term, b: &Term) {
        match self.locations([a, b]) {
            Some((a, b)) => self.set_apart(a, b),
            None => self.assume(&a.equals(b).not()),
        }
    }

    pub(crate) fn assume(&mut self, formula: &Term) {
        for conjunct in formula.conjuncts() {
            let literal = Literal::of(conjunct);
            match literal.and_then(|it| Some((self.locations(it.sides)?, it.equal))) {
                Some(((a, b), true)) => self.merge(a.min(b), a.max(b)),
                Some(((a, b), false)) => self.set_apart(a, b),
                None if self.is_content(conjunct) => match self.resolve(conjunct) {
                    simpler if simpler != *conjunct => self.assume(&simpler),
                    _ => {
                        self.note(conjunct);
                        self.solve_for_holder(conjunct);
                    }
                },
                None => {
                    self.note(conjunct);
                    self.constrain(self.substitute(conjunct));
                }
            }
        }
    }

    fn note(&mut self, formula: &Term) {
        self.clock += 1;
        if let Some(log) = self.log.as_mut().filter(|log| !log.contains(formula)) {
            log.push(formula.clone());
        }
    }

    fn merge(&mut self, kept: usize, gone: usize) {
        if kept != gone {
            self.stamp(kept);
            for other in 0..=self.roles.len() {
                if self.is_apart(gone, other) {
                    self.set_apart(kept, other);
                }
            }
            let var = location_term(gone).as_var().cloned().expect("nil comes first");
            self.define(&var, &location_term(kept));
        }
    }

    fn constrain(&mut self, formula: Term) {
        let Some(comparison) = Comparison::of(&formula) else {
            match formula.as_bool() {
                Some(truth) => self.absurd |= !truth,
                None if self.others.contains(&formula) => {}
                None => self.others.push(formula),
            }
            return;
        };
        if let Some(truth) = self.decide(&comparison) {
            return self.absurd |= !truth;
        }
        let form = comparison.form();
        let reaches_zero = |form: &Linear| self.upper_bound(form).is_some_and(|it| it.is_zero());
        let negative =
            |form: Linear| Comparison::new(form + Int::ONE.into(), Relation::Le).to_term();
        let is_tight = reaches_zero(&-form.clone());
        match comparison.relation() {
            Relation::Le if is_tight => {
                self.equate(Comparison::new(form.clone(), Relation::Eq));
            }
            Relation::Le => {
                let is_weaker = |c: &Comparison| {
                    c.relation() == Relation::Le && c.form().parts() == form.parts()
                };
                self.comparisons.retain(|other| !is_weaker(other));
                self.comparisons.push(comparison);
            }
            Relation::Eq => self.equate(comparison),
            Relation::Ne if is_tight => self.constrain(negative(-form.clone())),
            Relation::Ne if reaches_zero(form) => self.constrain(negative(form.clone())),
            Relation::Ne => self.comparisons.push(comparison),
        }
    }

    /// Solves for the newest variable that allows it. Substituting terms that are not linear would
    /// make them grow without bound.
    fn equate(&mut self, equation: Comparison) {
        let vars = equation.form().parts().iter().rev().filter_map(|(term, _)| term.as_var());
        let mut numbers = vars.filter(|var| self.roles[var.id as usize] != Role::Location);
        let is_linear = equation.form().parts().iter().all(|(term, _)| term.as_var().is_some());
        let solution = numbers.find_map(|var| Some((var.clone(), solve_for(var, &equation)?)));
        match solution.filter(|_| is_linear) {
            Some((var, value)) => self.define(&var, &value),
            None => self.comparisons.push(equation.clone()),
        }
    }

    fn define(&mut self, var: &Var, value: &Term) {
        for term in self.values.iter_mut().filter(|term| term.mentions(var)) {
            *term = match term.as_var() {
                Some(_) => value.clone(),
                None if *term.sort() != Sort::Int => term.assign(var, value),
                None => Linear::of(&term.assign(var, value)).to_term(),
            };
        }
        let mentions = |c: &mut Comparison| c.form().parts().iter().any(|(t, _)| t.mentions(var));
        let mut stale =
            self.comparisons.extract_if(.., mentions).map(|c| c.to_term()).collect_vec();
        stale.extend(self.others.extract_if(.., |other| other.mentions(var)));
        stale.iter().for_each(|formula| self.assume(formula));
    }
}
