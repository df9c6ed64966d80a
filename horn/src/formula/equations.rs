//! Replacing variables by the terms that a formula equates them with.

use std::cell::RefCell;

use dashu_int::ops::Abs;
use hornpipe_logic::{Comparison, ConstructorId, Int, Linear, Op, Sort, Term, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Purpose, Reducer, Role};

/// By how many nodes the copies of one definition may enlarge a clause, and a model.
const GROWTH_IN_CLAUSE: u64 = 60;
const GROWTH_IN_MODEL: u64 = 3000;

/// A larger definition keeps its variable, or a chain of them would take quadratic time.
const LARGEST_DEFINITION: u32 = 400;

/// A substitution whose terms may mention variables that were defined later.
#[derive(Default)]
struct Definitions {
    terms: RefCell<FxHashMap<Var, Term>>,
    /// How often each variable occurs once the substitution is applied, at most.
    occurrences: FxHashMap<u32, u64>,
}

impl Definitions {
    fn count(&mut self, term: &Term, times: u64) {
        term.visit(&mut |part| {
            if let Some(var) = part.as_var() {
                let count = self.occurrences.entry(var.id).or_default();
                *count = count.saturating_add(times);
            }
        });
    }

    fn apply(&self, term: &Term) -> Term {
        if self.terms.borrow().is_empty() {
            return term.clone();
        }
        term.substitute(&|var| {
            let stored = self.terms.borrow().get(var)?.clone();
            let mut resolved = self.apply(&stored);
            if resolved != stored {
                if let Some((Op::Add, _)) = resolved.as_app() {
                    resolved = Linear::of(&resolved).to_term();
                }
                self.terms.borrow_mut().insert(var.clone(), resolved.clone());
            }
            Some(resolved)
        })
    }

    /// How often `var` occurs outside the equation that defines it.
    fn uses(&self, var: &Var) -> u64 {
        self.occurrences.get(&var.id).map_or(0, |count| count.saturating_sub(1))
    }

    fn define(&mut self, var: Var, term: Term) {
        self.count(&term, self.uses(&var).saturating_sub(1));
        self.terms.get_mut().insert(var, term);
    }
}

/// The formula as the two sides of an equation, if it can be read as one.
fn sides(formula: &Term) -> Option<[Term; 2]> {
    match formula.as_app() {
        None => Some([formula.clone(), true.into()]),
        Some((Op::Eq, [a, b])) => Some([a.clone(), b.clone()]),
        Some((Op::Not, [inner])) => {
            let [a, b] = sides(inner).filter(|[a, _]| *a.sort() == Sort::Bool)?;
            Some([a, b.not()])
        }
        Some(_) => None,
    }
}

/// The term that `var` must equal for `formula` to hold, if that is all that it says.
pub(super) fn solution(formula: &Term, var: &Var) -> Option<Term> {
    let ([a, b], unknown) = (sides(formula)?, Term::from(var.clone()));
    let value = if *a.sort() == Sort::Int {
        let equation = Comparison::of(formula)?;
        let coefficient = equation.form().coefficient(&unknown).filter(|c| c.abs().is_one())?;
        (equation.form().without(&unknown) * &-coefficient).to_term()
    } else {
        [(&a, &b), (&b, &a)].into_iter().find_map(|(side, other)| match side {
            _ if *side == unknown => Some(other.clone()),
            _ => (var.sort == Sort::Bool && *side == unknown.not()).then(|| other.not()),
        })?
    };
    (!value.mentions(var)).then_some(value)
}

