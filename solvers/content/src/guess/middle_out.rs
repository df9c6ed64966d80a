//! Middle-out reasoning: the invariant of a loop is `F(variables) = F(initial values)`, where the
//! function `F` is unknown, and the proof of the step case decides what it is.
//!
//! A turn of reversal takes `F(d :: t, b)` to `F(t, d :: b)`. The `d ::` is a wave front, and `F`
//! blocks it. So `F` is refined by a function that has a wave rule for it: `rev (d :: t)` ripples
//! to `rev t @ [d]`, which gives `F1(rev a, b)`. A refinement stays only if the front moves on
//! outwards. Next `@` takes the front across to `b`, both sides of the step are the same, and what
//! is left of `F` can be the identity: `rev a @ b` is conserved.
//!
//! The front must move on every path round the loop, and at most three functions are put in.

use hornpipe_logic::{Atom, Binder, Clause, Op, PredicateId, Term};
use hornpipe_rewrite::lists::{Graph, is_plain};
use itertools::Itertools;

use super::Table;
use super::restate::View;
use crate::knowledge::{Formulas, Knowledge};
use crate::prover::{Prover, Stage, cases};

/// How often the unknown function is refined.
const DEPTH: usize = 3;
/// The most refinements that are tried at once.
const WIDTH: usize = 60;

/// One way round the loop.
struct Turn<'a> {
    graph: Graph<'a>,
    before: &'a Atom,
    after: &'a Atom,
}

/// What becomes of the difference that a turn makes to a term.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ripple {
    /// It is gone.
    Fertilised,
    /// It is a wave front around the whole term, before or after.
    Outside,
    Blocked,
}

impl Turn<'_> {
    fn sides(&self, term: &Term) -> [Term; 2] {
        [self.before, self.after].map(|atom| term.instantiate(&atom.arguments))
    }

    fn ripple(&mut self, term: &Term) -> Ripple {
        let [before, after] = self.sides(term);
        if self.graph.are_equal(&before, &after) {
            Ripple::Fertilised
        } else if self.graph.wraps(&before, &after) || self.graph.wraps(&after, &before) {
            Ripple::Outside
        } else {
            Ripple::Blocked
        }
    }
}

/// Equations between what the loop at `predicate` conserves and what that is at first, if the
/// `guesses` hold.
pub(crate) fn conserved<'a>(
    knowledge: &Knowledge<'a>,
    guesses: &Formulas,
    prover: &mut Prover<'a>,
    predicate: PredicateId,
    table: &Table,
) -> Vec<Term> {
    let (mut turns, mut entries) = (Vec::new(), Vec::new());
    for clause in &knowledge.system.clauses {
        let Some(after) = clause.head.atom().filter(|it| it.predicate == predicate) else {
            continue;
        };
        match clause.body.iter().find(|it| it.predicate == predicate) {
            Some(before) => turns.extend(
                cases(&knowledge.supposing(guesses, clause), false).iter().map(|case| Turn {
                    graph: prover.graph(case, &[]),
                    before,
                    after,
                }),
            ),
            None => entries.push((clause, after)),
        }
    }
    if turns.is_empty() {
        return Vec::new();
    }
    let parameters = Binder::vars(table.parameters, 0);
    let outcomes = ripple(prover, &mut turns, &parameters);
    let constant = parameters.iter().zip(outcomes).filter(|it| it.1 == Ripple::Fertilised);
    let constant = constant.map(|it| it.0.clone()).collect_vec();
    let quantities = refine(prover, &mut turns, table, &constant);

    let mut equations = Vec::new();
    for (clause, head) in entries {
        let mut view =
            View::new(prover, &knowledge.supposing(guesses, clause), clause, head, &constant);
        let initial = quantities.iter().map(|it| it.instantiate(&head.arguments)).collect_vec();
        initial.iter().for_each(|term| view.graph.mention(term));
        prover.rewrite(&mut view.graph, Stage::Speculate, &[]);
        let initial = view.express(&initial);
        let pairs = initial.into_iter().zip(&quantities).filter_map(|(it, now)| Some((it?, now)));
        equations.extend(pairs.filter(|(initial, now)| table.holds(&initial.equals(now))));
    }
    // Of `rev s = rev a @ b` and `s = rev b @ a`, one will do: the one that the clauses speak of.
    let called = knowledge.system.clauses.iter().flat_map(Clause::terms).flat_map(Term::calls);
    let called = called.map(|call| call.0).unique().collect_vec();
    equations.sort_by_key(|(initial, _)| !initial.calls().iter().any(|it| called.contains(&it.0)));
    let equations =
        equations.into_iter().unique_by(|it| it.1.vars().into_iter().sorted().collect_vec());
    equations.map(|(initial, now)| initial.equals(now)).collect()
}

