//! Ends a path: at an invariant, at a hint, or at an exit.

use hornpipe_check::entailment::State;
use hornpipe_check::hoare::{Configuration, roles, variables};
use hornpipe_logic::heap::{Heap, Role, ShapeId, Slot};
use hornpipe_logic::pointer::{Assertion, Derivation, Exit, Move, Point};
use hornpipe_logic::{CheckId, Term, Var};
use itertools::Itertools;

use super::abstraction::Outlook;
use super::consequence::{Goal, Leftover, Plan};
use super::execute::{DIVERGED, Run, carry_out, give_up};
use super::explore::Precision;
use super::family::{Case, Widening, label_guesses};

/// The unfoldings that are tried blindly to meet what the user wrote.
const GUESSES: usize = 3;
/// After this many long searches have failed for one triple, it gets only short ones.
const SETBACK_LIMIT: usize = 5;
/// Evaluation diverges if a disjunction has more cases.
pub(super) const CASE_LIMIT: usize = 24;
/// Or if an assertion has this many atoms more than the named locations and the contract account for.
const ATOM_SLACK: usize = 5;
/// Where no cycle passes, cells are folded only when a disjunction has this many cases.
const CROWD: usize = 6;

impl Run<'_, '_> {
    /// What an assertion about `held` values has to say, if cells at `followed` are yet to be used.
    pub(super) fn outlook<'o>(
        &self,
        fixed: &'o [Slot],
        shapes: &'o [ShapeId],
        anchors: Vec<usize>,
        held: Vec<(Slot, Term)>,
        followed: Vec<Term>,
    ) -> Outlook<'o> {
        let precision = self.strategy.precision;
        let (drops_garbage, keeps_flags) =
            (!self.rules.triple.is_exact, precision != Precision::Coarse);
        let mut outlook = Outlook {
            fixed,
            anchors,
            held,
            kept: Vec::new(),
            history: self.history.clone(),
            shapes,
            drops_garbage,
            keeps_flags,
        };
        outlook.kept = match precision {
            Precision::Merged | Precision::Hinted => followed,
            Precision::Detailed => outlook.roots(),
            Precision::Coarse => Vec::new(),
        };
        outlook
    }

    /// The fixed locations at which the triple has, or will have, an explicit cell.
    fn promised_cells(&self) -> Vec<Term> {
        let (triple, claim) = (self.rules.triple, &self.explorer.claims[self.claim]);
        let heaps = match claim.is_inferred {
            true => vec![&triple.requires],
            false => triple.ensures[Exit::RETURN].iter().map(|it| &it.heap).collect(),
        };
        let addresses =
            heaps.into_iter().flat_map(|heap| &heap.cells).map(|cell| cell.address.clone());
        addresses.filter(|it| it.fresh_id() as usize <= triple.fixed.len()).collect()
    }

    fn leak(&self) -> Option<CheckId> {
        self.rules.procedure().contracts[self.rules.triple.contract?.0].leak
    }

    fn held(&self, at: &Configuration, holders: &[Var]) -> Vec<(Slot, Term)> {
        let held = |var: &Var| {
            let value = at.store[var.id as usize].clone().expect("a live variable has a value");
            (
                self.rules.procedure().variables[var.id as usize].clone(),
                at.state.facts().resolve(&value),
            )
        };
        holders.iter().map(held).collect()
    }

    /// Makes `cases` cover `state`, and gives the plan for that. There is none on divergence.
    fn cover(
        &mut self,
        cases: &mut Vec<Case>,
        state: &State,
        outlook: &Outlook,
        recurs: bool,
    ) -> Option<Plan> {
        let root = self.explorer.claims[self.claim].root;
        let limit = 2 * outlook.roots().len() + self.rules.triple.requires.atoms() + ATOM_SLACK;
        let is_tangled = self.explorer.flows[self.rules.triple.procedure].is_tangled;
        let widening = |cases: &[Case]| {
            let is_detailed = self.strategy.precision == Precision::Detailed;
            let folds = recurs || is_tangled && !is_detailed || cases.len() >= CROWD;
            let merges = folds && !is_detailed;
            Widening {
                theory: self.theory,
                outlook,
                folds,
                merges,
                measures: self.strategy.measures,
            }
        };
        for _ in 0..4 {
            let goals = cases
                .iter()
                .map(|it| outlook.goal(&it.assertion, &it.assertion.heap))
                .collect_vec();
            if let Some(plan) = self.establish(&goals, state, 0) {
                return Some(plan);
            }
            let is_growing = recurs && cases.iter().any(|it| it.assertion.heap.atoms() > limit);
            if is_growing || cases.len() > CASE_LIMIT || !widening(cases).widen(cases, state) {
                break;
            }
        }
        self.explorer.diverged.insert(root);
        None
    }

    /// Links to a node at the head of a loop, or at a join.
    pub(super) fn link(&mut self, at: Configuration, is_head: bool) -> Derivation {
        if at.is_littered {
            return Move::Fail(self.leak()).into();
        }
        let (triple, claim) = (self.rules.triple, &self.explorer.claims[self.claim]);
        let (flow, shapes) = (&self.explorer.flows[triple.procedure], claim.shapes.clone());
        let holders = flow.holders(at.point);
        let constant = flow.constant.iter().filter(|it| flow.live[at.point].contains(*it));
        let constant = constant.map(|it| it.id as usize);
        let constant = constant.filter(|it| triple.fixed[*it].role.is_link());
        let anchors = claim.anchors.iter().copied().chain(constant).sorted().dedup().collect();
        let followed =
            flow.followed[at.point].iter().filter_map(|it| at.store[it.id as usize].clone());
        let followed = followed.chain(self.promised_cells()).collect();
        let outlook =
            self.outlook(&triple.fixed, &shapes, anchors, self.held(&at, &holders), followed);
        let mut cases = claim.invariants.get(&at.point).cloned().unwrap_or_default();
        let plan = self.cover(&mut cases, &at.state, &outlook, is_head);
        self.install(at.point, &holders, &mut cases);
        plan.map_or_else(|| give_up(DIVERGED), |it| self.links(it, &cases))
    }

    fn links(&self, plan: Plan, cases: &[Case]) -> Derivation {
        carry_out(plan, |mut found| {
            let node = cases[found.goal].node.expect("the cases are installed");
            Move::Link(node, found.values.split_off(self.rules.triple.fixed.len())).into()
        })
    }

    /// Makes `cases` the nodes at `point`.
    fn install(&mut self, point: Point, holders: &[Var], cases: &mut [Case]) {
        let explorer = &mut *self.explorer;
        for Case { assertion, node, .. } in cases.iter_mut() {
            let id = *node.get_or_insert_with(|| {
                explorer.add_node(self.claim, point, holders.to_vec(), assertion.clone())
            });
            if explorer.nodes[id].assertion != *assertion {
                explorer.nodes[id].assertion = assertion.clone();
                explorer.stale.insert(id);
            }
        }
        let old = explorer.claims[self.claim]
            .invariants
            .insert(point, cases.to_vec())
            .unwrap_or_default();
        if old.iter().any(|old| cases.iter().all(|new| new.node != old.node)) {
            // The nodes that may link to one that is gone.
            let flow = &explorer.flows[self.rules.triple.procedure];
            let is_straight = flow.is_tangled && self.rules.procedure().loops.is_empty();
            let mut nodes = explorer.nodes_of(self.claim);
            nodes.retain(|it| {
                !is_straight || flow.ranks[explorer.nodes[*it].point] < flow.ranks[point]
            });
            explorer.stale.extend(nodes);
        }
    }

    /// Links to the nodes for `hint`, if it can be shown.
    pub(super) fn link_to_hint(&mut self, at: &Configuration, hint: &[Heap]) -> Option<Derivation> {
        let (triple, flow) = (self.rules.triple, &self.explorer.flows[self.rules.triple.procedure]);
        let holders = Some(flow.holders(at.point)).filter(|_| !at.is_littered)?;
        let held = self.held(at, &holders);
        let known = self.explorer.claims[self.claim].invariants.get(&at.point).cloned();
        let mut cases = known
            .unwrap_or_else(|| hint.iter().map(|it| self.case_of_hint(it, &holders)).collect());
        let outlook = self.outlook(
            &triple.fixed,
            &[],
            self.explorer.claims[self.claim].anchors.clone(),
            held,
            Vec::new(),
        );
        let plan = self.meet_written(&at.state, &mut cases, |it, heap| Goal {
            is_inferred: false,
            ..outlook.goal(it, heap)
        })?;
        self.install(at.point, &holders, &mut cases);
        Some(self.links(plan, &cases))
    }

    /// `hint` as an assertion. Its labels are inferred afresh, and a dead variable is existential.
    fn case_of_hint(&self, hint: &Heap, holders: &[Var]) -> Case {
        let (procedure, fixed) = (self.rules.procedure(), &self.rules.triple.fixed);
        let slot = |var: &Var| procedure.variables[var.id as usize].clone();
        let mut heap = Heap { exists: Vec::new(), ..hint.clone() };
        heap.drop_labels(|var| slot(var).role);
        let constant = &self.explorer.flows[self.rules.triple.procedure].constant;
        let position = |var: &Var| {
            let is_fixed = !hint.exists.contains(var)
                && (var.id as usize >= procedure.arity || constant.contains(var));
            fixed.iter().position(|it| is_fixed && *it == slot(var))
        };
        let own = holders
            .iter()
            .cloned()
            .chain(heap.vars().into_iter().filter(|it| position(it).is_none()))
            .unique()
            .collect_vec();
        let number = |var: &Var| {
            own.iter().position(|it| it == var).map(|it| fixed.len() + it).or(position(var))
        };
        let heap = heap.map(|term| {
            term.substitute(&|var| Some(Term::var(number(var)? as u32, var.sort.clone())))
        });
        let mut assertion = Assertion { bound: own.iter().map(slot).collect(), heap };
        for instance in &mut assertion.heap.instances {
            instance.label =
                Some(Term::var((fixed.len() + assertion.bound.len()) as u32, Role::Label.sort()));
            assertion.bound.push(Slot::new("k", Role::Label));
        }
        let firm = assertion.heap.pure.len();
        if self.strategy.measures {
            assertion.heap.pure.extend(label_guesses(fixed, &assertion));
        }
        Case { assertion, firm, node: None }
    }

    pub(super) fn leave(
        &mut self,
        at: Configuration,
        exit: Exit,
        results: Vec<Term>,
    ) -> Derivation {
        let (triple, claim) = (self.rules.triple, &self.explorer.claims[self.claim]);
        if at.is_littered && !self.rules.allows_garbage(&at, true) {
            return Move::Fail(self.leak()).into();
        }
        let mut cases = claim.ensures[exit].clone();
        let outcome = if claim.is_inferred || exit != Exit::RETURN && triple.covers_exceptions {
            let slots = self.rules.procedure().exits[exit].iter().cloned();
            let (shapes, held) = (claim.shapes.clone(), slots.zip(results).collect());
            let outlook = self.outlook(
                &triple.fixed,
                &shapes,
                claim.anchors.clone(),
                held,
                self.promised_cells(),
            );
            let recurs = self.explorer.flows[triple.procedure].is_recursive;
            let plan = self.cover(&mut cases, &at.state, &outlook, recurs);
            plan.ok_or_else(|| give_up(DIVERGED))
        } else {
            self.meet_contract(&at, &mut cases, &results)
        };
        let old =
            std::mem::replace(&mut self.explorer.claims[self.claim].ensures[exit], cases.clone());
        if !old.iter().map(|it| &it.assertion).eq(cases.iter().map(|it| &it.assertion)) {
            self.explorer.publish(self.claim);
            let atoms = |it: &Case| {
                (
                    it.assertion.heap.cells.clone(),
                    it.assertion.heap.instances.clone(),
                    it.assertion.heap.pure[..it.firm].to_vec(),
                )
            };
            if !old.iter().map(atoms).eq(cases.iter().take(old.len()).map(atoms)) {
                self.explorer.stale.extend(self.explorer.nodes_of(self.claim));
            }
        }
        let leave = |plan| {
            carry_out(plan, |mut it| {
                Move::Leave(it.goal, it.values.split_off(triple.fixed.len())).into()
            })
        };
        outcome.map_or_else(|failure| failure, leave)
    }

    fn guesses(&self) -> usize {
        if self.explorer.claims[self.claim].setbacks.get() < SETBACK_LIMIT { GUESSES } else { 1 }
    }

    /// Tries hard to meet one of `goals`, unless that has often been in vain.
    pub(super) fn insist(&self, goals: &[Goal], state: &State) -> Option<Plan> {
        let plan = self.establish(goals, state, self.guesses());
        self.explorer.claims[self.claim]
            .setbacks
            .update(|count| count + usize::from(plan.is_none()));
        plan
    }

    /// Meets one of the `cases` that the user wrote, after dropping the wrong guesses about labels.
    fn meet_written(
        &self,
        state: &State,
        cases: &mut [Case],
        goal: impl for<'g> Fn(&Assertion, &'g Heap) -> Goal<'g>,
    ) -> Option<Plan> {
        let has_guesses = cases.iter().any(|case| case.firm < case.assertion.heap.pure.len());
        if has_guesses && !self.theory.weaken(cases, state, &goal, self.guesses()) {
            cases.iter_mut().for_each(|case| case.assertion.heap.pure.truncate(case.firm));
        }
        let goals = cases.iter().map(|it| goal(&it.assertion, &it.assertion.heap)).collect_vec();
        let may_search = self.guesses() == GUESSES;
        self.insist(&goals, state)
            .or_else(|| may_search.then(|| self.theory.by_search(&goals, state))?)
    }

    /// Meets what a contract ensures, or blames one of its checks.
    fn meet_contract(
        &self,
        at: &Configuration,
        cases: &mut [Case],
        results: &[Term],
    ) -> Result<Plan, Derivation> {
        let triple = self.rules.triple;
        let given = [&variables(&triple.fixed, 0), results].concat();
        let leftover = if self.rules.allows_garbage(at, true) {
            Leftover::Anything
        } else {
            Leftover::Nothing
        };
        let plan = self.meet_written(&at.state, cases, |it, heap| {
            stated(it, heap, &given, results.len(), &leftover)
        });
        plan.ok_or_else(|| {
            let loosely = cases.iter().map(|it| {
                stated(
                    &it.assertion,
                    &it.assertion.heap,
                    &given,
                    results.len(),
                    &Leftover::Anything,
                )
            });
            let leak = self
                .leak()
                .filter(|_| self.establish(&loosely.collect_vec(), &at.state, 0).is_some());
            let broken =
                triple.contract.map(|(index, _)| self.rules.procedure().contracts[index].broken);
            Move::Fail(leak.or(broken)).into()
        })
    }
}

/// That a state meets `heap`, which is over the variables of `assertion`, with so many `results`.
fn stated<'g>(
    assertion: &Assertion,
    heap: &'g Heap,
    given: &[Term],
    results: usize,
    leftover: &Leftover,
) -> Goal<'g> {
    Goal::new(heap, given.to_vec(), roles(&assertion.bound[results..]).collect(), leftover.clone())
}
