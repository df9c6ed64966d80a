//! Bounds on elements that the samples suggest.
//!
//! `least` and `greatest` are the extremes of a list of integers that is not empty. Lemmas about
//! order are stated with them, so that what is left of such a proof is linear arithmetic.

use hornpipe_logic::{Extreme, Sort, Term};
use itertools::{Itertools, iproduct};

use super::Table;

/// Which lists are not empty, which tests all their elements pass, and how their extremes and the
/// other `subjects` are ordered.
pub(super) fn bounds(table: &Table, subjects: &[Term]) -> Vec<Term> {
    let lists = subjects
        .iter()
        .filter_map(|it| Some((it, table.signature.lists(it.sort())?)))
        .collect_vec();
    let mut found = lists.iter().map(|(it, lists)| lists.is_empty(it).not()).collect_vec();
    for (formula, (list, _)) in iproduct!(table.uniformities, &lists) {
        let vars = formula.vars().into_iter().sorted().collect_vec();
        match &vars[..] {
            [own] if own.sort == *list.sort() => {
                found.push(formula.instantiate(&[(*list).clone()]))
            }
            // Bounds by another variable come below.
            [own, other] if own.sort == *list.sort() && formula.disjuncts().len() == 1 => {
                let others = subjects.iter().filter(|it| *it.sort() == other.sort);
                found.extend(others.map(|it| formula.instantiate(&[(*list).clone(), it.clone()])));
            }
            _ => {}
        }
    }
    let signature = table.signature;
    let tests =
        signature.vocabulary.iter().filter(|id| signature.functions[**id].result == Sort::Bool);
    // A loop that builds a list backwards has the order that it is after in the reversal.
    let reversals = lists
        .iter()
        .map(|(it, lists)| signature.call(lists.rev, vec![(*it).clone()]))
        .collect_vec();
    found.extend(tests.flat_map(|id| signature.calls(*id, &reversals)));
    if !table.has_orders() {
        return found;
    }
    // Each stands for a range of integers: when it is empty, and its ends.
    let numbers = subjects.iter().filter(|it| *it.sort() == Sort::Int);
    let points = numbers.map(|it| (Term::from(false), it.clone(), it.clone()));
    let ranges = lists.iter().filter_map(|(it, lists)| {
        let [least, greatest] = Extreme::ALL.map(|end| lists.extreme(end, it));
        Some((lists.is_empty(it), least?, greatest?))
    });
    let ranges = ranges.collect_vec();
    // A caller that puts an element in front of a result has to know how far its elements reach.
    for pair in ranges.iter().filter(|_| table.is_summary).permutations(2) {
        let [(no_part, least, greatest), (no_whole, low, high)] = &pair[..] else { continue };
        let within = [low.le(least), greatest.le(high)].map(|it| Term::and([no_whole.not(), it]));
        found.extend(within.map(|it| Term::or([no_part.clone(), it])));
    }
    for pair in points.chain(ranges).permutations(2) {
        let [(no_low, _, low), (no_high, high, _)] = &pair[..] else { continue };
        let orders =
            [low.lt(high), low.le(high)].map(|it| Term::or([no_low.clone(), no_high.clone(), it]));
        found.extend(orders.into_iter().find(|order| table.holds(order)));
    }
    found
}
