//! Follows a run with terms over its answers, and records the decisions that its path rests on.
//!
//! Every answer is an integer, constructors and lengths included, so the terms are arithmetic
//! whatever the types of the inputs.

use std::rc::Rc;

use hornpipe_core::interpret::{Domain, Expected, Operand, Question};
use hornpipe_core::{Integers, Opaque, Primitive};
use hornpipe_logic::{Comparison, Int, Linear, Sort, Term};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// A larger term is replaced by a variable that is defined as it.
const LARGEST_TERM: u32 = 48;
/// How many terms a run may build for each decision that it may record.
const TERMS_PER_DECISION: usize = 32;

/// The values of variables, by number. The others are zero.
pub(crate) type Assignment = FxHashMap<u32, Int>;

/// A term whose value mattered to a run.
pub(crate) struct Decision {
    /// A formula or an integer.
    pub subject: Term,
    pub value: i64,
    pub site: u32,
}

/// What a variable stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Meaning {
    Answer(u64, Expected),
    Defined(Term),
}

pub(crate) struct Variable {
    pub term: Term,
    /// Its range or its definition.
    pub fact: Term,
    pub is_answer: bool,
}

pub(crate) struct Shadow {
    integers: Integers,
    /// The variables of all runs so far, by number.
    pub variables: Vec<Variable>,
    numbers: FxHashMap<Meaning, u32>,
    /// Whether some run has depended on its answers in a way that no term describes.
    pub is_inexact: bool,

    assignment: Rc<Assignment>,
    /// The terms of this run. With wrapping integers, they are right only modulo 2^63.
    terms: Vec<Term>,
    pub decisions: Vec<Decision>,
    decided: FxHashSet<Term>,
    most_decisions: usize,
    /// Whether the run went on after it had used up its terms or decisions.
    pub is_cut_short: bool,
}

impl Shadow {
    pub(crate) fn new(integers: Integers) -> Self {
        Self {
            integers,
            variables: Vec::new(),
            numbers: FxHashMap::default(),
            is_inexact: false,
            assignment: Rc::default(),
            terms: Vec::new(),
            decisions: Vec::new(),
            decided: FxHashSet::default(),
            most_decisions: 0,
            is_cut_short: false,
        }
    }

    pub(crate) fn start_run(&mut self, assignment: Rc<Assignment>, most_decisions: usize) {
        (self.assignment, self.most_decisions) = (assignment, most_decisions);
        self.terms.clear();
        self.decisions.clear();
        self.decided.clear();
        self.is_cut_short = false;
    }

    fn has_room(&mut self) -> bool {
        self.is_cut_short |= self.decisions.len() >= self.most_decisions
            || self.terms.len() >= self.most_decisions * TERMS_PER_DECISION;
        !self.is_cut_short
    }

    fn variable(&mut self, meaning: Meaning) -> u32 {
        *self.numbers.entry(meaning).or_insert_with_key(|meaning| {
            let number = self.variables.len() as u32;
            self.variables.push(match meaning {
                Meaning::Answer(_, expected) => {
                    let term = Term::var(number, Sort::Int);
                    let range = expected.range(self.integers);
                    let fact = range.map_or(true.into(), |range| within(&term, &range));
                    Variable { term, fact, is_answer: true }
                }
                Meaning::Defined(definition) => {
                    let term = Term::var(number, definition.sort().clone());
                    Variable { fact: term.equals(definition), term, is_answer: false }
                }
            });
            number
        })
    }

    fn symbol(&mut self, mut term: Term) -> Option<u32> {
        if term.size() > LARGEST_TERM {
            let number = self.variable(Meaning::Defined(term));
            term = self.variables[number as usize].term.clone();
        }
        // A constant needs no symbol.
        (term.fresh_id() > 0).then(|| {
            self.terms.push(term);
            self.terms.len() as u32 - 1
        })
    }

    /// The operand as an integer, up to wrapping.
    fn loosely(&self, operand: &Operand<u32>) -> Term {
        match operand.symbol {
            Some(symbol) => self.terms[symbol as usize].to_number(),
            None => Term::int(operand.value.clone()),
        }
    }

    /// The integer that a term stands for.
    fn wrapped(&self, term: Term) -> Term {
        let is_answer = term.as_var().is_some_and(|var| self.variables[var.id as usize].is_answer);
        if self.integers == Integers::Mathematical || is_answer {
            return term;
        }
        term.plus(&power_of_two(62)).modulo(&power_of_two(63)).minus(&power_of_two(62))
    }

