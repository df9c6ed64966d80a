//! Works out the effect of a procedure from those of its parts, by eliminating one cut at a time.
//!
//! What comes of it is a conjecture, for the product to prove.

use std::time::Instant;

use hornpipe_check::temporal::{Behaviour, Outline};
use hornpipe_logic::blocks::{End, Site, Step};
use hornpipe_logic::effect::{Case, Effect, Events, Form};
use hornpipe_logic::pointer::{Exit, ProcedureId};
use hornpipe_logic::{Binder, PredicateId, Term, reached};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::control::Copies;
use super::recursion::Recursion;
use super::rule::{Fate, Rule};
use super::simplify::{Simplifier, generalise};
use super::tidy::tidy;

/// A cut with more rules than this is described by its events alone.
const MOST_RULES: usize = 192;
/// An unfolded state machine that is longer than this is not worth reading.
const LONGEST: u32 = 400;

/// What `procedure` may do, from the boldest conjecture to the safest.
pub(super) fn conjectures(
    outline: &Outline,
    procedure: ProcedureId,
    deadline: Instant,
) -> Vec<Behaviour> {
    let mut forward = Forward::new(outline, false, deadline);
    let plain = forward.close(procedure);
    let blur = |rule: &Rule| {
        let events = generalise(&rule.events, &|_| false);
        Rule { guard: true.into(), events, ..rule.clone() }
    };
    let blurred = plain.iter().map(blur).collect();
    // A choice within a repetition may be no choice at all, but follow from some flag.
    let by_states = (plain.iter().any(|rule| repeats_a_choice(&rule.events)))
        .then(|| Forward::new(outline, true, deadline).close(procedure))
        .filter(|rules| rules.iter().map(|rule| rule.events.size()).sum::<u32>() <= LONGEST);
    let doubts: [fn(&Fate) -> bool; 3] = [|_| false, |fate| *fate == Fate::Forever, |_| true];
    let candidates = by_states.into_iter().chain([plain, blurred]).cartesian_product(doubts);
    let rules = candidates.map(|(mut rules, is_allowed)| {
        rules.retain(|rule| !rule.is_doubtful || is_allowed(&rule.fate));
        rules
    });
    rules.unique().map(|rules| forward.behaviour(procedure, &rules)).unique().collect()
}

fn repeats_a_choice(events: &Events) -> bool {
    let mut found = false;
    events.visit(&mut |part| {
        if let Form::Star(body) | Form::Omega(body) | Form::Power(body, _) = part.form() {
            body.visit(&mut |inner| found |= matches!(inner.form(), Form::Union(_)));
        }
    });
    found
}

struct Forward<'a> {
    outline: &'a Outline,
    deadline: Instant,
    simplifier: Simplifier,
    copies: Copies<'a>,
    /// The rules of each cut that has been eliminated. They lead only to cuts that were open then.
    solved: FxHashMap<PredicateId, Vec<Rule>>,
    /// The cuts that are being eliminated.
    open: FxHashSet<PredicateId>,
}

impl<'a> Forward<'a> {
    fn new(outline: &'a Outline, by_states: bool, deadline: Instant) -> Self {
        let (solved, open) = Default::default();
        let copies = Copies::new(&outline.blocks, by_states);
        Self { outline, deadline, simplifier: Simplifier::new(deadline), copies, solved, open }
    }

    /// Rules for the calls of `procedure` that lead to no cut.
    fn close(&mut self, procedure: ProcedureId) -> Vec<Rule> {
        let entry = self.outline.blocks.at(procedure, Site::Entry);
        entry.map(|entry| self.eliminate(entry)).unwrap_or_default()
    }

    fn behaviour(&mut self, procedure: ProcedureId, rules: &[Rule]) -> Behaviour {
        let mut effect = |test: fn(&Fate) -> bool| {
            self.effect(procedure, rules.iter().filter(|rule| test(&rule.fate)))
        };
        Behaviour {
            returns: effect(|fate| matches!(fate, Fate::Leave(Exit::RETURN, _))),
            raises: effect(|fate| matches!(fate, Fate::Leave(exit, _) if *exit != Exit::RETURN)),
            exits: effect(|fate| *fate == Fate::Stop),
            forever: effect(|fate| *fate == Fate::Forever),
            falls_silent: effect(|fate| *fate == Fate::Silence),
            excuses_failures: false,
        }
    }

