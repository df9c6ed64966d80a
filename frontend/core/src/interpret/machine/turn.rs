//! Runs that never end: one turn of a cycle, followed for all the states like the one it starts in.

use hornpipe_logic::effect::Trace;
use hornpipe_logic::ranking::as_code;
use hornpipe_logic::{CheckId, Int, Name, Sort, Span, Term};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::pattern::{Match, Pattern, Place};
use super::{Limits, Machine, Outcome, Stop};
use crate::interpret::code::{Code, FunctionId};
use crate::interpret::domain::{Domain, Expected, Operand, Question, Source, Start};
use crate::interpret::failure::{Choice, Failure};
use crate::interpret::print::Audience;
use crate::interpret::trace::Tracer;
use crate::{Chooser, Integers, Opaque, Primitive};

/// The symbol of a value that depends on the state in a way that no term describes.
pub(super) const UNKNOWN: u32 = u32::MAX;
/// The largest term that is followed.
const LARGEST_TERM: u32 = 1000;
/// Of a deep nest of calls, only this many of the outermost and of the innermost are judged.
const CALLS_AT_EACH_END: usize = 8;
/// How often a turn is tried again with more wildcards.
const MOST_ATTEMPTS: usize = 6;

/// A run up to the start of a function, and on to a later start of it before the first returns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Circuit {
    /// The position of the entry that is called after the top level.
    pub entry: Option<usize>,
    /// The answers to the run's questions. Any further ones are zero.
    pub answers: Vec<Int>,
    /// How many functions start before the one that is the head of the cycle.
    pub stem: usize,
    /// How many start after it, up to and including its next start.
    pub period: usize,
    /// Enough for the run.
    pub limits: Limits,
}

/// The claim that a run goes round a cycle for ever.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lasso {
    /// The way to the cycle, and once round it.
    pub circuit: Circuit,
    /// A formula over the [`Turn::state`] that holds at the first turn, and after any turn that
    /// starts in it.
    pub recurrent: Term,
    /// For each of the [`Turn::choices`], a term over the state.
    pub choices: Vec<Term>,
}

/// What one turn of a [`Circuit`] does. Its variables are the state, and then the choices.
///
/// From any state that is like the first but for these variables, and meets `condition`, the run
/// takes the same path, emits the same events, and comes to another such state.
#[derive(Clone, Debug)]
pub struct Turn {
    /// For each integer and Boolean that the head can reach, a name and its value at the first turn.
    pub state: Vec<(String, Term)>,
    /// The integers that the first turn chooses. Every other choice is the same at each turn.
    pub choices: Vec<Term>,
    /// What holds of every state.
    pub ranges: Term,
    /// What the path rests on.
    pub condition: Term,
    /// The state after the turn.
    pub next: Vec<Term>,
    /// The functions that start, of which the last is the head.
    pub starts: Vec<Start>,
    /// The trace of the run, if it goes round for ever. Its cycle is empty if the turn is silent.
    pub trace: Trace,
    /// The `emits` and `satisfies` clauses that the run breaks if it goes round for ever, each with
    /// the trace of the call that breaks it.
    pub broken: Vec<(CheckId, Trace)>,
}

/// A run that never ends, in OCaml's syntax.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Divergence {
    /// The check that fails, and the run up to the cycle.
    pub stem: Failure,
    /// The function that starts each turn.
    pub head: Name,
    /// The call that closes the cycle.
    pub call: Span,
    /// The states from which it goes on for ever.
    pub recurrent: String,
    /// The variables that the cycle rests on and changes, with their values after a turn.
    pub updates: Vec<(String, String)>,
    /// The choices of each turn.
    pub choices: Vec<Choice>,
    /// The trace, in the syntax of contracts, unless there are no events to speak of.
    pub trace: Option<String>,
    /// Whether the cycle emits no event.
    pub is_silent: bool,
}

/// Why a [`Circuit`] gives no [`Turn`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoTurn {
    /// It ends, fails or stops first.
    #[error("the run does not reach the cycle")]
    NoStem,
    /// The head returns, or what starts last is another function.
    #[error("the run does not come back to the head of the cycle")]
    NoCycle,
    /// The turn looks at something that it changes and that is not an integer or a Boolean.
    #[error("the state at the end of the cycle is not like that at its start")]
    Unlike,
}

