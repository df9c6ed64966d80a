//! Calls: the frame rule, and triples for procedures that have no contract.
//!
//! A call without a contract takes the part of the heap that its arguments reach. For a recursive
//! procedure that part is abstracted like an invariant, and so are the states in which it returns,
//! until nothing changes. Locations that the caller still needs keep their names.

use hornpipe_check::hoare::{Configuration, roles, variables};
use hornpipe_logic::Term;
use hornpipe_logic::heap::{Cell, Slot, nil};
use hornpipe_logic::pointer::{
    Action, Call, Derivation, Exit, Move, Operation, Place, Point, Triple, TripleId,
};
use itertools::Itertools;

use super::abstraction::{Atom, Outlook, all_atoms};
use super::arrive::CASE_LIMIT;
use super::consequence::{Goal, Leftover, Plan};
use super::execute::{DIVERGED, Run, carry_out, give_up};
use super::explore::Precision;
use super::family::{Case, Widening};
use super::holders::{links_in, role_of};

/// The most locations, other than its arguments, that a recursive call keeps track of for its caller.
const CUTPOINT_LIMIT: usize = 2;

impl Run<'_, '_> {
    pub(super) fn call(
        &mut self,
        at: Configuration,
        call: &Call,
        arguments: Vec<Term>,
    ) -> Derivation {
        let (triples, plan) =
            if self.explorer.program.procedures[call.procedure].contracts.is_empty() {
                let Some(found) = self.infer(&at, call, &arguments) else {
                    self.explorer.diverged.insert(self.explorer.claims[self.claim].root);
                    return give_up(DIVERGED);
                };
                found
            } else {
                let claims = self.explorer.claims.iter_enumerated();
                let triples = claims.filter(|(_, it)| {
                    it.triple.procedure == call.procedure && it.triple.contract.is_some()
                });
                let triples = triples.map(|(id, _)| id).collect_vec();
                let Some(plan) = self.insist(&self.requirements(&triples, &arguments), &at.state)
                else {
                    return Move::Fail(call.requires).into();
                };
                (triples, plan)
            };
        carry_out(plan, |found| {
            let (id, at) = (triples[found.goal], at.with(found.state));
            self.explorer.claims[id].callers.insert(self.node);
            let callee = self.explorer.claims[id].triple.clone();
            let Ok(frame) = self.rules.frame(&at, &callee, &found.values) else {
                return give_up("a rule did not apply");
            };
            let cases = self.rules.resume((&at, &frame), &callee, &found.values).into_iter();
            let then = cases.map(|(_, next)| self.proceed(next, &[])).collect();
            Derivation { first: Move::Call(id, found.values), then }
        })
    }

