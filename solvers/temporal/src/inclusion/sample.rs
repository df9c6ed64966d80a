//! Valuations and traces to try.

use fastrand::Rng;
use hornpipe_check::effect::Guards;
use hornpipe_logic::effect::{Events, Form, Piece, Sequent, Substitution, Trace, Word, lookup};
use hornpipe_logic::{Int, Name, Sort, Term, Var};
use itertools::Itertools;

/// The constant for `var` that `number` stands for.
pub(super) fn constant(var: &Var, number: impl Into<Int>) -> Term {
    let number = number.into();
    if var.sort == Sort::Bool { (number % 2 != 0).into() } else { Term::int(number) }
}

/// Whether `formula` is sure to hold at `values`.
pub(super) fn holds_at(formula: &Term, values: &[(Var, Term)], guards: &Guards) -> bool {
    guards.implies(&true.into(), &formula.substitute(&lookup(values)))
}

/// The integers that are written in `sequent`, without their signs.
pub(super) fn constants(sequent: &Sequent) -> Vec<Int> {
    let threads =
        sequent.right.iter().flat_map(|it| it.events.terms().into_iter().chain([it.guard.clone()]));
    let mut found = Vec::new();
    for term in threads.chain(sequent.left.terms()).chain([sequent.guard.clone()]) {
        term.visit(&mut |part| found.extend(part.as_int().map(|it| it * it.signum())));
    }
    found.into_iter().sorted().dedup().collect()
}

/// Up to `count` valuations that meet the guard of `sequent`: the smallest ones, then some at random,
/// which are small or near its constants. Z3 is asked only if none is found without it.
pub(super) fn valuations(sequent: &Sequent, count: usize, guards: &Guards) -> Vec<Substitution> {
    let (vars, guard) = (sequent.vars(), guards.without_quantifiers(&sequent.guard));
    let constants = constants(sequent);
    let around = |centre: &Substitution| {
        let place = |offsets: Vec<Int>| -> Substitution {
            let values = centre.iter().zip(offsets).map(|((var, value), offset)| {
                (
                    var.clone(),
                    constant(
                        var,
                        offset
                            + value.as_int().unwrap_or(&value.as_bool().unwrap_or_default().into()),
                    ),
                )
            });
            values.collect()
        };
        let fits = |values: &Substitution| holds_at(&guard, values, guards);
        let small = smallest_first(vars.len()).take(8 * count).map(place).filter(fits);
        let mut rng = Rng::with_seed(0);
        let mut offset = || match rng.choice(&constants).filter(|_| rng.u8(..4) == 0) {
            Some(constant) => (constant + rng.i32(-1..=2)) * if rng.u8(..8) == 0 { -1 } else { 1 },
            None => Int::from(rng.i32(-2..9)),
        };
        let tries = if vars.is_empty() { 0 } else { 4 * count };
        let random =
            (0..tries).map(|_| vars.iter().map(|_| offset()).collect()).map(place).filter(fits);
        small.take(count.div_ceil(3) * 2).chain(random).unique().take(count).collect_vec()
    };
    let found = around(&vars.iter().map(|var| (var.clone(), constant(var, 0))).collect());
    if !found.is_empty() {
        return found;
    }
    guards.model(&guard, &vars).map(|model| around(&model)).unwrap_or_default()
}

/// The tuples of small numbers, with the zeros first.
fn smallest_first(length: usize) -> impl Iterator<Item = Vec<Int>> {
    const NUMBERS: [i32; 12] = [0, 1, 2, -1, 3, 4, 5, -2, 6, 7, 8, 9];
    (1..=NUMBERS.len()).flat_map(move |size| {
        let tuples = (0..length).map(move |_| &NUMBERS[..size]).multi_cartesian_product();
        let new = tuples.filter(move |tuple| size == 1 || tuple.contains(&&NUMBERS[size - 1]));
        new.map(|tuple| tuple.into_iter().copied().map_into().collect())
    })
}

/// Makes up traces of sequences that have no variables. It fails on intersections and complements.
pub(super) struct Traces<'a> {
    unnamed: &'a Name,
    /// Without it, every choice goes the short way.
    rng: Option<Rng>,
    /// How many more optional rounds may be taken.
    rounds: usize,
}

impl<'a> Traces<'a> {
    pub(super) fn shortest(unnamed: &'a Name) -> Self {
        Self { unnamed, rng: None, rounds: 0 }
    }

    pub(super) fn random(unnamed: &'a Name, seed: u64) -> Self {
        Self { unnamed, rng: Some(Rng::with_seed(seed)), rounds: 200 }
    }

    pub(super) fn of(&mut self, events: &Events) -> Option<Trace> {
        self.make(events, false)
    }

    fn make(&mut self, events: &Events, needs_event: bool) -> Option<Trace> {
        let one = |name: &Name| Some(Word(vec![Piece::Event(name.clone())]).into());
        match events.form() {
            Form::Bot | Form::When(_) | Form::Both(..) | Form::Not(_) => None,
            Form::Emp => (!needs_event).then(Trace::default),
            Form::Event(name) => one(name),
            Form::Any => one(self.unnamed),
            Form::Then(..) => {
                let needs_event = needs_event && events.nullable().as_bool() == Some(true);
                self.chain(events.factors(), needs_event)
            }
            Form::Union(all) => {
                let first = self.rng.as_mut().map_or(0, |rng| rng.usize(..all.len()));
                let mut order = all.iter().cycle().skip(first).take(all.len());
                order.find_map(|part| self.make(part, needs_event))
            }
            Form::Star(body) => {
                let extra = self.rng.as_mut().map_or(0, |rng| rng.usize(..3)).min(self.rounds);
                self.rounds -= extra;
                let found = self
                    .chain(std::iter::repeat_n(body, extra.max(needs_event.into())), needs_event);
                found.or_else(|| (!needs_event).then(Trace::default))
            }
            Form::Power(body, count) => {
                let round = self.make(body, needs_event)?;
                let all = Word(vec![Piece::Repeat(round.stem.clone(), count.as_int()?.clone())]);
                Some(if round.cycle.is_empty() { all.into() } else { round })
            }
            Form::Omega(body) => {
                let round = self.make(body, true)?;
                Some(if round.cycle.is_empty() {
                    Trace { stem: Word::default(), cycle: round.stem }
                } else {
                    round
                })
            }
        }
    }

    fn chain<'e>(
        &mut self,
        parts: impl Iterator<Item = &'e Events>,
        needs_event: bool,
    ) -> Option<Trace> {
        let mut whole = Trace::default();
        for part in parts {
            let eager = (needs_event && whole.stem.is_empty()).then(|| self.make(part, true));
            let Trace { stem, cycle } = eager.flatten().or_else(|| self.make(part, false))?;
            whole.stem.0.extend(stem.0);
            if !cycle.is_empty() {
                return Some(Trace { cycle, ..whole });
            }
        }
        (!needs_event || !whole.stem.is_empty()).then_some(whole)
    }
}