/// Gives a circuit's answers, and from the head on follows the run with terms.
pub(super) struct Symbols<'a> {
    circuit: &'a Circuit,
    integers: Integers,
    answered: usize,
    started: usize,
    head: Option<Start>,
    starts: Vec<Start>,
    /// The number of variables of the state, while terms are made.
    variables: Option<u32>,
    terms: Vec<Term>,
    choices: Vec<Term>,
    conditions: Vec<Term>,
    /// Whether the path rests on something that has no term.
    is_lost: bool,
}

impl Symbols<'_> {
    pub(super) fn symbol(&mut self, term: Term) -> u32 {
        if term.size() > LARGEST_TERM {
            return UNKNOWN;
        }
        self.terms.push(term);
        self.terms.len() as u32 - 1
    }

    pub(super) fn term(&self, symbol: u32) -> &Term {
        &self.terms[symbol as usize]
    }

    /// The operand as an integer, unless it has no term.
    fn integer(&self, operand: &Operand<u32>) -> Option<Term> {
        let term = match operand.symbol {
            Some(UNKNOWN) => return None,
            Some(symbol) => self.term(symbol),
            None => return Some(Term::int(operand.value.clone())),
        };
        Some(term.to_number())
    }

    fn pin(&mut self, operand: &Operand<u32>) {
        let value = Term::int(operand.value.clone());
        match (self.integer(operand), operand.symbol.and_then(|it| self.terms.get(it as usize))) {
            (_, Some(formula)) if *formula.sort() == Sort::Bool => {
                self.conditions.push(formula.equals(&operand.value.is_one().into()));
            }
            (Some(term), _) => self.conditions.push(term.equals(&value)),
            (None, _) => self.is_lost = true,
        }
    }

    fn in_range(&self, term: &Term) -> Term {
        let wraps = self.integers == Integers::Wrapping && *term.sort() == Sort::Int;
        let bounds = || [Term::int(Integers::MIN).le(term), term.le(&Term::int(Integers::MAX))];
        Term::and(wraps.then(bounds).into_iter().flatten())
    }
}

impl Domain for Symbols<'_> {
    type Symbol = u32;

    fn answer(&mut self, question: &Question) -> Option<Operand<u32>> {
        let value = self.circuit.answers.get(self.answered).cloned().unwrap_or_default();
        self.answered += 1;
        // A run that turns aside is not one of the program's, and what can be shared keeps changing.
        let must_be_zero = *question.source == Source::Chooser(Chooser::Aside)
            || self.head.is_some() && matches!(question.expected, Expected::Alias(_));
        if must_be_zero && !value.is_zero() {
            return None;
        }
        let is_integer = matches!(question.expected, Expected::Int | Expected::Below(_));
        let symbol = self.variables.filter(|_| is_integer).map(|first| {
            let variable = Term::var(first + self.choices.len() as u32, Sort::Int);
            self.choices.push(Term::int(value.clone()));
            self.conditions.push(self.in_range(&variable));
            self.symbol(variable)
        });
        Some(Operand { value, symbol })
    }

    fn derive(&mut self, primitive: Primitive, operands: &[Operand<u32>]) -> Option<u32> {
        let terms: Option<Vec<_>> = operands.iter().map(|it| self.integer(it)).collect();
        let term = match (primitive, terms.as_deref()) {
            (Primitive::Opaque(Opaque::StringOfInt), Some(_)) => return Some(UNKNOWN),
            (Primitive::Opaque(_), _) => None,
            (_, None) => return Some(UNKNOWN),
            (Primitive::Not, Some([_])) => operands[0].symbol.map(|it| self.term(it).not()),
            (_, Some([a, b])) => self.integers.operation(primitive, a, b),
            _ => None,
        };
        if term.is_none() {
            operands.iter().for_each(|operand| self.pin(operand));
        }
        term.map(|term| self.symbol(term))
    }

    fn decide(&mut self, symbol: u32, value: i64, _site: u32) {
        self.pin(&Operand { value: value.into(), symbol: Some(symbol) });
    }

    fn stops_at(&mut self, start: Start) -> bool {
        self.started += 1;
        let Some(head) = self.head else {
            self.head = (self.started > self.circuit.stem).then_some(start);
            return self.head.is_some();
        };
        self.starts.push(start);
        !start.is_within(&head) || self.starts.len() >= self.circuit.period
    }
}

