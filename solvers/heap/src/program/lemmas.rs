//! The fold rules that are missing from the definitions: conjectured, and proved by induction.
//!
//! They are conjectured when a match needs them, for written segments too. Their labels add up.
//!
//! - Fill: a segment with a predicate in its hole is that predicate; for acyclic segments, if the
//!   end is outside. Or one predicate is another, perhaps with nil for some arguments.
//! - Loosen: a number that is only a bound may be weakened, as in `sorted x lo`.
//! - Last step: a segment is empty, or a shorter one and one more cell. That reaches the far end of
//!   a doubly linked list.

use hornpipe_check::entailment::State;
use hornpipe_check::hoare::{roles, variables};
use hornpipe_logic::heap::{
    Heap, Instance, Role, Rule, Sequent, SequentProof, ShapeId, Step, Tactic, nil,
};
use hornpipe_logic::{Proof, ProofEdge, ProofNode, Term, TracePair};
use itertools::Itertools;

use super::consequence::{Goal, Leftover, Search};
use super::profile::{Use, Words};
use super::theory::{Lemma, Theory};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Conjecture {
    /// A segment of the first predicate, with the second in its hole, is the second. If the first
    /// is no segment, it is the second by itself.
    Fill(ShapeId, ShapeId),
    /// The same for predicates of locations alone, with one parameter of each paired off and nil
    /// for the others.
    FillAlong((ShapeId, usize), (ShapeId, usize)),
    /// The bounds of a predicate may be loosened.
    Loosen(ShapeId),
    /// A segment is empty, or a shorter one and a last step.
    LastStep(ShapeId),
}

impl Conjecture {
    /// The predicate on which its proof does induction.
    pub(super) fn subject(self) -> ShapeId {
        match self {
            Self::Fill(shape, _)
            | Self::FillAlong((shape, _), _)
            | Self::Loosen(shape)
            | Self::LastStep(shape) => shape,
        }
    }
}

/// The roles of the variables so far.
#[derive(Clone, Default)]
struct Variables(Vec<Role>);

impl Variables {
    fn fresh(&mut self, role: Role) -> Term {
        self.0.push(role);
        Term::var(self.0.len() as u32 - 1, role.sort())
    }
}

fn of_instances(instances: impl IntoIterator<Item = Instance>) -> Heap {
    Heap { instances: instances.into_iter().collect(), ..Heap::default() }
}

