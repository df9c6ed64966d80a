//! Conjectures about a function on the result of another.

use hornpipe_logic::{Extreme, FunctionId, Op, Sort, Term};
use itertools::{Itertools, iproduct};

use super::{Conjecture, Conjectures, Subject};
use crate::lists::Lists;

impl Subject<'_> {
    /// How `outer` moves past `inner`.
    pub(super) fn of_nested(
        &self,
        outer: FunctionId,
        position: usize,
        inner: FunctionId,
    ) -> Conjectures {
        let signature = self.signature;
        let nestings = |side: &Term| {
            let calls = side.calls().into_iter().filter(|call| call.0 == outer);
            let callee = |call: (_, Vec<Term>)| match call.1[position].as_app()? {
                (Op::Call(id), _) => Some(*id),
                _ => None,
            };
            calls.filter_map(callee).collect_vec()
        };
        let functions = signature.vocabulary.iter().copied().chain([outer]).unique().collect_vec();
        let mut sides = self.sides(&functions);
        // Nothing is simpler than `@`, so a lemma for it leaves no blockage at all.
        sides.retain(|side| {
            nestings(side).iter().all(|it| *it != inner && !signature.is_append(inner))
        });
        sides.sort_by_cached_key(|side| nestings(side).len());

        let arguments = self.term.as_app().map_or(&[][..], |app| app.1);
        let at = |value: &Term| {
            let mut arguments = arguments.to_vec();
            arguments[position] = value.clone();
            arguments
        };
        let result = &arguments[position];
        let own = self.vars().into_iter().take(signature.functions[inner].parameters.len());
        let parts = own.filter(|var| var.sort() == result.sort()).collect_vec();
        let on_parts = parts.iter().map(|part| signature.call(outer, at(part))).collect_vec();
        let lists = signature.lists(result.sort());
        let seams = lists.filter(|it| it.append == inner).map(|it| seams(it, &parts, &on_parts));

        let piecewise = || {
            let of_outer = iproduct!(signature.uniformities(outer), &parts);
            let guards = of_outer.map(|(guard, part)| guard.instantiate(&at(part)));
            let tests =
                functions.iter().filter(|id| signature.functions[**id].result == Sort::Bool);
            let tests = tests.flat_map(|id| signature.calls(*id, &self.vars()));
            tests.chain(guards).chain(signature.uniformities(inner).iter().cloned()).find_map(
                |guard| {
                    Some(guard.ite(self.side(&sides, &guard)?, self.side(&sides, &guard.not())?))
                },
            )
        };
        let always = true.into();
        let side = self.side(&sides, &always).cloned();
        let side = side.or_else(|| self.side(&seams?, &always).cloned()).or_else(piecewise);
        let equation = side.map(|side| self.conjecture(self.term.equals(&side), None));
        let is_empty = lists.map_or(false.into(), |lists| lists.is_empty(result));
        Conjectures { equation, facts: self.comparisons(&on_parts, &is_empty) }
    }

    /// How the term compares with what its function gives on the parts of the argument.
    fn comparisons(&self, on_parts: &[Term], is_empty: &Term) -> Vec<Conjecture> {
        let (term, parts) = (&self.term, || on_parts.iter().cloned());
        let groups = match term.sort() {
            _ if on_parts.is_empty() => Vec::new(),
            Sort::Bool => {
                vec![vec![Term::and(parts()).implies(term)], vec![term.implies(&Term::or(parts()))]]
            }
            Sort::Int => {
                let (sum, one) = (Term::sum(parts()), Term::int(1));
                let bounds =
                    |near: Term, far| vec![near.clone(), Term::or([is_empty.clone(), near]), far];
                vec![
                    bounds(term.le(&sum), term.le(&sum.plus(&one))),
                    bounds(sum.le(term), sum.le(&term.plus(&one))),
                ]
            }
            _ => Vec::new(),
        };
        groups.into_iter().filter_map(|formulas| self.first(formulas, None)).collect()
    }
}

/// What a function may give on `a @ b` if it treats the empty list apart, or compares neighbours.
fn seams(lists: &Lists, parts: &[Term], results: &[Term]) -> Vec<Term> {
    let ([a, b], [on_a, on_b]) = (parts, results) else { return Vec::new() };
    let mut joints = vec![on_a.clone(), on_b.clone()];
    if *on_a.sort() == Sort::Int {
        joints.extend(Extreme::ALL.map(|end| end.of(on_a, on_b)));
    }
    for (low, high) in [(a, b), (b, a)].into_iter().filter(|_| *on_a.sort() == Sort::Bool) {
        let ends = lists.extreme(Extreme::Greatest, low).zip(lists.extreme(Extreme::Least, high));
        let orders = ends.into_iter().flat_map(|(low, high)| [low.le(&high), low.lt(&high)]);
        joints.extend(orders.map(|order| Term::and([on_a.clone(), on_b.clone(), order])));
    }
    joints
        .iter()
        .map(|joint| lists.is_empty(a).ite(on_b, &lists.is_empty(b).ite(on_a, joint)))
        .collect()
}