impl Circuit {
    /// Follows one turn.
    pub fn turn(&self, code: &Code) -> Result<Turn, NoTurn> {
        let mut wildcards = FxHashSet::<Place>::default();
        for _ in 0..MOST_ATTEMPTS {
            let (mut machine, head) = self.stem(code, None)?;
            let function = FunctionId::from_raw(head.function);
            let pattern = machine.generalise(function, &wildcards);
            machine.domain.variables = Some(pattern.variables.len() as u32);
            let events = machine.go_round(head)?;
            let found = machine.compare(function, &pattern).ok_or(NoTurn::Unlike)?;
            if found.differences.is_empty() {
                return machine.conclude(pattern, found, &events);
            }
            wildcards.extend(found.differences);
        }
        Err(NoTurn::Unlike)
    }

    /// A machine that stands at the head of the cycle.
    fn stem<'a>(
        &'a self,
        code: &'a Code,
        tracer: Option<Tracer>,
    ) -> Result<(Machine<'a, Symbols<'a>>, Start), NoTurn> {
        if self.entry.is_some_and(|entry| entry >= code.entries.len()) {
            return Err(NoTurn::NoStem);
        }
        let symbols = Symbols {
            circuit: self,
            integers: code.program.integers,
            answered: 0,
            started: 0,
            head: None,
            starts: Vec::new(),
            variables: None,
            terms: Vec::new(),
            choices: Vec::new(),
            conditions: Vec::new(),
            is_lost: false,
        };
        let mut machine = Machine::new(code, symbols);
        machine.tracer = tracer;
        let outcome = machine.run(self.entry, self.limits);
        let head = machine.domain.head.filter(|_| outcome == Outcome::Stopped(Stop::Steps));
        Ok((machine, head.ok_or(NoTurn::NoStem)?))
    }
}

impl Machine<'_, Symbols<'_>> {
    /// Runs to the next start of the head, and gives the events of the turn. As in OCaml itself, the
    /// specifications of the calls on the way are not looked at.
    fn go_round(&mut self, head: Start) -> Result<Vec<Name>, NoTurn> {
        let before = self.events().len();
        self.monitor.is_passive = true;
        while self.charge(1).is_ok() && (self.pass_on_wildcard() || self.step() == Ok(None)) {}
        let Symbols { starts, circuit, is_lost, .. } = &self.domain;
        let last = starts.last().filter(|_| starts.len() == circuit.period);
        match last.filter(|last| last.function == head.function && last.is_within(&head)) {
            Some(_) if *is_lost => Err(NoTurn::Unlike),
            Some(_) => Ok(self.events()[before..].to_vec()),
            None => Err(NoTurn::NoCycle),
        }
    }

    /// The trace from the event at `start` on, if the last events are those of a `cycle`.
    fn trace_from(&self, start: usize, cycle: &[Name]) -> Trace {
        let mut stem = &self.events()[start..];
        while let Some(shorter) = stem.strip_suffix(cycle).filter(|_| !cycle.is_empty()) {
            stem = shorter;
        }
        Trace { stem: stem.iter().cloned().collect(), cycle: cycle.iter().cloned().collect() }
    }

    /// The clauses that the calls around the cycle break by never returning. A run that falls silent
    /// is in no effect, and has a finite trace for a formula.
    fn broken_clauses(&self, cycle: &[Name]) -> Vec<(CheckId, Trace)> {
        let calls = self.open_calls().collect_vec();
        let mut broken = Vec::new();
        for call in calls
            .iter()
            .take(CALLS_AT_EACH_END)
            .chain(calls.iter().skip(CALLS_AT_EACH_END).tail(CALLS_AT_EACH_END))
        {
            let specification = &self.code.program.specifications[call.specification];
            let (trace, stem) = (self.trace_from(call.start, cycle), &self.events()[call.start..]);
            let effects = call.emits.iter().zip(&specification.emits);
            let effects = effects
                .filter(|(effect, _)| cycle.is_empty() || effect.contains(&trace) == Some(false));
            let formulas =
                specification.satisfies.iter().filter(|it| !it.0.holds_of_lasso(stem, cycle));
            let checks = effects.map(|(_, clause)| clause.1).chain(formulas.map(|clause| clause.1));
            broken.extend(checks.map(|check| (check, trace.clone())));
        }
        broken
    }

