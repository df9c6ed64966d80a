//! Works out the effect of a procedure from those of its parts, by eliminating one cut at a time.
//!
//! What comes of it is a conjecture, for the product to prove.

use std::collections::BTreeSet;
use std::time::Instant;

use hornpipe_check::temporal::{Behaviour, Outline};
use hornpipe_logic::blocks::{Site, Step};
use hornpipe_logic::effect::{Case, Effect, Events};
use hornpipe_logic::pointer::{Exit, ProcedureId};
use hornpipe_logic::{Binder, PredicateId, Term};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::recursion::Recursion;
use super::rule::{Fate, Rule};
use super::simplify::{Simplifier, generalise};

/// A cut with more rules than this is described by its events alone.
const MOST_RULES: usize = 96;

pub(super) struct Forward<'a> {
    outline: &'a Outline,
    simplifier: Simplifier,
    /// The rules of each cut that has been eliminated. They lead only to cuts that were open then.
    solved: FxHashMap<PredicateId, Vec<Rule>>,
    started: FxHashSet<PredicateId>,
}

impl<'a> Forward<'a> {
    pub(super) fn new(outline: &'a Outline, deadline: Instant) -> Self {
        let (solved, started) = Default::default();
        Self { outline, simplifier: Simplifier::new(deadline), solved, started }
    }

    /// What `procedure` may do, from the boldest conjecture to the safest.
    pub(super) fn conjectures(&mut self, procedure: ProcedureId) -> Vec<Behaviour> {
        let Some(entry) = self.outline.blocks.at(procedure, Site::Entry) else { return Vec::new() };
        self.eliminate(entry);
        let exact = self.unfold(entry, self.solved[&entry].clone());
        let blur = |rule: &Rule| {
            let events = generalise(&rule.events, &|_| false);
            Rule { guard: true.into(), events, ..rule.clone() }
        };
        let blurred = exact.iter().map(blur).collect_vec();
        let doubts: [fn(&Fate) -> bool; 3] = [|_| false, |fate| *fate == Fate::Forever, |_| true];
        let candidates = [exact, blurred].into_iter().cartesian_product(doubts);
        let behaviours = candidates.map(|(mut rules, is_allowed)| {
            rules.retain(|rule| !rule.is_doubtful || is_allowed(&rule.fate));
            self.behaviour(procedure, &rules)
        });
        behaviours.unique().collect()
    }

    fn behaviour(&mut self, procedure: ProcedureId, rules: &[Rule]) -> Behaviour {
        let mut effect = |test: fn(&Fate) -> bool| {
            self.effect(procedure, rules.iter().filter(|rule| test(&rule.fate)))
        };
        Behaviour {
            returns: effect(|fate| matches!(fate, Fate::Leave(Exit::RETURN, _))),
            raises: effect(|fate| matches!(fate, Fate::Leave(exit, _) if *exit != Exit::RETURN)),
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
        rules.into_iter().map(|rule| Case::new(rule.guard, rule.events)).collect()
    }

    fn state(&self, cut: PredicateId) -> Vec<Term> {
        Binder::vars(&self.outline.blocks.cuts[cut].predicate.parameters, 0)
    }

    fn rules_of(&self, cut: PredicateId) -> Vec<Rule> {
        let blocks = &self.outline.blocks;
        let paths = blocks.paths.iter().filter(|path| path.from == Some(cut));
        paths.flat_map(|path| Rule::of(path, blocks)).collect()
    }

    /// Eliminates the cuts that `cut` leads to, and then itself: inner loops and callees go first.
    fn eliminate(&mut self, cut: PredicateId) {
        if !self.started.insert(cut) {
            return;
        }
        let (rules, state) = (self.rules_of(cut), self.state(cut));
        rules.iter().flat_map(Rule::cuts).for_each(|next| self.eliminate(next));
        let mut rules = self.unfold(cut, rules);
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
        self.solved.insert(cut, rules);
    }

    /// Replaces each cut that has been eliminated, in these rules of `cut`, by its own rules.
    fn unfold(&mut self, cut: PredicateId, mut rules: Vec<Rule>) -> Vec<Rule> {
        let width = self.state(cut).len();
        loop {
            rules = self.simplifier.rules(rules, width);
            if rules.len() > MOST_RULES {
                return self.roughly(cut);
            }
            let first_solved = |rule: &Rule| {
                rule.cuts().enumerate().find_map(|(at, next)| Some((at, self.solved.get(&next)?)))
            };
            if rules.iter().all(|rule| first_solved(rule).is_none()) {
                return rules;
            }
            let unfolded = rules.iter().flat_map(|rule| match first_solved(rule) {
                Some((at, inner)) => {
                    inner.iter().filter_map(|it| rule.unfold(at, it, width)).collect()
                }
                None => vec![rule.clone()],
            });
            rules = unfolded.collect();
        }
    }

    /// Rules that say only which events can follow `cut`.
    fn roughly(&self, cut: PredicateId) -> Vec<Rule> {
        let blocks = &self.outline.blocks;
        let (mut reached, mut pending) = (BTreeSet::new(), vec![cut]);
        while let Some(next) = pending.pop() {
            if reached.insert(next) {
                pending.extend(self.rules_of(next).iter().flat_map(Rule::cuts));
            }
        }
        let paths =
            blocks.paths.iter().filter(|it| it.from.is_some_and(|at| reached.contains(&at)));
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
        let (arity, width) = (self.outline.parameters(procedure).len(), self.state(cut).len());
        let leaving = blocks.cuts.iter().filter(|it| it.procedure == procedure).filter_map(|it| {
            let Site::Exit(exit) = it.site else { return None };
            let results = Binder::vars(&it.predicate.parameters[arity..], width as u32);
            Some(Rule::new(true.into(), events.star(), Fate::Leave(exit, results)))
        });
        leaving.chain(endless).collect()
    }
}
