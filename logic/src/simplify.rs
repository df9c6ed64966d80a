//! Simplification of each part of a formula by the literals around it.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::range::{Bound, Range};
use crate::{Comparison, Int, Kind, Linear, Op, Relation, Sort, Term};

/// A range with this many holes is narrowed no further, as each change copies it.
const MOST_HOLES: usize = 64;

/// An equivalent formula in negation normal form, with its comparisons in normal form, and without
/// the parts that other parts decide.
pub fn simplify_formula(formula: &Term) -> Term {
    Context::default().formula(formula, true)
}

/// Simplifies `formula`, and `carried` on the assumption that it holds.
pub fn simplify_under(formula: &Term, carried: &mut [Term]) -> Term {
    let mut context = Context::default();
    let formula = context.junction(formula.conjuncts(), true, true);
    if formula.as_bool() != Some(false) {
        carried.iter_mut().for_each(|term| *term = context.term(term));
    }
    formula
}

/// A simplified formula.
enum Simplified {
    /// A comparison that the context does not decide.
    Bound(Linear, Bound),
    Other(Term),
}

/// How to take back an assumption.
enum Undo {
    Truth(Term),
    Range(Linear, Range),
}

/// What is assumed at the place being simplified.
#[derive(Default)]
struct Context {
    truths: FxHashMap<Term, bool>,
    ranges: FxHashMap<Linear, Range>,
    trail: Vec<Undo>,
}

/// The formula without its negation, and whether it had none.
fn unsigned(formula: &Term) -> (&Term, bool) {
    match formula.as_app() {
        Some((Op::Not, [inner])) => (inner, false),
        _ => (formula, true),
    }
}

fn signed(formula: Term, positive: bool) -> Term {
    if positive { formula } else { formula.not() }
}

/// The parts of an `ite` that chooses among constants or constructors.
fn choice(term: &Term) -> Option<[&Term; 3]> {
    let leaf = |term: &Term| {
        matches!(term.kind(), Kind::Int(_) | Kind::App(Op::Construct(_), _))
            || choice(term).is_some()
    };
    match term.as_app()? {
        (Op::Ite, [test, yes, no]) if leaf(yes) && leaf(no) => Some([test, yes, no]),
        _ => None,
    }
}

impl Context {
    fn backtrack(&mut self, length: usize) {
        for undo in self.trail.drain(length..).rev() {
            match undo {
                Undo::Truth(term) => drop(self.truths.remove(&term)),
                Undo::Range(form, range) => drop(self.ranges.insert(form, range)),
            }
        }
    }

    /// The formula, if the context does not decide it.
    fn look_up(&self, formula: &Term) -> Simplified {
        match Comparison::of(formula) {
            Some(comparison) => self.look_up_comparison(&comparison),
            None => {
                let (atom, positive) = unsigned(formula);
                let known = self.truths.get(atom).map(|truth| (*truth == positive).into());
                Simplified::Other(known.unwrap_or_else(|| formula.clone()))
            }
        }
    }

    fn look_up_comparison(&self, comparison: &Comparison) -> Simplified {
        if let Some(truth) = comparison.as_bool() {
            return Simplified::Other(truth.into());
        }
        let (form, bound) = Bound::of(comparison);
        match self.ranges.get(&form) {
            Some(range) if range.implies(&bound) => Simplified::Other(true.into()),
            Some(range) if range.implies(&bound.negated()) => Simplified::Other(false.into()),
            Some(range) if range.holes.len() >= MOST_HOLES => Simplified::Other(bound.on(&form)),
            _ => Simplified::Bound(form, bound),
        }
    }

    /// Assumes that an undecided formula has the value `truth`.
    fn assume(&mut self, formula: Simplified, truth: bool) {
        match formula {
            Simplified::Bound(form, bound) => {
                let range = self.ranges.entry(form.clone()).or_default();
                self.trail.push(Undo::Range(form, range.clone()));
                range.narrow(if truth { bound } else { bound.negated() });
            }
            Simplified::Other(formula) if formula.as_bool().is_some() => {}
            Simplified::Other(formula) => {
                let (atom, positive) = unsigned(&formula);
                self.truths.insert(atom.clone(), positive == truth);
                self.trail.push(Undo::Truth(atom.clone()));
            }
        }
    }

    /// Simplifies `formula`, or its negation.
    fn formula(&mut self, formula: &Term, positive: bool) -> Term {
        match self.simplified(formula, positive) {
            Simplified::Bound(form, bound) => bound.on(&form),
            Simplified::Other(formula) => formula,
        }
    }

    fn simplified(&mut self, formula: &Term, positive: bool) -> Simplified {
        let result = match formula.as_app() {
            Some((Op::Not, [inner])) => return self.simplified(inner, !positive),
            Some((op @ (Op::And | Op::Or), parts)) => {
                let mark = self.trail.len();
                let result = self.junction(parts, positive, (*op == Op::And) == positive);
                self.backtrack(mark);
                result
            }
            Some((Op::Ite, [test, yes, no])) => {
                self.ite(test, yes, no, |this, branch| this.formula(branch, positive))
            }
            Some((op @ (Op::Le | Op::Eq), [a, b])) => {
                let (a, b) = (self.operand(a), self.operand(b));
                return self.relation(op, a, b, positive);
            }
            _ => signed(self.application(formula), positive),
        };
        self.look_up(&result)
    }

