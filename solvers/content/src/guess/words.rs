//! Equations that the samples suggest: between calls, concatenations and permutations.

use std::hash::BuildHasher;

use hornpipe_logic::{Binder, Extreme, Term, Value};
use hornpipe_rewrite::lists::{Lists, is_plain};
use itertools::{Itertools, iproduct};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Table;

/// The most terms that are compared.
const TERM_LIMIT: usize = 150;
/// A concatenation has at most this many parts, and a list is cut up in at most this many ways.
const LONGEST: usize = 5;
const WAYS: usize = 2;
/// The most parts whose subsets are compared.
const SUBSET_LIMIT: usize = 10;

/// Terms that the samples tell apart, and equations for those that they do not.
struct Bank<'a> {
    table: &'a Table<'a>,
    terms: Vec<(Term, Vec<Value>)>,
    equations: Vec<Term>,
}

impl Bank<'_> {
    /// Adds `terms`, and gives those that are new.
    fn extend(&mut self, terms: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut new = Vec::new();
        for term in terms.into_iter().take(TERM_LIMIT.saturating_sub(self.terms.len())) {
            let Some(column) = self.table.column(&term) else { continue };
            let constant = column.iter().all_equal_value().ok().filter(|it| match it {
                Value::Data(_, fields) => fields.is_empty(),
                _ => true,
            });
            let same = self.terms.iter().find(|it| it.1 == column).map(|it| it.0.clone());
            match same.or_else(|| constant.map(Value::to_term)) {
                Some(same) if term.fresh_id() > 0 => self.equations.push(same.equals(&term)),
                _ => {
                    new.push(term.clone());
                    self.terms.push((term, column));
                }
            }
        }
        new
    }
}

/// The subjects that differ from each other, and the equations between terms over the parameters.
pub(super) fn equations(table: &Table) -> (Vec<Term>, Vec<Term>) {
    let signature = table.signature;
    let mut bank = Bank { table, terms: Vec::new(), equations: Vec::new() };
    let distinct = bank.extend(table.subjects.iter().cloned());
    let others =
        Binder::vars(table.parameters, 0).into_iter().filter(|it| !table.subjects.contains(it));
    bank.terms.extend(others.filter_map(|it| Some((it.clone(), table.column(&it)?))));

    let functions =
        signature.vocabulary.iter().copied().filter(|id| !signature.is_append(*id)).collect_vec();
    let calls =
        |pool: &[Term]| functions.iter().flat_map(|id| signature.calls(*id, pool)).collect_vec();
    let simple = calls(&distinct);
    let results = bank.extend(simple.iter().cloned());
    // The cell that a loop stands on has its element apart from those that follow.
    let conses = iproduct!(&distinct, &distinct).filter_map(|(head, tail)| {
        let list = &signature.lists(tail.sort())?.list;
        (list.element == *head.sort()).then(|| list.prepend(head.clone(), tail.clone()))
    });
    let pool = distinct
        .iter()
        .cloned()
        .chain(results)
        .filter(|it| it.as_var().is_some() || !is_plain(it.sort()));
    let nested = calls(&pool.chain(conses).collect_vec()).into_iter().filter(|it| {
        let is_linear =
            it.as_app().is_some_and(|app| app.1.iter().flat_map(Term::vars).all_unique());
        let is_reversed_cons = signature
            .lists(it.sort())
            .is_some_and(|lists| matches!(it.calls()[..], [(id, _)] if id == lists.rev));
        is_linear && !is_plain(it.sort()) && !simple.contains(it) && !is_reversed_cons
    });
    let (wholes, known) = (bank.terms.len(), bank.equations.len());
    bank.extend(nested.sorted_by_key(Term::size));
    // Most equations between nested calls follow from others. One between different parameters may not.
    let nested = bank.equations.split_off(known).into_iter();
    let mut found = bank.equations;
    let is_apart = |sides: &[Term]| sides.iter().flat_map(Term::vars).all_unique();
    found.extend(nested.filter(|it| it.as_app().is_some_and(|app| is_apart(app.1))).take(WAYS));
    for lists in signature.all_lists() {
        let spelt = |(term, column): &(Term, Vec<Value>)| Spelt::of(lists, table, term, column);
        let parts = bank.terms.iter().filter_map(spelt).collect_vec();
        let wholes = bank.terms[..wholes].iter().filter(|it| *it.0.sort() == lists.list.sort());
        for whole in wholes.filter_map(spelt) {
            let mut cutter =
                Cutter { whole: &whole, parts: &parts, chosen: Vec::new(), found: Vec::new() };
            cutter.cut(&vec![0; whole.rows.len()]);
            found.extend(
                cutter.found.iter().map(|word| whole.term.equals(&lists.concatenate(word))),
            );
        }
    }
    (distinct, found)
}