    /// What each of `triples` requires. A ghost that the heap does not decide stands
    /// for the caller's of that name, or else for its only one that is as free.
    fn requirements(&self, triples: &[TripleId], arguments: &[Term]) -> Vec<Goal<'_>> {
        let own = self.rules.triple;
        let own_ghosts = own
            .fixed
            .iter()
            .zip(variables(&own.fixed, 0))
            .skip(self.rules.procedure().arity)
            .collect_vec();
        let is_free =
            |it: &Term| !own.requires.terms().any(|term| term.any(&mut |part| part == it));
        let default = |slot: &Slot| {
            let namesake = own_ghosts.iter().find(|it| it.0 == slot);
            let alike = own_ghosts.iter().filter(|it| it.0.role == slot.role && is_free(&it.1));
            namesake.or(alike.exactly_one().ok()).map(|it| it.1.clone())
        };
        let goals = triples.iter().map(|id| {
            let claim = &self.explorer.claims[*id];
            let ghosts = &claim.triple.fixed[arguments.len()..];
            Goal {
                is_inferred: claim.is_inferred,
                defaults: ghosts
                    .iter()
                    .enumerate()
                    .filter_map(|(at, it)| Some((at, default(it)?)))
                    .collect(),
                ..Goal::new(
                    &claim.triple.requires,
                    arguments.to_vec(),
                    roles(ghosts).collect(),
                    Leftover::Anything,
                )
            }
        });
        goals.collect()
    }

    /// The cells of `at`, with nil in the fields that are overwritten as soon as `call` returns.
    fn without_doomed_links(&self, at: &Configuration, call: &Call) -> Vec<Cell> {
        let (commands, mut cells) = (&self.rules.procedure().commands, at.state.cells().to_vec());
        let (mut changed, mut point) = call.resumptions[Exit::RETURN].clone();
        for _ in commands {
            let action = &commands[point].action;
            match (action, &action.successors()[..]) {
                (Action::Do(Operation::Load(..), _) | Action::Call(_), _)
                | (_, [] | [_, _, ..]) => break,
                (_, [next]) => point = *next,
            }
            if let Action::Do(Operation::Store(Place { cell, field, .. }, _), _) = action
                && !changed.iter().any(|var| cell.address.mentions(var))
                && let Ok(address) = at.value(&cell.address)
            {
                let stored =
                    cells.iter_mut().filter(|it| at.state.is_among(&address, [&it.address]));
                stored.filter_map(|it| it.fields.get_mut(*field)).for_each(|value| *value = nil());
            }
            changed.extend(action.targets());
        }
        cells
    }

    /// The locations among `arguments`, and in the cells that they lead to, that the caller still
    /// needs after `call`.
    fn cutpoints(&self, at: &Configuration, call: &Call, arguments: &[Term]) -> Vec<Term> {
        let (theory, state, triple) = (self.theory, &at.state, self.rules.triple);
        let footprint = theory.reachable(state, arguments);
        let live = call.resumptions.iter().flat_map(|(results, next)| {
            self.explorer.flows[triple.procedure].live[*next]
                .iter()
                .filter(|it| !results.contains(*it))
        });
        let fixed = variables(&triple.fixed, 0);
        let anchors = self.explorer.claims[self.claim].anchors.iter().map(|it| fixed[*it].clone());
        let cells = self.without_doomed_links(at, call);
        let frame =
            all_atoms(state).filter(|it| !footprint.contains(it)).flat_map(|atom| match atom {
                Atom::Cell(index) => cells[index].terms().cloned().collect(),
                Atom::Part(_) => theory.locations(state, atom),
            });
        let needed =
            anchors.chain(live.filter_map(|it| at.store[it.id as usize].clone())).chain(frame);
        let inside = footprint
            .iter()
            .flat_map(|it| theory.locations(state, *it))
            .chain(arguments.iter().map(|it| state.facts().normal(it)))
            .collect_vec();
        needed
            .flat_map(|it| links_in(state, &it))
            .filter(|it| inside.contains(it))
            .unique()
            .collect()
    }

    /// Triples for a call of a procedure without contracts, made if need be, and how it meets them.
    fn infer(
        &mut self,
        at: &Configuration,
        call: &Call,
        arguments: &[Term],
    ) -> Option<(Vec<TripleId>, Plan)> {
        let (callee, flow) = (
            &self.explorer.program.procedures[call.procedure],
            &self.explorer.flows[call.procedure],
        );
        let (state, root) = (&at.state, self.explorer.claims[self.claim].root);
        let mut held =
            callee.variables.iter().cloned().zip(arguments.iter().cloned()).collect_vec();
        let locations =
            held.iter().filter(|it| it.0.role.is_link()).map(|it| it.1.clone()).collect_vec();
        let cutpoints = self.cutpoints(at, call, &locations);
        let inner = cutpoints.iter().filter(|it| !state.is_among(it, &locations));
        let inner = inner.filter_map(|it| Some((Slot::new("p", role_of(state, it)?), it.clone())));
        let inner = inner.take(if flow.is_recursive { CUTPOINT_LIMIT } else { usize::MAX });
        held.extend(inner);
        let anchors = held
            .iter()
            .positions(|it| it.0.role.is_link() && state.is_among(&it.1, &cutpoints))
            .collect_vec();
        let values = held.iter().map(|it| it.1.clone()).collect_vec();
        let claims = self.explorer.claims.iter_enumerated();
        let known = claims.filter(|(_, it)| {
            it.is_inferred && it.root == root && it.triple.procedure == call.procedure
        });
        let known = known.map(|(id, _)| id).collect_vec();
        let is_anchored_alike = |id: &TripleId| {
            let theirs = &self.explorer.claims[*id].anchors;
            let inner =
                |anchors: &[usize]| anchors.iter().filter(|it| **it >= arguments.len()).count();
            anchors.iter().all(|it| theirs.contains(it)) && inner(theirs) == inner(&anchors)
        };
        let alike = known.iter().copied().filter(is_anchored_alike).collect_vec();
        if (flow.is_recursive || known.len() > CASE_LIMIT / 2)
            && let Some(plan) = self.establish(&self.requirements(&alike, &values), state, 0)
        {
            return Some((alike, plan));
        }
        let followed = flow.followed[Point::START]
            .iter()
            .filter_map(|it| arguments.get(it.id as usize).cloned());
        let shapes = self.explorer.claims[self.claim].shapes.clone();
        let outlook = Outlook {
            drops_garbage: true,
            ..self.outlook(&[], &shapes, Vec::new(), held, followed.collect())
        };
        let folds = flow.is_recursive || known.len() > CASE_LIMIT / 2;
        let widening = Widening {
            theory: self.theory,
            outlook: &outlook,
            folds,
            merges: true,
            measures: false,
        };
        let Case { mut assertion, firm, .. } = widening.case_for(state)?;
        if folds && self.strategy.precision != Precision::Detailed {
            let apart = assertion.heap.pure.split_off(firm);
            assertion.heap.pure.extend(apart.into_iter().filter(|it| it.vars().len() == 1));
        }
        let is_same = |id: &TripleId| {
            let triple = &self.explorer.claims[*id].triple;
            triple.requires == assertion.heap && triple.fixed == assertion.bound
        };
        let id = match alike.into_iter().find(is_same) {
            Some(id) => id,
            None if known.len() > CASE_LIMIT => {
                return None;
            }
            None => {
                let triple = Triple {
                    procedure: call.procedure,
                    contract: None,
                    fixed: assertion.bound,
                    requires: assertion.heap,
                    ensures: callee.exits.iter().map(|_| Vec::new()).collect(),
                    is_exact: self.rules.triple.is_exact,
                    covers_exceptions: true,
                };
                let id = self.explorer.claim(triple, root, anchors, shapes.clone());
                self.explorer.settle(self.explorer.claims[id].start);
                id
            }
        };
        Some((vec![id], self.establish(&self.requirements(&[id], &values), state, 0)?))
    }
}