    /// Simplifies `a op b`, whose sides are simplified.
    fn relation(&mut self, op: &Op, a: Term, b: Term, positive: bool) -> Simplified {
        let relate =
            |a: &Term, b: &Term| Term::app(op.clone(), vec![a.clone(), b.clone()], Sort::Bool);
        let small = |other: &Term| other.size() == 1 || matches!(other.sort(), Sort::Data(_));
        let atom = match (choice(&a), choice(&b)) {
            (Some([test, yes, no]), _) if small(&b) && b.as_var().is_none() => {
                test.ite(&relate(yes, &b), &relate(no, &b))
            }
            (_, Some([test, yes, no])) if small(&a) && a.as_var().is_none() => {
                test.ite(&relate(&a, yes), &relate(&a, no))
            }
            _ if *a.sort() == Sort::Int => {
                let form = Linear::combine([(&a, Int::ONE), (&b, Int::NEG_ONE)], Int::ZERO);
                let relation = if *op == Op::Le { Relation::Le } else { Relation::Eq };
                let comparison = Comparison::new(form, relation);
                return self.look_up_comparison(&if positive {
                    comparison
                } else {
                    comparison.negated()
                });
            }
            _ => {
                let (a, b) = if a <= b { (a, b) } else { (b, a) };
                match a.equals(&b) {
                    same if same.as_app() == Some((&Op::Eq, &[a, b])) => {
                        return self.look_up(&signed(same, positive));
                    }
                    decomposed => decomposed,
                }
            }
        };
        self.simplified(&atom, positive)
    }

    /// The conjunction or disjunction of `parts`, or of their negations. Each part is simplified on
    /// the assumption that those before it leave the result open, and these assumptions stay.
    fn junction(&mut self, parts: &[Term], positive: bool, conjunction: bool) -> Term {
        let compound = |part: &&Term| match unsigned(part).0.as_app() {
            Some((Op::And | Op::Or | Op::Ite, _)) => true,
            Some((Op::Eq, [a, _])) => *a.sort() == Sort::Bool,
            _ => false,
        };
        let mut outer_ranges: IndexMap<Linear, Range, FxBuildHasher> = IndexMap::default();
        let mut others = Vec::new();
        let mut add = |this: &mut Self, piece: Simplified| {
            match &piece {
                Simplified::Bound(form, _) if outer_ranges.contains_key(form) => {}
                Simplified::Bound(form, _) => {
                    let outer = this.ranges.get(form).cloned().unwrap_or_default();
                    outer_ranges.insert(form.clone(), outer);
                }
                Simplified::Other(term) if term.as_bool() == Some(!conjunction) => return false,
                Simplified::Other(term) => others.push(term.clone()),
            }
            this.assume(piece, conjunction);
            true
        };
        let same_kind = if conjunction { Op::And } else { Op::Or };
        for part in parts.iter().filter(|p| !compound(p)).chain(parts.iter().filter(compound)) {
            let open = match self.simplified(part, positive) {
                Simplified::Other(ref term)
                    if let Some((_, pieces)) = term.as_app().filter(|app| *app.0 == same_kind) =>
                {
                    pieces.iter().all(|piece| {
                        let piece = self.look_up(piece);
                        add(self, piece)
                    })
                }
                piece => add(self, piece),
            };
            if !open {
                return (!conjunction).into();
            }
        }
        let bounds = outer_ranges.iter().flat_map(|(form, outer)| {
            let bounds = self.ranges[form].beyond(outer).into_iter();
            bounds.map(move |bound| if conjunction { bound } else { bound.negated() }.on(form))
        });
        if conjunction { Term::and(bounds.chain(others)) } else { Term::or(bounds.chain(others)) }
    }

    fn ite(
        &mut self,
        test: &Term,
        yes: &Term,
        no: &Term,
        branch: impl Fn(&mut Self, &Term) -> Term,
    ) -> Term {
        let test = self.formula(test, true);
        if let Some(truth) = test.as_bool() {
            return branch(self, if truth { yes } else { no });
        }
        let [yes, no] = [(yes, true), (no, false)].map(|(term, truth)| {
            let mark = self.trail.len();
            self.assume(self.look_up(&test), truth);
            let result = branch(self, term);
            self.backtrack(mark);
            result
        });
        test.ite(&yes, &no)
    }

    /// Simplifies a term of any sort.
    fn term(&mut self, term: &Term) -> Term {
        let term = self.operand(term);
        match term.as_app() {
            Some((Op::Add, _)) => Linear::of(&term).to_term(),
            _ => term,
        }
    }

    /// Simplifies a term, but leaves its outermost sum to be put in order by the caller.
    fn operand(&mut self, term: &Term) -> Term {
        match term.as_app() {
            _ if *term.sort() == Sort::Bool => self.formula(term, true),
            None => term.clone(),
            Some((Op::Ite, [test, yes, no])) => self.ite(test, yes, no, Self::term),
            Some(_) => self.application(term),
        }
    }

    fn application(&mut self, term: &Term) -> Term {
        let term = term.map_operands(|operand| self.term(operand));
        match term.as_app() {
            Some((op @ (Op::Is(_) | Op::Field(..)), [value]))
                if let Some([test, yes, no]) = choice(value) =>
            {
                let apply =
                    |value: &Term| Term::app(op.clone(), vec![value.clone()], term.sort().clone());
                self.term(&test.ite(&apply(yes), &apply(no)))
            }
            Some((Op::Select, [array, index])) => self.select(array, index),
            _ => term,
        }
    }

    /// Reads past the updates at indices that are known to differ.
    fn select(&mut self, mut array: &Term, index: &Term) -> Term {
        while let Some((Op::Store, [rest, at, value])) = array.as_app() {
            let Simplified::Other(same) = self.look_up(&at.equals(index)) else { break };
            match same.as_bool() {
                Some(true) => return value.clone(),
                Some(false) => array = rest,
                None => break,
            }
        }
        array.select(index)
    }
}
