//! Symbolic heaps as a logic for the cyclic prover.

use hornpipe_check::entailment::State;
use hornpipe_cyclic::{Limits, Logic, Stop};
use hornpipe_logic::heap::{Heap, Role, Sequent, SequentProof, Step, Tactic, variable};
use hornpipe_logic::{Term, VarSet};
use itertools::Itertools;

use crate::draft::{Draft, Source, choose_open};
use crate::generalise::General;
use crate::matching::Match;
use crate::models::{Branch, Test};
use crate::prover::{Inference, Memo, Prover};

/// With this many instances on the left, folding some of them comes before induction.
const CROWD: usize = 3;

/// How far tests on small heaps are trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    /// A step that leads to a plausible, simpler goal is never taken back.
    Bold,
    /// Every step may be taken back.
    Careful,
}

struct Search<'a> {
    prover: &'a Prover<'a>,
    manner: Manner,
    forced: Memo<Sequent, Option<Inference>>,
    links: Memo<(Sequent, Sequent), Vec<Inference>>,
    expansions: Memo<Sequent, Vec<Inference>>,
}

/// A goal, with its left side ready for steps.
struct Node<'a> {
    prover: &'a Prover<'a>,
    goal: &'a Sequent,
    state: State,
}

impl Prover<'_> {
    pub(crate) fn search(
        &self,
        goal: &Sequent,
        manner: Manner,
        limits: Limits,
    ) -> Result<SequentProof, Stop> {
        let (forced, links, expansions) = Default::default();
        hornpipe_cyclic::prove(
            &mut Search { prover: self, manner, forced, links, expansions },
            goal,
            limits,
        )
    }

    /// The split on `fact`, and its cases.
    pub(crate) fn split(&self, state: &State, fact: Term) -> (Step, Vec<State>) {
        let cases =
            [&fact, &fact.not()].iter().filter_map(|it| self.calculus.assume(state, it)).collect();
        (Step::Split(fact), cases)
    }
}

impl<'a> Search<'a> {
    fn node(&self, goal: &'a Sequent) -> Option<Node<'a>> {
        Some(Node { prover: self.prover, goal, state: self.prover.calculus.start(goal)? })
    }
}

impl Logic for Search<'_> {
    type Sequent = Sequent;
    type Rule = Option<Tactic>;

    fn forced(&mut self, goal: &Sequent) -> Option<Inference> {
        self.forced.get(goal, || match self.node(goal) {
            Some(node) => node.forced().map(|inference| inference.costing(0)),
            None => Some(Inference::axiom(None)),
        })
    }

    fn is_hopeless(&mut self, goal: &Sequent) -> bool {
        !self.prover.is_plausible(goal)
    }

    fn link(&mut self, goal: &Sequent, companion: &Sequent) -> Vec<Inference> {
        let key = (goal.clone(), companion.clone());
        self.links.get(&key, || self.node(goal).map_or(Vec::new(), |node| node.links(companion)))
    }

    fn expand(&mut self, goal: &Sequent) -> Vec<Inference> {
        self.expansions
            .get(goal, || self.node(goal).map_or(Vec::new(), |node| node.expand(self.manner)))
    }

    fn is_companion(&self, _: &Sequent, rule: &Option<Tactic>) -> bool {
        matches!(rule, Some(Tactic { step: Step::Unfold(_), .. }))
    }
}