    fn binary(&self, primitive: Primitive, a: Term, b: Term) -> Option<Term> {
        let linear = |term: Term| Some(Linear::of(&term).to_term());
        match primitive {
            Primitive::Add => return linear(a.plus(&b)),
            Primitive::Subtract => return linear(a.minus(&b)),
            Primitive::Multiply => return linear(a.times(&b)),
            _ => {}
        }
        let (a, b) = (self.wrapped(a), self.wrapped(b));
        let normal = |formula: Term| Comparison::of(&formula).map_or(formula, |c| c.to_term());
        Some(match primitive {
            Primitive::Divide => a.truncated_div(&b),
            Primitive::Remainder => a.truncated_mod(&b),
            Primitive::Equal => normal(a.equals(&b)),
            Primitive::Less => normal(a.lt(&b)),
            Primitive::LessEqual => normal(a.le(&b)),
            Primitive::Greater => normal(b.lt(&a)),
            Primitive::GreaterEqual => normal(b.le(&a)),
            Primitive::Compare => {
                a.lt(&b).ite(&Term::int(-1), &b.lt(&a).ite(&Term::int(1), &Term::int(0)))
            }
            Primitive::Opaque(operation) => bitwise(operation, &a, &b)?,
            _ => return None,
        })
    }
}

impl Domain for Shadow {
    type Symbol = u32;

    fn answer(&mut self, question: &Question) -> Option<Operand<u32>> {
        // Which values can be shared depends on sizes that the run need not look at.
        self.is_inexact |= matches!(question.expected, Expected::Float | Expected::Alias(_));
        let expected = match question.expected {
            Expected::Below(_) => Expected::Int,
            other => other,
        };
        if !self.has_room() {
            let number = self.numbers.get(&Meaning::Answer(question.place, expected));
            let value = number.and_then(|number| self.assignment.get(number));
            return Some(Operand { value: value.cloned().unwrap_or_default(), symbol: None });
        }
        let number = self.variable(Meaning::Answer(question.place, expected));
        let value = self.assignment.get(&number).cloned().unwrap_or_default();
        let mut term = self.variables[number as usize].term.clone();
        if expected == Expected::Bool {
            term = term.equals(&Term::int(1));
        }
        Some(Operand { value, symbol: self.symbol(term) })
    }

    fn derive(&mut self, primitive: Primitive, operands: &[Operand<u32>]) -> Option<u32> {
        if !self.has_room() {
            return None;
        }
        let term = match operands {
            [a] if primitive == Primitive::Not => Some(self.terms[a.symbol? as usize].not()),
            [a, b] => self.binary(primitive, self.loosely(a), self.loosely(b)),
            _ => None,
        };
        self.is_inexact |= term.is_none();
        self.symbol(term?)
    }

    fn decide(&mut self, symbol: u32, value: i64, site: u32) {
        if !self.has_room() {
            return;
        }
        let mut subject = self.terms[symbol as usize].clone();
        if *subject.sort() == Sort::Int {
            subject = self.wrapped(subject);
        }
        if self.decided.insert(subject.clone()) {
            self.decisions.push(Decision { subject, value, site });
        }
    }
}

pub(crate) fn within(term: &Term, range: &std::ops::RangeInclusive<i64>) -> Term {
    Term::and([Term::int(*range.start()).le(term), term.le(&Term::int(*range.end()))])
}

fn power_of_two(exponent: usize) -> Term {
    Term::int(Int::ONE << exponent)
}

/// A bit operation in arithmetic, which is possible if the mask or the distance is a constant.
fn bitwise(operation: Opaque, a: &Term, b: &Term) -> Option<Term> {
    let constant = |term: &Term| i64::try_from(term.as_int()?).ok();
    let shift = || Some(power_of_two(constant(b)?.try_into().ok()?));
    let both = || {
        let (term, mask) =
            constant(b).map(|mask| (a, mask)).or(constant(a).map(|mask| (b, mask)))?;
        Some(if mask < 0 { term.minus(&masked(term, !mask)) } else { masked(term, mask) })
    };
    Some(match operation {
        Opaque::Land => both()?,
        Opaque::Lor => a.plus(b).minus(&both()?),
        Opaque::Lxor => a.plus(b).minus(&both()?.times(&Term::int(2))),
        Opaque::Lsl => a.times(&shift()?),
        Opaque::Asr => a.div(&shift()?),
        Opaque::Lsr if constant(b) == Some(0) => a.clone(),
        Opaque::Lsr => a.modulo(&power_of_two(63)).div(&shift()?),
        _ => return None,
    })
}

/// `term land mask` for `mask >= 0`, as a sum over the mask's stretches of ones.
fn masked(term: &Term, mask: i64) -> Term {
    let edges = (0..64).filter(|bit| (mask ^ (mask << 1)) >> bit & 1 == 1);
    let low_bits = |count| term.modulo(&power_of_two(count));
    Term::sum(edges.tuples().map(|(start, end)| low_bits(end).minus(&low_bits(start))))
}
