//! Traces, and whether an effect has them.

use std::fmt;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::{Case, Effect, Events, Form};
use crate::cyclic_parts;
use crate::{Int, Name, Term};

/// A finite trace, in which a repetition need not be written out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Word(pub Vec<Piece>);

/// A part of a [`Word`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Piece {
    /// One event.
    Event(Name),
    /// So many copies of a word.
    Repeat(Word, Int),
}

/// A finite trace, or a lasso.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trace {
    /// What happens first.
    pub stem: Word,
    /// What then repeats for ever. It is empty in a finite trace.
    pub cycle: Word,
}

impl Word {
    /// Whether it has no event.
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|piece| match piece {
            Piece::Event(_) => false,
            Piece::Repeat(word, count) => *count <= Int::ZERO || word.is_empty(),
        })
    }

    /// The sequence that has just this trace.
    pub fn events(&self) -> Events {
        Events::sequence(self.0.iter().map(|piece| match piece {
            Piece::Event(name) => Events::event(name.clone()),
            Piece::Repeat(word, count) => word.events().power(&Term::int(count.clone())),
        }))
    }
}

/// Folds each run of more than three equal events.
impl<N: Into<Name>> FromIterator<N> for Word {
    fn from_iter<I: IntoIterator<Item = N>>(events: I) -> Self {
        let runs = events.into_iter().map(|name| Piece::Event(name.into())).dedup_with_count();
        let pieces = runs.flat_map(|(count, event)| match count {
            ..=3 => vec![event; count],
            _ => vec![Piece::Repeat(Word(vec![event]), count.into())],
        });
        Word(pieces.collect())
    }
}

impl From<Word> for Trace {
    fn from(stem: Word) -> Self {
        Trace { stem, cycle: Word::default() }
    }
}

impl Trace {
    /// The sequence that has just this trace.
    pub fn events(&self) -> Events {
        let stem = self.stem.events();
        if self.cycle.is_empty() { stem } else { stem.then(&self.cycle.events().omega()) }
    }
}

/// In the syntax of contracts.
impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.events())
    }
}

impl Effect {
    /// Whether it has `trace`. There is no answer if that depends on a variable, free or bound, so
    /// [`substitute`](Self::substitute) a valuation first.
    pub fn contains(&self, trace: &Trace) -> Option<bool> {
        let is_closed = |case: &Case| case.events.fresh_id() == 0;
        let truth = self.may_contain(trace).as_bool()?;
        (!truth || trace.cycle.is_empty() || self.cases.iter().all(is_closed)).then_some(truth)
    }

    /// A formula that holds wherever it has `trace`. It holds only there too, unless the trace is
    /// infinite and an exponent has a variable.
    pub fn may_contain(&self, trace: &Trace) -> Term {
        // A hasty reading finds fewer ways through a huge power, but quickly, and one is enough.
        let hasty = Reader { is_hasty: true }.membership(self, trace);
        match hasty.as_bool() {
            Some(true) => hasty,
            _ => Reader { is_hasty: false }.membership(self, trace),
        }
    }

    /// The traces that may follow `word`.
    pub(super) fn after_word(&self, word: &Word) -> Effect {
        Reader { is_hasty: false }.word(start(self), word).into_keys().collect()
    }

    /// Whether some trace of it may start with `word`; `false` is certain. So is `true`, if it has
    /// no variable, intersection or complement.
    pub fn may_start_with(&self, word: &Word) -> bool {
        self.after_word(word).cases.iter().any(|case| case.events.may_have() != [false; 2])
    }
}

impl Events {
    /// Whether it may have a finite trace that is not empty, and an infinite one.
    fn may_have_events(&self) -> [bool; 2] {
        let is_finite = |events: &Events, [long, _]: [bool; 2]| {
            long || events.nullable().as_bool() != Some(false)
        };
        let inner = self.form().operands().map(Events::may_have_events).collect_vec();
        match (self.form(), inner.as_slice()) {
            (Form::Event(_) | Form::Any | Form::Not(_), _) => [true, false],
            (Form::Then(a, b), &[x, y]) => {
                let (passes, ends) = (is_finite(a, x), is_finite(b, y));
                [passes && ends && (x[0] || y[0]), x[1] || passes && y[1]]
            }
            (Form::Both(..), [x, y]) => [x[0] && y[0], x[1] && y[1]],
            (Form::Omega(_), [x]) => [false, x[0] || x[1]],
            _ => [0, 1].map(|kind| inner.iter().any(|operand| operand[kind])),
        }
    }

    /// Whether it may have a finite trace, and an infinite one.
    fn may_have(&self) -> [bool; 2] {
        let [long, infinite] = self.may_have_events();
        [long || self.nullable().as_bool() != Some(false), infinite]
    }

    /// A sequence without variables that has all the traces that this has under any valuation or,
    /// if not `is_upper`, only traces that it has under all.
    pub fn without_counters(&self, is_upper: bool) -> Events {
        match self.form() {
            _ if self.fresh_id() == 0 => self.clone(),
            Form::When(_) => Events::when(is_upper.into()),
            Form::Power(body, count) if count.fresh_id() > 0 => match is_upper {
                true => body.without_counters(true).star(),
                false => Events::bot(),
            },
            Form::Not(inner) => inner.without_counters(!is_upper).complement(),
            _ => self.map_operands(|operand| operand.without_counters(is_upper)),
        }
    }
}

