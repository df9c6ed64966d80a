//! Equations that the samples suggest: between calls, concatenations and permutations.

use std::hash::BuildHasher;

use hornpipe_logic::{Binder, Extreme, Op, Term, Value};
use hornpipe_rewrite::lists::{Lists, is_plain};
use itertools::{Itertools, iproduct};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Table;
use crate::prover::has_call;

/// The most terms that are compared.
const TERM_LIMIT: usize = 150;
/// The most calls on calls that are looked at.
const NESTED_LIMIT: usize = 1500;
/// A concatenation has at most this many parts, and a list is cut up in at most this many ways.
const LONGEST: usize = 5;
const WAYS: usize = 4;
/// The most parts whose subsets are compared.
const SUBSET_LIMIT: usize = 10;

/// Terms that the samples tell apart, and equations for those that they do not.
struct Bank<'a> {
    table: &'a Table<'a>,
    terms: Vec<(Term, Vec<Value>)>,
    equations: Vec<Term>,
}

impl<'a> Bank<'a> {
    /// The bank of the subjects of `table`.
    fn new(table: &'a Table<'a>) -> Self {
        let mut bank = Self { table, terms: Vec::new(), equations: Vec::new() };
        bank.extend(table.subjects.iter().cloned());
        bank
    }

    fn extend(&mut self, terms: impl IntoIterator<Item = Term>) {
        for term in terms.into_iter().take(TERM_LIMIT.saturating_sub(self.terms.len())) {
            let Some(column) = self.table.column(&term) else { continue };
            let constant = column.iter().all_equal_value().ok().filter(|it| match it {
                Value::Data(_, fields) => fields.is_empty(),
                _ => true,
            });
            let same = self.terms.iter().find(|it| it.1 == column).map(|it| it.0.clone());
            match same.or_else(|| constant.map(Value::to_term)).filter(|_| term.fresh_id() > 0) {
                Some(same) if are_apart([&same, &term]) => self.equations.push(same.equals(&term)),
                Some(_) => {}
                None => self.terms.push((term, column)),
            }
        }
    }

    fn terms(&self) -> Vec<Term> {
        self.terms.iter().map(|it| it.0.clone()).collect()
    }
}

/// Whether no two of `terms` are about the same data. An equation between such is seldom of use.
fn are_apart<'t>(terms: impl IntoIterator<Item = &'t Term>) -> bool {
    terms.into_iter().flat_map(Term::vars).filter(|var| !is_plain(&var.sort)).all_unique()
}

/// The subjects that differ from each other, and are not constant unless they are constants.
pub(super) fn distinct(table: &Table) -> Vec<Term> {
    Bank::new(table).terms()
}

/// Equations between calls on the parameters, and between concatenations of such.
pub(super) fn equations(table: &Table) -> Vec<Term> {
    let signature = table.signature;
    let functions = signature.vocabulary.iter().filter(|id| !signature.is_append(**id));
    let calls =
        |pool: &[Term]| functions.clone().flat_map(|id| signature.calls(*id, pool)).collect_vec();
    let mut bank = Bank::new(table);
    let distinct = bank.terms();
    let others =
        Binder::vars(table.parameters, 0).into_iter().filter(|it| !table.subjects.contains(it));
    bank.terms.extend(others.filter_map(|it| Some((it.clone(), table.column(&it)?))));
    let simple = calls(&distinct);
    bank.extend(simple.iter().cloned());

    // The cell that a loop stands on has its element apart from those that follow.
    let pairs = distinct.iter().permutations(2).filter_map(|pair| {
        let lists = signature.lists(pair[1].sort())?;
        let fits = [lists.list.sort(), lists.list.element.clone()].contains(pair[0].sort());
        fits.then(|| lists.concatenate(&[pair[0].clone(), pair[1].clone()]))
    });
    let (appends, conses): (Vec<_>, Vec<_>) = pairs.partition(has_call);
    let mut pool = bank.terms();
    pool.retain(|it| distinct.contains(it) || !is_plain(it.sort()));
    let is_reversal = |it: &Term| {
        signature
            .all_lists()
            .iter()
            .any(|lists| matches!(it.as_app(), Some((Op::Call(id), _)) if *id == lists.rev))
    };
    let wholes = pool.iter().filter(|it| !is_plain(it.sort())).chain(&appends).chain(&conses);
    let wholes = wholes.filter_map(|it| Some((it.clone(), table.column(it)?))).collect_vec();
    pool.extend(conses);
    let nested = calls(&pool).into_iter().filter(|it| {
        let called = it.calls().into_iter().map(|call| call.0).collect_vec();
        !is_plain(it.sort())
            && it.as_app().is_some_and(|app| are_apart(app.1))
            && called.iter().all_unique()
            && !(simple.contains(it) || called.len() == 1 && is_reversal(it))
    });
    let nested = nested.sorted_by_key(Term::size).take(NESTED_LIMIT);
    // Of two that the samples do not tell apart, as `merge a b` and `merge b a`, only one may be provable.
    let nested = nested.filter(|it| occurs_in_one(table, it, &wholes)).take(TERM_LIMIT);
    let nested = nested.filter_map(|it| Some((it.clone(), table.column(&it)?)));
    let (known, new): (Vec<_>, Vec<_>) =
        nested.partition(|it| bank.terms.iter().any(|old| old.1 == it.1));
    bank.extend(known.into_iter().map(|it| it.0));
    bank.terms.extend(new.into_iter().filter(|it| !it.1.iter().all_equal()));

    let mut found = bank.equations;
    for lists in signature.all_lists() {
        let spelt = |(term, column): &(Term, Vec<Value>)| Spelt::of(lists, table, term, column);
        let parts = bank.terms.iter().filter_map(spelt).collect_vec();
        for whole in wholes.iter().filter_map(spelt) {
            let mut cutter =
                Cutter { whole: &whole, parts: &parts, chosen: Vec::new(), found: Vec::new() };
            cutter.cut(&vec![0; whole.rows.len()]);
            found.extend(
                cutter.found.iter().map(|word| whole.term.equals(&lists.concatenate(word))),
            );
        }
    }
    found
}

/// Whether one of `wholes` contains `part` on every sample. Most terms fail on the first few.
fn occurs_in_one(table: &Table, part: &Term, wholes: &[(Term, Vec<Value>)]) -> bool {
    let mut wholes = wholes
        .iter()
        .filter(|it| it.0.sort() == part.sort() && are_apart([&it.0, part]))
        .collect_vec();
    let is_list = table.signature.lists(part.sort()).is_some();
    for (at, row) in table.spread().enumerate() {
        let Some(value) = table.signature.evaluate(part, row).filter(|_| !wholes.is_empty()) else {
            return false;
        };
        let run = elements(&value);
        wholes.retain(|(_, column)| match is_list {
            true => run.is_empty() || elements(&column[at]).windows(run.len()).contains(&&run[..]),
            false => column[at] == value,
        });
    }
    !wholes.is_empty()
}

fn elements(mut list: &Value) -> Vec<&Value> {
    let mut found = Vec::new();
    while let Value::Data(_, fields) = list
        && let [head, tail] = &fields[..]
    {
        found.push(head);
        list = tail;
    }
    found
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
        let hashes = |list| elements(list).into_iter().map(hash).collect();
        let rows = match term.sort() {
            sort if *sort == lists.list.sort() => column.iter().map(hashes).collect(),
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
                && are_apart(self.chosen.iter().chain([&part.term, &self.whole.term]))
                && !self.whole.term.any(&mut |it| *it == part.term)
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
        let measures = measures.chain(extremes.filter(|_| table.is_summary && table.has_orders()));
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