    /// The events of `rules`, over the parameters alone and without what may be assumed of them.
    fn effect<'r>(
        &mut self,
        procedure: ProcedureId,
        rules: impl Iterator<Item = &'r Rule>,
    ) -> Effect {
        let (arity, assumed) =
            (self.outline.parameters(procedure).len(), self.outline.assumption(procedure));
        let plain = |rule: &Rule| {
            let events = generalise(&rule.events, &|var| (var.id as usize) < arity);
            Rule::new(Term::and([rule.guard.clone(), assumed.clone()]), events, Fate::Forever)
        };
        let mut rules = self.simplifier.rules(rules.map(plain).collect(), arity);
        for context in [&true.into(), assumed] {
            rules.iter_mut().for_each(|it| it.guard = self.simplifier.guard(&it.guard, context));
            rules = self.simplifier.rules(rules, arity);
        }
        let effect = rules.into_iter().map(|rule| Case::new(rule.guard, rule.events)).collect();
        let mut effect = tidy(&effect, self.deadline);
        for Case { guard, events, .. } in &mut effect.cases {
            let known = Term::and([guard.clone(), assumed.clone()]);
            *events = events.map_terms(&mut |term| self.simplifier.exponent(term, &known));
        }
        effect
    }

    /// Rules for `cut` that lead only to other cuts which are open. So inner loops and callees are
    /// solved before what contains them.
    fn eliminate(&mut self, cut: PredicateId) -> Vec<Rule> {
        if let Some(rules) = self.solved.get(&cut) {
            return rules.clone();
        }
        self.open.insert(cut);
        let (mut rules, state) = (self.unfold(cut), self.copies.state(cut));
        if rules.iter().flat_map(Rule::cuts).contains(&cut) {
            rules = match Recursion::of(cut, &state, &rules) {
                Some(recursion) => recursion.solve(&mut self.simplifier),
                None => self.roughly(cut),
            };
            rules = self.simplifier.rules(rules, state.len());
            rules
                .iter_mut()
                .for_each(|it| it.guard = self.simplifier.guard(&it.guard, &true.into()));
        }
        self.open.remove(&cut);
        self.solved.insert(cut, rules.clone());
        rules
    }

    /// The rules of `cut`, with each cut that is not open replaced by its own rules.
    fn unfold(&mut self, cut: PredicateId) -> Vec<Rule> {
        let (mut rules, width) = (self.copies.rules(cut), self.copies.state(cut).len());
        loop {
            if Instant::now() > self.deadline {
                return self.roughly(cut);
            }
            let (mut unfolded, mut is_done) = (Vec::new(), true);
            for mut rule in self.simplifier.rules(rules, width) {
                self.copies.direct(&mut rule);
                let Some((at, next)) = rule.cuts().find_position(|it| !self.open.contains(it))
                else {
                    unfolded.push(rule);
                    continue;
                };
                is_done = false;
                unfolded.extend(
                    self.eliminate(next).iter().filter_map(|it| rule.unfold(at, it, width)),
                );
            }
            match unfolded.len() {
                count if count > MOST_RULES => return self.roughly(cut),
                _ if is_done => return unfolded,
                _ => rules = unfolded,
            }
        }
    }

    /// Rules that say only which events can follow `cut`.
    fn roughly(&self, cut: PredicateId) -> Vec<Rule> {
        let (blocks, cut) = (&self.outline.blocks, self.copies.original(cut));
        let reached =
            reached([cut], |it| self.copies.rules(it).iter().flat_map(Rule::cuts).collect_vec());
        let paths =
            blocks.paths.iter().filter(|it| it.from.is_some_and(|at| reached.contains(&at)));
        let stops = paths.clone().any(|path| path.end == End::Stop);
        let events =
            Events::union(paths.flat_map(|path| &path.steps).filter_map(|step| match step {
                Step::Emit(_, name) => Some(name.clone().map_or(Events::any(), Events::event)),
                _ => None,
            }));
        let endless = [(events.omega(), Fate::Forever), (events.star(), Fate::Silence)];
        let endless = endless.map(|(events, fate)| Rule {
            is_doubtful: true,
            ..Rule::new(true.into(), events, fate)
        });
        let procedure = blocks.cuts[cut].procedure;
        let (arity, width) =
            (self.outline.parameters(procedure).len(), self.copies.state(cut).len());
        let leaving = blocks.cuts.iter().filter(|it| it.procedure == procedure).filter_map(|it| {
            let Site::Exit(exit) = it.site else { return None };
            let results = Binder::vars(&it.predicate.parameters[arity..], width as u32);
            Some(Rule::new(true.into(), events.star(), Fate::Leave(exit, results)))
        });
        let stopping = stops.then(|| Rule::new(true.into(), events.star(), Fate::Stop));
        leaving.chain(endless).chain(stopping).collect()
    }
}