impl Node<'_> {
    fn draft(&self) -> Draft<'_> {
        Draft::new(self.prover, self.goal)
    }

    fn infer(&self, build: impl FnOnce(&mut Draft) -> Option<Tactic>) -> Option<Inference> {
        let mut draft = self.draft();
        let tactic = build(&mut draft)?;
        draft.finish(&self.state, tactic)
    }

    /// The same, if every new goal is plausible.
    fn conjecture(&self, build: impl FnOnce(&mut Draft) -> Option<Tactic>) -> Option<Inference> {
        self.infer(|draft| {
            build(draft)
                .filter(|_| draft.goals().all(|it| it != self.goal && self.prover.is_plausible(it)))
        })
    }

    fn unfolded(&self, index: usize) -> Vec<State> {
        let cases = Branch::new(self.state.clone()).unfold(self.prover, index);
        cases.into_iter().map(|case| case.state).collect()
    }

    fn split(&self, fact: Term) -> Option<Inference> {
        let (step, cases) = self.prover.split(&self.state, fact);
        self.infer(|draft| Some(draft.branch(step, &cases)))
    }

    fn forced(&self) -> Option<Inference> {
        if self.prover.calculus.is_absurd(&self.state) {
            return Some(Inference::axiom(Some(Step::Absurd.into())));
        }
        let parts = self.state.parts();
        let only_case = |index: usize| {
            let cases = self.unfolded(index);
            let is_alias = !self.prover.knowledge.recursive[parts[index].instance().shape];
            // Where arguments coincide, telling them apart may give a better induction hypothesis.
            let may_generalise =
                parts.len() > 1 && !parts[index].instance().arguments.iter().all_unique();
            let is_simpler = |case: &State| {
                case.parts().len() < parts.len()
                    && !(may_generalise && case.cells().len() > self.state.cells().len())
            };
            let is_forced = cases.len() <= 1 && (is_alias || cases.iter().all(is_simpler));
            is_forced
                .then(|| self.infer(|draft| Some(draft.branch(Step::Unfold(index), &cases))))?
        };
        self.infer(|draft| draft.close(&self.state).ok())
            .or_else(|| (0..parts.len()).find_map(only_case))
    }

    fn expand(&self, manner: Manner) -> Vec<Inference> {
        let is_crowded = self.state.parts().len() >= CROWD;
        // Until a goal has small models, tests cannot tell which atoms to cancel.
        let is_vacuous = self.prover.test(self.goal) == Test::Vacuous;
        // With a cell left over from unfolding, induction hypotheses get their turn first.
        let delay = u32::from(!self.state.cells().is_empty());
        let simplifications: [(&dyn Fn() -> Option<Inference>, u32); 5] = [
            (&|| self.relabelling(), 0),
            (&|| is_vacuous.then(|| self.generalisation())?, 0),
            (&|| self.cancel(), 0),
            (&|| is_crowded.then(|| self.foldings().next())?, 0),
            (&|| (!is_vacuous).then(|| self.generalisation())?, delay),
        ];
        let mut inferences = Vec::new();
        for (simplify, cost) in simplifications {
            if let Some(inference) = simplify() {
                if manner == Manner::Bold {
                    return vec![inference.costing(cost).committing()];
                }
                inferences.push(inference.costing(if inferences.is_empty() { cost } else { 1 }));
            }
        }
        inferences.extend(self.unfoldings());
        let missing = self.draft().close(&self.state).err().into_iter().flatten();
        inferences.extend(missing.unique().take(2).filter_map(|fact| self.split(fact)));
        let count =
            if manner == Manner::Careful { 3 } else { usize::from(self.state.cells().len() == 1) };
        inferences.extend(self.foldings().take(count));
        inferences
    }

    /// The inductions, first on the instances that start where an atom of the right side does.
    fn unfoldings(&self) -> Vec<Inference> {
        let (prover, parts) = (self.prover, self.state.parts());
        let right = self.goal.right.iter().flat_map(|case| {
            let instances = case.instances.iter().flat_map(|instance| prover.roots(instance));
            case.cells.iter().map(|cell| &cell.address).chain(instances)
        });
        let right =
            right.filter(|root| root.fresh_id() as usize <= self.goal.free.len()).collect_vec();
        let is_wanted = |index: &usize| {
            prover
                .roots(parts[*index].instance())
                .any(|root| self.state.is_among(root, right.iter().copied()))
        };
        let wanted_cells = self.goal.right.iter().map(|case| case.cells.len()).max().unwrap_or(0);
        let unfold = |index: usize| {
            let cases = self.unfolded(index);
            let is_free = match &cases[..] {
                [only] => {
                    (self.state.cells().len() + 1..=wanted_cells).contains(&only.cells().len())
                }
                _ => false,
            };
            let inference = self.infer(|draft| Some(draft.branch(Step::Unfold(index), &cases)))?;
            // Cells that pile up without being cancelled are a bad sign.
            let surplus = self.state.cells().len().saturating_sub(wanted_cells + 1) as u32;
            Some(inference.costing(if is_free { 0 } else { 1 + surplus }))
        };
        (0..parts.len())
            .sorted_by_key(|index| !is_wanted(index))
            .take(4)
            .filter_map(unfold)
            .collect()
    }

    /// The matches that account for one atom on either side, surest first.
    fn moves<'s>(&self, start: &Match<'s>) -> Vec<Match<'s>> {
        fn with_cells(found: Match, from: usize) -> Vec<Match> {
            match found.wanted.cells.len() > from {
                true => {
                    found.find_cell(from).into_iter().flat_map(|it| with_cells(it, from)).collect()
                }
                false => vec![found],
            }
        }
        let (prover, wanted) = (self.prover, &start.wanted);
        let (rooted, floating): (Vec<_>, Vec<_>) = (0..wanted.cells.len())
            .partition(|index| start.is_known(&wanted.cells[*index].address));
        let mut moves = rooted.into_iter().flat_map(|index| start.find_cell(index)).collect_vec();
        let is_rooted =
            |index: &usize| prover.roots(&wanted.instances[*index]).any(|it| start.is_known(it));
        let instances =
            (0..wanted.instances.len()).sorted_by_key(|it| !is_rooted(it)).collect_vec();
        moves.extend(instances.iter().flat_map(|index| start.find_instance(*index)));
        let mut last = floating.into_iter().flat_map(|index| start.find_cell(index)).collect_vec();
        for &index in &instances {
            let is_alias = !prover.knowledge.recursive[wanted.instances[index].shape];
            for unfolded in start.unfold(prover, index, true) {
                if unfolded.wanted.cells.len() > wanted.cells.len()
                    && !(is_alias && start.cells.is_empty())
                {
                    let list = if is_rooted(&index) { &mut moves } else { &mut last };
                    list.extend(with_cells(unfolded, wanted.cells.len()));
                } else if is_alias || unfolded.wanted.instances.len() < wanted.instances.len() {
                    last.push(unfolded);
                }
            }
        }
        moves.extend(last);
        moves
    }

    /// Cancels an atom, or splits on a fact that is all that stands in the way of that.
    fn cancel(&self) -> Option<Inference> {
        let mut blocked = Vec::new();
        for (case, start) in Match::cases(&self.state, self.goal) {
            for found in self.moves(&start).into_iter().take(12) {
                match self.prover.first_missing(&found) {
                    None => {
                        let cases = [(case, found)];
                        let inference =
                            self.conjecture(|draft| Some(draft.defer(&self.state, &cases)));
                        if inference.is_some() {
                            return inference;
                        }
                    }
                    Some(fact) => blocked.extend(fact.map(|fact| (fact, found))),
                }
            }
        }
        blocked.retain(|_| !self.state.cells().is_empty());
        let (fact, _) = blocked.into_iter().find(|(_, found)| {
            self.prover.restate_assuming(found).is_some_and(|rest| self.prover.is_plausible(&rest))
        })?;
        self.split(fact)
    }

    fn relabelling(&self) -> Option<Inference> {
        self.prover.relabelled(self.goal).into_iter().find_map(|it| self.generalise(&it, false))
    }

    fn generalisation(&self) -> Option<Inference> {
        let prover = self.prover;
        if self.state.parts().is_empty() || prover.most_general.borrow().contains(self.goal) {
            return None;
        }
        let attempt = |general: General, may_split| {
            prover.most_general.borrow_mut().insert(general.lemma.clone());
            self.generalise(&general, may_split)
        };
        let is_given = |term: &Term| {
            term.vars().iter().any(|it| self.goal.free.get(it.id as usize) == Some(&Role::Number))
        };
        let is_loose = !self.goal.right.iter().flat_map(Heap::terms).any(is_given);
        if is_loose
            && prover.test(self.goal) == Test::Vacuous
            && let Some(general) = prover.weakened(self.goal)
            && prover.test(&general.lemma) == Test::Passed
        {
            return self.generalise(&general, false);
        }
        let numbers = prover.for_all_numbers(self.goal).and_then(|it| attempt(it, true));
        numbers.or_else(|| attempt(prover.weakened(&prover.most_informative(self.goal))?, false))
    }

    /// Derives the goal from `general`, or if it `may_split`, splits on what is missing for that.
    fn generalise(&self, general: &General, may_split: bool) -> Option<Inference> {
        if general.lemma == *self.goal {
            return None;
        }
        let found = self.instance_of(general, &self.goal.bound)?;
        match self.prover.first_missing(&found) {
            Some(fact) => self.split(fact.filter(|_| may_split)?),
            None => self.conjecture(|draft| {
                let premise = (&general.lemma, Source::Goal);
                self.cut(draft, premise, &found, self.goal.bound.len(), false)
            }),
        }
    }

    /// The match whose unknowns are those with `roles` that `general` chooses, then its variables.
    fn instance_of(&self, general: &General, roles: &[Role]) -> Option<Match<'_>> {
        let first = self.goal.free.len() + roles.len();
        let values =
            general.values.iter().zip(first as u32..).map(|(value, id)| variable(id).equals(value));
        let pure = values.chain(general.conditions.iter().cloned()).collect();
        let formula = Heap { pure, ..Default::default() };
        let given = crate::generalise::identity(self.goal.free.len());
        Match::new(&self.state, &formula, &given, &[roles, &general.lemma.free].concat())
    }

    /// Uses `lemma`, whose variables are the unknowns of `found` after the first `skipped`. What it
    /// leads to is closed, or if it `may_postpone`, made a new goal.
    fn cut(
        &self,
        draft: &mut Draft,
        (lemma, source): (&Sequent, Source),
        found: &Match,
        skipped: usize,
        may_postpone: bool,
    ) -> Option<Tactic> {
        let calculus = self.prover.calculus;
        let (choice, rename) = choose_open(found, &VarSet::default(), &found.wanted.pure);
        let values =
            found.values(skipped + lemma.free.len())[skipped..].iter().map(&rename).collect_vec();
        let mut state = match &choice {
            Some(Step::Choose(roles, facts)) => {
                calculus.choose(&self.state, roles, facts).ok()??
            }
            _ => self.state.clone(),
        };
        let folds = found.steps(&rename);
        for step in &folds {
            let Step::Fold { shape, rule, values, label } = step else { return None };
            state = calculus.fold(state, (*shape, *rule), values, label).ok()?;
        }
        let (cases, _) = calculus.apply(&state, lemma, &values).ok()?;
        let step = draft.apply(lemma.clone(), source, values);
        let has_labels = self.goal.bound.contains(&Role::Label);
        let go_on = |case: State| {
            let bare = case
                .parts()
                .iter()
                .positions(|it| has_labels && it.instance().label.is_none())
                .collect_vec();
            let measured =
                bare.iter().fold(case.clone(), |state, index| calculus.measure(&state, *index));
            match draft.close(&measured) {
                Ok(tactic) => Some(tactic.after(bare.into_iter().map(Step::Measure))),
                Err(_) => may_postpone.then(|| draft.postpone(&case)),
            }
        };
        let then = cases.into_iter().map(go_on).collect::<Option<_>>()?;
        Some(Tactic { step, then }.after(choice.into_iter().chain(folds)))
    }

    /// The cuts that fold an instance, or two atoms that touch, into a predicate of the right side.
    fn foldings(&self) -> impl Iterator<Item = Inference> {
        let (cells, parts) = (self.state.cells(), self.state.parts());
        let wanted = self.goal.right.iter().flat_map(|case| &case.instances).map(|it| it.shape);
        let wanted = wanted.unique().collect_vec();
        let arguments = |part: usize| &parts[part].instance().arguments;
        let touches = move |part: usize, terms: &[Term]| {
            terms
                .iter()
                .any(|term| term.as_var().is_some() && self.state.is_among(term, arguments(part)))
        };
        let foreign = (0..parts.len()).filter(|it| !wanted.contains(&parts[*it].instance().shape));
        let pairs =
            (0..parts.len()).tuple_combinations().filter(|(a, b)| touches(*a, arguments(*b)));
        let with_cell = (0..cells.len()).cartesian_product(0..parts.len());
        let with_cell = with_cell
            .filter(|(cell, part)| touches(*part, &cells[*cell].terms().cloned().collect_vec()));
        let shape_of = move |part: usize| parts[part].instance().shape;
        let (alike, unlike): (Vec<_>, Vec<_>) =
            pairs.partition(|(a, b)| shape_of(*a) == shape_of(*b));
        let pair = |(a, b)| (vec![], vec![a, b]);
        let groups = (alike.into_iter().map(pair))
            .chain(foreign.map(|part| (vec![], vec![part])))
            .chain(unlike.into_iter().map(pair))
            .chain(with_cell.map(|(cell, part)| (vec![cell], vec![part])))
            .chain((0..cells.len()).map(|cell| (vec![cell], vec![])))
            .filter(|(cells, parts)| {
                cells.len() + parts.len() < self.goal.left.atoms()
                    || self.goal.right.iter().any(|it| it.atoms() > 1)
            })
            .take(12)
            .collect_vec();
        let targets = groups.into_iter().flat_map(move |(cells, group)| {
            let own = group
                .iter()
                .map(|it| shape_of(*it))
                .all_equal_value()
                .ok()
                .filter(|_| group.len() > 1);
            let shapes = own.into_iter().chain(wanted.clone()).unique();
            shapes.map(move |shape| (cells.clone(), group.clone(), shape))
        });
        targets.flat_map(move |(cells, parts, shape)| {
            let parameters = &self.prover.calculus.definitions.shapes[shape].parameters;
            let roles = parameters.iter().map(|parameter| parameter.role).collect_vec();
            self.prover.foldings(&self.state, (&cells, &parts), shape).into_iter().filter_map(
                move |general| {
                    let found = self.instance_of(&general, &roles)?;
                    self.conjecture(|draft| {
                        self.cut(draft, (&general.lemma, Source::Goal), &found, roles.len(), true)
                    })
                },
            )
        })
    }

    /// The uses of `companion` as an induction hypothesis.
    fn links(&self, companion: &Sequent) -> Vec<Inference> {
        let starts = Match::new(&self.state, &companion.left, &[], &companion.free);
        let mut matches = starts.clone().into_iter().flat_map(Match::within_frame).collect_vec();
        if matches.is_empty() && companion.left.instances.len() > 1 {
            matches.extend(starts.into_iter().flat_map(|start| self.largest_after_folding(start)));
        }
        let mut inferences = Vec::new();
        let mut missing = Vec::new();
        for found in matches.into_iter().flat_map(|found| self.guesses(found, companion)).take(8) {
            match self.prover.first_missing(&found) {
                Some(fact) => missing.extend(fact.filter(|_| !found.cells.is_empty())),
                None => inferences.extend(self.infer(|draft| {
                    let tactic =
                        self.cut(draft, (companion, Source::Companion), &found, 0, true)?;
                    draft.goals().all(|goal| goal != self.goal).then_some(tactic)
                })),
            }
        }
        inferences.extend(missing.into_iter().unique().take(2).filter_map(|fact| self.split(fact)));
        inferences
    }

    /// The matches that take most of the heap, and at least two instances, if atoms may be folded.
    fn largest_after_folding<'s>(&self, start: Match<'s>) -> Vec<Match<'s>> {
        let mut matches = Vec::new();
        start.leaving_a_frame().cover(self.prover, &mut 200, &mut |found| {
            matches.extend((found.parts.len() + 2 <= self.state.parts().len()).then_some(found));
            true
        });
        matches.into_iter().min_set_by_key(|found| found.cells.len() + found.parts.len())
    }

    /// Gives values to the variables that only the right side of `companion` has: those in the same
    /// places of the goal, or for a number also one less.
    fn guesses<'s>(&self, found: Match<'s>, companion: &Sequent) -> Vec<Match<'s>> {
        let values = found.values(companion.free.len());
        let open = |term: &Term| {
            let is_free = term.fresh_id() as usize <= companion.free.len();
            Some(term.instantiate(&values)).filter(|value| is_free && !found.is_known(value))
        };
        let (theirs, ours) = (places(companion), places(self.goal));
        let Some((place, unknown)) =
            theirs.iter().find_map(|(place, term)| Some((place, open(term)?)))
        else {
            return vec![found];
        };
        let is_given = |term: &&Term| term.fresh_id() as usize <= self.goal.free.len();
        let given =
            ours.iter().filter(|(other, _)| other == place).map(|(_, term)| *term).filter(is_given);
        let is_number = unknown.vars().iter().any(|var| found.role(var) != Role::Location);
        let options = given.map(|term| self.state.facts().normal(term)).flat_map(|term| {
            let less = is_number.then(|| term.plus(&Term::int(-1)));
            [term].into_iter().chain(less)
        });
        let guessed =
            options.unique().filter_map(|value| found.clone().with(unknown.equals(&value)));
        let guessed = guessed.filter(|it| it.open().len() < found.open().len()).collect_vec();
        if guessed.is_empty() {
            return vec![found];
        }
        guessed.into_iter().flat_map(|it| self.guesses(it, companion)).collect()
    }
}

/// A kind of atom (whether it is a cell, and its record or predicate) and a position in it.
type Place = (bool, usize, usize);

/// The terms in the atoms of the right side.
fn places(sequent: &Sequent) -> Vec<(Place, &Term)> {
    let mut places = Vec::new();
    for case in &sequent.right {
        for instance in &case.instances {
            places.extend(
                instance
                    .terms()
                    .enumerate()
                    .map(|(at, it)| ((false, instance.shape.index(), at), it)),
            );
        }
        for cell in &case.cells {
            places.extend(
                cell.terms().enumerate().map(|(at, it)| ((true, cell.record.index(), at), it)),
            );
        }
    }
    places
}