/// So many rounds of a power are read one by one.
const FEW: u32 = 16;

/// What may remain of an effect, each with whether a round was started on the way to it.
type Threads = IndexMap<Case, bool, FxBuildHasher>;

fn start(effect: &Effect) -> Threads {
    effect.cases.iter().map(|case| (case.clone(), false)).collect()
}

fn add(threads: &mut Threads, case: Case, has_round: bool) {
    *threads.entry(case).or_default() |= has_round;
}

/// Takes derivatives by words, and whole powers at once where it can.
#[derive(Clone, Copy)]
struct Reader {
    /// Whether to do so even where that loses some derivatives.
    is_hasty: bool,
}

impl Reader {
    fn membership(self, effect: &Effect, trace: &Trace) -> Term {
        let mut threads = self.word(start(effect), &trace.stem);
        if trace.cycle.is_empty() {
            return Term::or(threads.keys().map(Case::nullable));
        }
        // The first turns tell much about the counters, which are then given up.
        if threads.keys().any(|case| case.events.fresh_id() > 0) {
            threads = self.word(self.word(threads, &trace.cycle), &trace.cycle);
        }
        let repeats = |case: &&Case| self.repeats(case.events.without_counters(true), &trace.cycle);
        Term::or(threads.keys().filter(repeats).map(|case| case.possibly(true.into())))
    }

    fn word(self, mut threads: Threads, word: &Word) -> Threads {
        for piece in &word.0 {
            threads = match piece {
                _ if threads.is_empty() => break,
                Piece::Repeat(word, count) => self.repeat(threads, word, count.clone()),
                Piece::Event(name) => {
                    let (letter, mut next) = (Some(name.clone()), Threads::default());
                    for (case, had_round) in &threads {
                        for (case, starts_round) in case.derivatives(&letter) {
                            add(&mut next, case, *had_round || starts_round);
                        }
                    }
                    next
                }
            };
        }
        threads
    }

    /// Reads `count` copies of `word`, and skips whole periods by Brent's method.
    fn repeat(self, mut threads: Threads, word: &Word, mut count: Int) -> Threads {
        let (mut finished, mut saved, mut age, mut patience) =
            (Threads::default(), Threads::default(), 0u64, 1u64);
        while count > Int::ZERO && !threads.is_empty() {
            if age + 1 == patience {
                threads.retain(|case, has_round| {
                    let Some((case, copies)) = self.leap(case, word, Some(&count)) else {
                        return true;
                    };
                    let after = self.repeat(
                        [(case, *has_round)].into_iter().collect(),
                        word,
                        &count - copies,
                    );
                    after.into_iter().for_each(|(case, round)| add(&mut finished, case, round));
                    false
                });
                (saved, age, patience) = (threads.clone(), 0, 2 * patience);
            }
            (threads, count, age) = (self.word(threads, word), count - 1, age + 1);
            if threads == saved {
                count %= Int::from(age);
            }
        }
        finished.into_iter().for_each(|(case, has_round)| add(&mut threads, case, has_round));
        threads
    }

    /// Takes rounds off a large power that starts `case`, if each is a few copies of `word`. Gives
    /// what remains and the number of copies that were read, which is at most `most`.
    fn leap(self, case: &Case, word: &Word, most: Option<&Int>) -> Option<(Case, Int)> {
        let (first, rest) = case.events.split_first();
        let Form::Power(body, count) = first.form() else { return None };
        let count = count.as_int().filter(|count| **count > Int::from(FEW))?;
        if body.may_be_infinite() || most.is_some_and(|most| *most <= Int::from(FEW)) {
            return None;
        }
        // A round that ends early, or goes on, leaves something other than this.
        let end = Case::from(Events::any().then(&Events::any().star()));
        let mut after = start(&body.then(&end.events).into());
        let copies = (1..=FEW).find(|_| {
            after = self.word(std::mem::take(&mut after), word);
            after.contains_key(&end) && (self.is_hasty || after.len() == 1)
        })?;
        let rounds = most.map_or(count.clone(), |most| (most / copies).min(count.clone()));
        let fewer = body.power(&Term::int(count - &rounds));
        let events = Events::sequence([fewer].into_iter().chain(rest.cloned()));
        Some((Case { events, ..case.clone() }, rounds * copies))
    }

    /// Whether `events`, which has no variables, has the trace that repeats `cycle` for ever.
    fn repeats(self, events: Events, cycle: &Word) -> bool {
        let mut states: IndexSet<Case, FxBuildHasher> = [events.into()].into_iter().collect();
        let (mut edges, mut rounds, mut next) = (Vec::new(), Vec::new(), 0);
        while let Some(state) = states.get_index(next) {
            let after = match self.leap(state, cycle, None) {
                _ if !state.events.may_be_infinite() => Threads::default(),
                Some((case, _)) => [(case, false)].into_iter().collect(),
                None => self.word([(state.clone(), false)].into_iter().collect(), cycle),
            };
            for (case, has_round) in after {
                edges.push((next, states.insert_full(case).0));
                rounds.push(has_round);
            }
            next += 1;
        }
        cyclic_parts(&edges).iter().zip(rounds).any(|(part, has_round)| has_round && part.is_some())
    }
}