/// For each of `terms`, the worst that any turn does to it.
fn ripple(prover: &mut Prover, turns: &mut [Turn], terms: &[Term]) -> Vec<Ripple> {
    let mut worst = vec![Ripple::Fertilised; terms.len()];
    for turn in turns {
        let alive = (0..terms.len()).filter(|at| worst[*at] != Ripple::Blocked).collect_vec();
        let mut trial = Turn { graph: turn.graph.clone(), ..*turn };
        alive.iter().flat_map(|at| turn.sides(&terms[*at])).for_each(|it| trial.graph.mention(&it));
        prover.rewrite(&mut trial.graph, Stage::Speculate, &[]);
        alive.into_iter().for_each(|at| worst[at] = worst[at].max(trial.ripple(&terms[at])));
    }
    worst
}

/// Instantiates the unknown function from the inside, and gives the terms that are conserved.
fn refine(prover: &mut Prover, turns: &mut [Turn], table: &Table, constant: &[Term]) -> Vec<Term> {
    let signature = table.signature;
    let varying =
        |term: &Term| term.vars().into_iter().filter(|it| !constant.contains(&it.clone().into()));
    let singletons = table.subjects.iter().cartesian_product(signature.all_lists());
    let singletons =
        singletons.filter(|(it, lists)| *it.sort() == lists.list.element && !constant.contains(it));
    let singletons = singletons.map(|(it, lists)| lists.concatenate(std::slice::from_ref(it)));
    let mut arguments = table.subjects.iter().cloned().chain(singletons).collect_vec();
    arguments.retain(|it| is_plain(it.sort()) || varying(it).next().is_some());
    let (mut tried, mut conserved) = (Vec::new(), Vec::<Term>::new());
    for _ in 0..DEPTH {
        let fixed =
            table.subjects.iter().filter(|it| constant.contains(it) && !arguments.contains(it));
        let pool = arguments.iter().chain(fixed).cloned().collect_vec();
        let functions =
            signature.vocabulary.iter().filter(|id| !is_plain(&signature.functions[**id].result));
        let calls = functions.flat_map(|id| signature.calls(*id, &pool));
        let is_new = |call: &Term| {
            let Some((op, operands)) = call.as_app() else { return false };
            let used = operands.iter().flat_map(varying).collect_vec();
            let is_padded = matches!(op, Op::Call(id) if signature.is_append(*id))
                && operands.iter().any(|it| varying(it).next().is_none());
            let is_repeated = !call
                .calls()
                .iter()
                .map(|it| it.0)
                .filter(|id| !signature.is_append(*id))
                .all_unique();
            used.iter().any(|it| !is_plain(&it.sort))
                && used.iter().all_unique()
                && !is_padded
                && !is_repeated
                && !tried.contains(call)
                && !conserved.iter().any(|it| varying(it).all(|var| used.contains(&var)))
        };
        let known = arguments.iter().map(|it| table.column(it)).collect_vec();
        let calls = calls.filter(is_new).sorted_by_key(Term::size).collect_vec();
        tried.extend_from_slice(&calls);
        // A term that the samples do not tell from an earlier one is taken to be the same.
        let seen =
            |call: &Term| table.column(call).filter(|it| it.len() > 1).ok_or_else(|| call.clone());
        let calls = calls
            .into_iter()
            .take(3 * WIDTH)
            .map(|it| (seen(&it), it))
            .unique_by(|it| it.0.clone());
        let calls = calls.filter(|it| {
            it.0.as_ref().ok().is_none_or(|own| !known.iter().flatten().contains(own))
        });
        let calls = calls.map(|it| it.1).take(WIDTH).collect_vec();
        for (outcome, call) in ripple(prover, turns, &calls).into_iter().zip(calls) {
            match outcome {
                Ripple::Fertilised => conserved.push(call),
                Ripple::Outside => arguments.push(call),
                Ripple::Blocked => {}
            }
        }
    }
    conserved
}