    fn conclude(self, pattern: Pattern, found: Match, cycle: &[Name]) -> Result<Turn, NoTurn> {
        let (broken, trace) =
            (self.broken_clauses(cycle), self.trace_from(self.monitor.trace.history, cycle));
        let mut symbols = self.domain;
        let mut next: Vec<Option<Term>> = vec![None; pattern.variables.len()];
        for (variable, value) in found.values {
            let first = next[variable as usize].get_or_insert_with(|| value.clone());
            symbols.conditions.push(first.equals(&value));
        }
        let variables =
            pattern.variables.iter().zip(0..).map(|(it, id)| Term::var(id, it.1.sort().clone()));
        Ok(Turn {
            ranges: Term::and(variables.map(|variable| symbols.in_range(&variable))),
            state: pattern.variables,
            choices: symbols.choices,
            condition: Term::and(symbols.conditions.into_iter().unique()),
            next: next.into_iter().collect::<Option<_>>().ok_or(NoTurn::Unlike)?,
            starts: symbols.starts,
            trace,
            broken,
        })
    }
}

impl Turn {
    /// The condition and the next state, as terms over the state alone, when these are the choices.
    pub fn resolved(&self, choices: &[Term]) -> (Term, Vec<Term>) {
        let chosen = |term: &Term| {
            term.substitute(&|var| {
                choices.get((var.id as usize).checked_sub(self.state.len())?).cloned()
            })
        };
        (chosen(&self.condition), self.next.iter().map(chosen).collect())
    }
}

impl Lasso {
    /// Puts the run into words, as a failure of `check`. `turn` is that of its circuit.
    pub fn describe(&self, code: &Code, turn: &Turn, check: CheckId) -> Result<Divergence, NoTurn> {
        let shared = self.circuit.stem(code, None)?.0.inputs.shared;
        let (mut machine, head) =
            self.circuit.stem(code, Some(Tracer::new(Audience::People, &shared)))?;
        let stem = machine.failure(check);
        machine.tracer = Some(Tracer::new(Audience::People, &[]));
        machine.go_round(head)?;
        let mut choices = machine.tracer.take().expect("it was set above").choices;

        let names: Vec<_> = turn.state.iter().map(|variable| variable.0.clone()).collect();
        let show = |term: &Term| as_code(term, &names);
        let mut rules = turn.choices.iter().zip(&self.choices).peekable();
        for choice in &mut choices {
            if let Some((_, rule)) = rules.next_if(|(first, _)| show(first) == choice.value) {
                choice.value = show(rule);
            }
        }
        let next = turn.resolved(&self.choices).1;
        let changed = self
            .recurrent
            .vars()
            .into_iter()
            .filter(|var| next[var.id as usize].as_var() != Some(var));
        let update = |id: usize| (names[id].clone(), show(&next[id]));
        let broken = turn.broken.iter().find(|broken| broken.0 == check).map(|it| it.1.clone());
        let whole = Some(turn.trace.clone()).filter(|trace| *trace != Trace::default());
        let call = turn.starts.iter().rev().find_map(|start| start.call);
        Ok(Divergence {
            stem,
            head: (head.name.filter(|var| code.program.is_named(*var)))
                .map_or("fun".into(), |var| code.program[var].name.clone()),
            call: call.map_or(code.program.checks[check].span, |call| code.program[call].span),
            recurrent: show(&self.recurrent),
            updates: changed.map(|var| update(var.id as usize)).collect(),
            choices,
            trace: broken.or(whole).map(|trace| trace.to_string()),
            is_silent: turn.trace.cycle.is_empty(),
        })
    }
}