impl Theory<'_> {
    /// The strongest form of `conjecture` that can be proved.
    pub(super) fn lemma(&self, conjecture: Conjecture) -> Option<Lemma> {
        if let Conjecture::Fill(part, whole) | Conjecture::FillAlong((part, _), (whole, _)) =
            conjecture
            && !self.may_fold(part, whole)
        {
            return None;
        }
        self.conjectures.get(&conjecture, || {
            let forms = match conjecture {
                Conjecture::Fill(first, second) => self.fillings(first, second)?,
                Conjecture::FillAlong(first, second) => vec![self.filling_along(first, second)?],
                Conjecture::Loosen(shape) => vec![self.loosening(shape)?],
                Conjecture::LastStep(shape) => self.last_steps(shape)?,
            };
            forms.into_iter().find_map(|it| self.by_induction(it)).map(|proof| self.record(proof))
        })
    }

    /// An instance of `shape` whose arguments and label are the first variables.
    fn general(&self, shape: ShapeId) -> (Variables, Instance) {
        let slots = &self.shape(shape).parameters;
        let mut all = Variables(roles(slots).collect());
        let label = Some(all.fresh(Role::Label));
        (all, Instance { shape, arguments: variables(slots, 0), label })
    }

    /// Pairs off the parameters that have the same role and use, in order.
    fn fillings(&self, first: ShapeId, second: ShapeId) -> Option<Vec<Sequent>> {
        let (mut all, outer) = self.general(first);
        let (from, to) = (&self.profiles[first], &self.profiles[second]);
        let has_hole = from.segment.is_some();
        let mut unused = (0..from.uses.len())
            .filter(|it| from.ends().iter().all(|end| end.1 != *it))
            .collect_vec();
        let mut take = |role: Role, wanted: Use| {
            let fits = |it: &usize| {
                self.shape(first).parameters[*it].role == role && from.uses[*it] == wanted
            };
            unused.iter().position(fits).map(|position| unused.remove(position))
        };
        let (mut whole, mut inner, mut ends, mut behind) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, role) in roles(&self.shape(second).parameters).enumerate() {
            let argument = |index: usize| outer.arguments[index].clone();
            let is_end = to.ends().iter().any(|end| end.1 == index);
            let (at_start, at_hole) = match to.uses[index] {
                Use::Fixed if is_end && !has_hole => {
                    (role == Role::Location).then(|| (nil(), nil()))?
                }
                Use::Fixed => {
                    let same = (!is_end).then(|| take(role, Use::Fixed)).flatten();
                    let value = same.map_or_else(|| all.fresh(role), argument);
                    ends.extend((role == Role::Location).then(|| value.clone()));
                    (value.clone(), value)
                }
                same if !has_hole => take(role, same).map(|it| (argument(it), argument(it)))?,
                Use::Threaded => {
                    let source = take(role, Use::Threaded)?;
                    behind.extend(
                        (role == Role::Location && to.head != Some(index))
                            .then(|| argument(source)),
                    );
                    (argument(source), argument(from.ends().iter().find(|end| end.0 == source)?.1))
                }
                Use::Sum => {
                    let rest = all.fresh(role);
                    (argument(take(role, Use::Sum)?).plus(&rest), rest)
                }
                Use::Word { before, after } => {
                    let (words, rest) = (Words::of(role, self.vocabulary)?, all.fresh(role));
                    let mut side = |is_there: bool, before: bool| match is_there {
                        true => take(role, Use::Word { before, after: !before }).map(argument),
                        false => Some(words.list.empty()),
                    };
                    (
                        words.join(&side(before, true)?, &words.join(&rest, &side(after, false)?)),
                        rest,
                    )
                }
            };
            whole.push(at_start);
            inner.push(at_hole);
        }
        let inner = has_hole.then(|| Instance {
            shape: second,
            arguments: inner,
            label: Some(all.fresh(Role::Label)),
        });
        let label = Term::sum([&outer].into_iter().chain(&inner).filter_map(|it| it.label.clone()));
        let bare = Sequent {
            free: all.0,
            left: of_instances([outer].into_iter().chain(inner)),
            right: vec![of_instances([Instance {
                shape: second,
                arguments: whole,
                label: Some(label),
            }])],
            ..Sequent::default()
        };
        let guards = [Vec::new(), ends.clone(), [ends, behind].concat()].into_iter().dedup();
        Some(guards.map(|outside| Sequent { outside, ..bare.clone() }).collect())
    }

    fn filling_along(&self, first: (ShapeId, usize), second: (ShapeId, usize)) -> Option<Sequent> {
        let mut slots = [first.0, second.0].into_iter().flat_map(|it| &self.shape(it).parameters);
        if slots.any(|slot| slot.role != Role::Location) {
            return None;
        }
        let mut all = Variables::default();
        let along = |(shape, at): (ShapeId, usize), value: &Term, label: Term| {
            let mut arguments = vec![nil(); self.shape(shape).parameters.len()];
            arguments[at] = value.clone();
            Instance { shape, arguments, label: Some(label) }
        };
        let (start, mut label) = (all.fresh(Role::Location), all.fresh(Role::Label));
        let mut left = of_instances([along(first, &start, label.clone())]);
        if let Some((_, end)) = self.profiles[first.0].ends().iter().find(|end| end.0 == first.1) {
            let (hole, rest) = (all.fresh(Role::Location), all.fresh(Role::Label));
            label = label.plus(&rest);
            left.instances.push(along(second, &hole, rest));
            left.instances[0].arguments[*end] = hole;
        }
        let right = vec![of_instances([along(second, &start, label)])];
        Some(Sequent { free: all.0, left, right, ..Sequent::default() })
    }

    fn loosening(&self, shape: ShapeId) -> Option<Sequent> {
        let (mut all, tight) = self.general(shape);
        let (mut loose, mut left) = (tight.clone(), of_instances([tight]));
        for &(index, is_upper) in &self.profiles[shape].bounds {
            let new = all.fresh(Role::Number);
            let old = std::mem::replace(&mut loose.arguments[index], new.clone());
            left.pure.push(if is_upper { old.le(&new) } else { new.le(&old) });
        }
        let right = vec![of_instances([loose])];
        (!left.pure.is_empty()).then(|| Sequent { free: all.0, left, right, ..Sequent::default() })
    }

    /// That a last step can be split off: always, or if the threaded locations are outside.
    fn last_steps(&self, shape: ShapeId) -> Option<Vec<Sequent>> {
        let (given, whole) = self.general(shape);
        let (mut all, right) =
            [Self::last_step, Self::last_piece].into_iter().find_map(|cases| {
                let mut all = given.clone();
                cases(self, &whole, &mut all).map(|right| (all, right))
            })?;
        let (bound, left) = (all.0.split_off(given.0.len()), of_instances([whole]));
        let bare = Sequent { free: all.0, bound, left, right, outside: Vec::new() };
        let is_source = |(at, _): &(usize, &Term)| {
            self.profiles[shape].uses[*at] == Use::Threaded && bare.free[*at] == Role::Location
        };
        let sources = bare.left.instances[0].arguments.iter().enumerate().filter(is_source);
        let guarded = Sequent { outside: sources.map(|it| it.1.clone()).collect(), ..bare.clone() };
        Some(vec![bare, guarded])
    }

    /// The cases of a predicate between two locations that has no empty rule: it is one piece, as
    /// a rule without recursion has it, or a shorter instance and one piece.
    fn last_piece(&self, whole: &Instance, all: &mut Variables) -> Option<Vec<Heap>> {
        let (shape, uses) = (whole.shape, &self.profiles[whole.shape].uses);
        let only = |wanted| uses.iter().positions(move |it| *it == wanted).exactly_one().ok();
        let (source, target) = (only(Use::Threaded)?, only(Use::Fixed)?);
        let label = whole.label.as_ref().map(|it| it.plus(&Term::int(-1)));
        let (mut front, mut last) = (Instance { label, ..whole.clone() }, whole.arguments.clone());
        last[source] = all.fresh(all.0[source]);
        front.arguments[target] =
            Some(last[source].clone()).filter(|_| all.0[source] == all.0[target])?;
        let mut right = Vec::new();
        for rule in self.shape(shape).rules.iter().filter(|it| it.body.instances.is_empty()) {
            let locals = roles(&rule.locals).map(|role| all.fresh(role)).collect_vec();
            let piece = |arguments: &[Term]| rule.instantiate(&[arguments, &locals].concat(), None);
            right.extend([
                piece(&whole.arguments),
                Heap { instances: vec![front.clone()], ..piece(&last) },
            ]);
        }
        Some(right)
    }

    /// The cases of a segment: it is empty, or a shorter one and a last step.
    fn last_step(&self, whole: &Instance, all: &mut Variables) -> Option<Vec<Heap>> {
        let shape = whole.shape;
        let (profile, rules) = (&self.profiles[shape], &self.shape(shape).rules);
        let (empty, ends) = profile.segment.as_ref()?;
        let (mut front, mut last, mut pure) = (whole.clone(), whole.arguments.clone(), Vec::new());
        for &(source, target) in ends {
            last[source] = all.fresh(all.0[source]);
            front.arguments[target] = last[source].clone();
        }
        for (index, role) in roles(&self.shape(shape).parameters).enumerate() {
            if let Use::Sum | Use::Word { .. } = profile.uses[index] {
                let [first, second] = [(); 2].map(|()| all.fresh(role));
                let both = match profile.uses[index] {
                    Use::Word { after: true, .. } => {
                        Words::of(role, self.vocabulary)?.join(&second, &first)
                    }
                    Use::Word { .. } => Words::of(role, self.vocabulary)?.join(&first, &second),
                    _ => first.plus(&second),
                };
                pure.push(whole.arguments[index].equals(&both));
                (front.arguments[index], last[index]) = (first, second);
            }
        }
        let mut right = vec![rules[*empty].instantiate(&whole.arguments, None)];
        for rule in rules.iter().filter(|rule| **rule != rules[*empty]) {
            let locals = roles(&rule.locals).map(|role| all.fresh(role));
            let mut case = rule.instantiate(
                &last.iter().cloned().chain(locals).collect_vec(),
                whole.label.as_ref(),
            );
            let hole =
                case.instances.iter().positions(|it| it.shape == shape).exactly_one().ok()?;
            let Instance { arguments, label, .. } = case.instances.remove(hole);
            case.join(Rule::instantiate(&rules[*empty], &arguments, None));
            case.join(Heap {
                pure: pure.clone(),
                ..of_instances([Instance { label, ..front.clone() }])
            });
            right.push(case);
        }
        Some(right)
    }

    /// A proof by induction on the first instance of `lemma`.
    fn by_induction(&self, lemma: Sequent) -> Option<SequentProof> {
        let start = self.calculus.start(&lemma)?;
        let cases = self.step(start.clone(), &Step::Unfold(0), None)?;
        let then =
            cases.iter().map(|case| self.inductive_case(&lemma, case)).collect::<Option<_>>()?;
        let (tactic, descent) = (Tactic { step: Step::Unfold(0), then }, TracePair::shrinks(1, 1));
        let mut descends = true;
        let mut used = |_, trace: Vec<TracePair>| descends &= trace.contains(&descent);
        self.calculus.follow(start, &tactic, (&lemma, &[&lemma]), &mut used).ok()?;
        let premises = vec![ProofEdge { target: 0, trace: vec![descent] }];
        descends.then(|| Proof {
            nodes: vec![ProofNode { sequent: lemma, rule: Some(tactic), premises }],
        })
    }

    /// A hypothesis with one instance on its right is used as a fold rule, and any other at once.
    fn inductive_case(&self, lemma: &Sequent, state: &State) -> Option<Tactic> {
        let given =
            lemma.free.iter().zip(0..).map(|(role, id)| Term::var(id, role.sort())).collect_vec();
        let goal = |heap| Goal::new(heap, given.clone(), lemma.bound.clone(), Leftover::Nothing);
        let (goals, is_fold_rule) =
            (lemma.right.iter().map(goal).collect_vec(), lemma.right.len() == 1);
        let close = |state: &State| {
            let search = Search { hypothesis: Some(lemma), ..Search::new(self, &goals) };
            let plan = search.establish(state, usize::from(!is_fold_rule))?;
            Some(plan.fold(
                &mut |found| {
                    let values = found.values[given.len()..].to_vec();
                    Tactic::from(Step::Close { case: found.goal, values })
                        .after(found.steps.into_iter())
                },
                &|step, then| Tactic { step, then },
            ))
        };
        let smaller = state
            .parts()
            .iter()
            .map(|it| it.instance())
            .find(|it| it.shape == lemma.left.instances[0].shape);
        let Some(smaller) = smaller.filter(|_| !is_fold_rule) else { return close(state) };
        let step = Step::Apply { premise: 0, values: smaller.terms().cloned().collect() };
        let cases = self.step(state.clone(), &step, Some(lemma))?;
        Some(Tactic { step, then: cases.iter().map(close).collect::<Option<_>>()? })
    }
}