/// A list or an element, with a hash of each element that it has on each sample.
struct Spelt {
    term: Term,
    rows: Vec<Vec<u64>>,
}

impl Spelt {
    fn of(lists: &Lists, table: &Table, term: &Term, column: &[Value]) -> Option<Self> {
        // Sums of these must differ, and this hash is nearly linear.
        let hash =
            |value: &Value| (FxBuildHasher.hash_one(value) | 1).wrapping_pow(3).rotate_left(29);
        let elements = |list: &Value| {
            let cells = std::iter::successors(Some(list), |cell| match cell {
                Value::Data(_, fields) => fields.get(1),
                _ => None,
            });
            cells
                .filter_map(
                    |cell| if let Value::Data(_, it) = cell { it.first().map(hash) } else { None },
                )
                .collect()
        };
        let rows = match term.sort() {
            sort if *sort == lists.list.sort() => column.iter().map(elements).collect(),
            sort if *sort == lists.list.element && table.subjects.contains(term) => {
                column.iter().map(|value| vec![hash(value)]).collect()
            }
            _ => return None,
        };
        Some(Self { term: term.clone(), rows })
    }
}

/// Finds parts that, in order, make up a list on every sample.
struct Cutter<'a> {
    whole: &'a Spelt,
    parts: &'a [Spelt],
    chosen: Vec<Term>,
    found: Vec<Vec<Term>>,
}

impl Cutter<'_> {
    /// The chosen parts cover the first `covered[i]` elements on sample `i`.
    fn cut(&mut self, covered: &[usize]) {
        let rests = self.whole.rows.iter().zip(covered).map(|(row, at)| &row[*at..]).collect_vec();
        if rests.iter().all(|rest| rest.is_empty()) {
            return self.found.push(self.chosen.clone());
        }
        for part in self.parts {
            let is_fit = self.chosen.len() < LONGEST
                && self.found.len() < WAYS
                && part.term != self.whole.term
                && rests.iter().zip(&part.rows).all(|(rest, row)| rest.starts_with(row));
            if is_fit {
                self.chosen.push(part.term.clone());
                self.cut(
                    &covered.iter().zip(&part.rows).map(|(at, row)| at + row.len()).collect_vec(),
                );
                self.chosen.pop();
            }
        }
    }
}

/// Where some of `subjects` have the same elements as some others, each measure that ignores
/// their order is the same on both.
pub(super) fn permutations(table: &Table, subjects: &[Term]) -> Vec<Term> {
    let signature = table.signature;
    let mut found = Vec::new();
    for lists in signature.all_lists() {
        let parts =
            subjects.iter().filter_map(|it| Spelt::of(lists, table, it, &table.column(it)?));
        let total = |part: Spelt| {
            let sums = part
                .rows
                .iter()
                .map(|row| row.iter().fold(0, |sum: u64, it| sum.wrapping_add(*it)));
            (
                sums.fold(0, |all: u64, sum| {
                    all.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(sum)
                }),
                part.term,
            )
        };
        let parts = parts.take(SUBSET_LIMIT).map(total).collect_vec();
        let mut by_total = FxHashMap::<u64, Vec<Term>>::default();
        let mut pairs: Vec<[Vec<Term>; 2]> = Vec::new();
        for subset in parts.iter().powerset().skip(1) {
            let sum = subset.iter().fold(0, |sum: u64, it| sum.wrapping_add(it.0));
            let subset = subset.into_iter().map(|it| it.1.clone()).collect_vec();
            let first = by_total.entry(sum).or_insert_with(|| subset.clone());
            let is_derived = pairs.iter().any(|pair| pair[1].iter().all(|it| subset.contains(it)));
            if !is_derived && first.iter().all(|it| !subset.contains(it)) {
                pairs.push([first.clone(), subset]);
            }
        }
        let whole = Term::var(table.parameters.len() as u32, lists.list.sort());
        let pool =
            subjects.iter().filter(|it| is_plain(it.sort())).chain([&whole]).cloned().collect_vec();
        let measures = signature.vocabulary.iter().flat_map(|id| signature.calls(*id, &pool));
        let measures =
            measures.filter(|it| is_plain(it.sort()) && it.fresh_id() == whole.fresh_id());
        let extremes = Extreme::ALL.into_iter().filter_map(|end| lists.extreme(end, &whole));
        let measures = measures.chain(extremes.filter(|_| table.has_orders()));
        for (measure, pair) in iproduct!(measures.collect_vec(), &pairs) {
            let [a, b] = pair.each_ref().map(|parts| {
                measure.substitute(&|var| {
                    (Some(var) == whole.as_var()).then(|| lists.concatenate(parts))
                })
            });
            found.push(a.equals(&b));
        }
    }
    found
}