impl Reducer<'_> {
    /// Uses up the equations among the conjuncts of `formula`, if there are any to use.
    pub(super) fn solve_equations(&mut self, formula: &Term, carried: &mut [Term]) -> Option<Term> {
        let mut definitions = Definitions::default();
        carried.iter().chain([formula]).for_each(|term| definitions.count(term, 1));
        let (mut pending, mut kept) = (formula.conjuncts().to_vec(), Vec::new());
        pending.reverse();
        while let Some(conjunct) = pending.pop() {
            let conjunct = definitions.apply(&conjunct);
            if let Some((Op::And, parts)) = conjunct.as_app() {
                pending.extend(parts.iter().rev().cloned());
            } else if let Some((var, term)) = self.definition(&conjunct, &definitions) {
                definitions.define(var, term);
            } else if let Some(parts) = self.take_apart(&conjunct) {
                pending.extend(parts);
            } else {
                kept.push(conjunct);
            }
        }
        if definitions.terms.borrow().is_empty() {
            return None;
        }
        carried.iter_mut().for_each(|term| *term = definitions.apply(term));
        Some(Term::and(kept.iter().map(|conjunct| definitions.apply(conjunct))))
    }

    /// The best variable that `conjunct` defines, if replacing it keeps the formula small.
    fn definition(&mut self, conjunct: &Term, definitions: &Definitions) -> Option<(Var, Term)> {
        if let Some((var, constructor)) = self.tested_constructor(conjunct) {
            return Some((var, self.pattern(constructor)));
        }
        let sides = sides(conjunct).filter(|_| conjunct.size() <= LARGEST_DEFINITION)?;
        let limit = if self.purpose == Purpose::Model { GROWTH_IN_MODEL } else { GROWTH_IN_CLAUSE };
        let affordable = |var: &Var, term: &Term| {
            let is_shift = matches!(term.as_app(), Some((Op::Add, [a, b])) if a.size() == 1 && b.as_int().is_some());
            let copies = definitions.uses(var).saturating_sub(1);
            is_shift || copies.saturating_mul(u64::from(term.size()) - 1) <= limit
        };
        let alone = |var: &Var| sides.iter().any(|side| side.as_var() == Some(var));
        let candidates = conjunct.vars().into_iter().filter(|var| self.role(var) > Role::Fixed);
        candidates.sorted_by_key(|var| (self.role(var), alone(var), var.id)).rev().find_map(|var| {
            solution(conjunct, &var).filter(|term| affordable(&var, term)).map(|term| (var, term))
        })
    }

    /// The replaceable variable of which `conjunct` says what constructor built it.
    fn tested_constructor(&self, conjunct: &Term) -> Option<(Var, ConstructorId)> {
        let (value, constructor) = match conjunct.as_app()? {
            (Op::Is(constructor), [value]) => (value, *constructor),
            (Op::Not, [inner]) if let Some((Op::Is(other), [value])) = inner.as_app() => {
                let two = self.datatypes[other.datatype].constructors.len() == 2;
                (value, two.then(|| ConstructorId { index: 1 - other.index, ..*other })?)
            }
            _ => return None,
        };
        Some((value.as_var().filter(|var| self.role(var) > Role::Fixed)?.clone(), constructor))
    }

    fn pattern(&mut self, constructor: ConstructorId) -> Term {
        let fields = &constructor.lookup(self.datatypes).fields;
        Term::construct(
            constructor,
            fields.iter().map(|field| self.fresh(field.sort.clone())).collect(),
        )
    }

    pub(super) fn fresh(&mut self, sort: Sort) -> Term {
        self.fresh_id += 1;
        Term::var(self.fresh_id - 1, sort)
    }

    /// In a model: formulas that say the same as an equation, and define the variables inside it
    /// by selectors or by division.
    fn take_apart(&self, conjunct: &Term) -> Option<Vec<Term>> {
        let Some((Op::Eq, [a, b])) = conjunct.as_app().filter(|_| self.purpose == Purpose::Model)
        else {
            return None;
        };
        let open =
            |term: &Term| term.any(&mut |t| t.as_var().is_some_and(|v| self.role(v) > Role::Fixed));
        if let Some(comparison) = Comparison::of(conjunct) {
            let form = comparison.form();
            let (var, coefficient) =
                form.parts().iter().filter(|p| open(&p.0)).exactly_one().ok()?;
            let divisor = Term::int(coefficient.abs());
            let dividend = (form.without(var) * &-coefficient.signum()).to_term();
            return (var.as_var().is_some() && coefficient.abs() > Int::ONE).then(|| {
                vec![
                    var.equals(&dividend.div(&divisor)),
                    dividend.modulo(&divisor).equals(&Term::int(0)),
                ]
            });
        }
        [(a, b), (b, a)].into_iter().find_map(|(value, pattern)| {
            let (Op::Construct(constructor), fields) = pattern.as_app()? else { return None };
            (open(pattern) && !open(value)).then(|| {
                let selected = constructor.fields_of(value, self.datatypes);
                let equations =
                    fields.iter().zip(&selected).map(|(field, value)| field.equals(value));
                equations.chain([value.is(*constructor)]).collect()
            })
        })
    }
}
