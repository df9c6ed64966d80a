//! Whether patterns leave out no value, after Maranget's "Warnings for pattern matching".

use std::collections::BTreeMap;

use hornpipe_core::{DataId, Literal, Pattern};

use crate::infer::Store;

/// How many patterns are looked at. The question is NP-hard, and "no" is a safe answer: it adds
/// a check that the verifier then proves.
const EFFORT: usize = 200_000;

static ANY: Pattern = Pattern::Any;

/// The patterns for the values that are still to be looked at, the next one last.
type Row<'p> = Vec<&'p Pattern>;

pub(super) fn is_exhaustive<'p>(
    types: &Store,
    patterns: impl Iterator<Item = &'p Pattern>,
) -> bool {
    Search { types, effort: 0 }.covers(patterns.map(|pattern| vec![pattern]).collect())
}

struct Search<'s, 'a> {
    types: &'s Store<'a>,
    effort: usize,
}

impl Search<'_, '_> {
    fn covers(&mut self, mut rows: Vec<Row>) -> bool {
        if rows.iter().any(|row| row.iter().all(|pattern| matches!(pattern, Pattern::Any))) {
            return true;
        }
        if rows.is_empty() || self.effort > EFFORT {
            return false;
        }
        // Sort the rows by what they ask of the next value.
        let mut alternatives = usize::MAX;
        let mut by_head: BTreeMap<usize, (usize, Vec<Row>)> = BTreeMap::new();
        let mut defaults = Vec::new();
        while let Some(mut row) = rows.pop() {
            self.effort += row.len();
            let (heads, fields, count) = match row.pop().expect("an empty row matches") {
                Pattern::Any => {
                    defaults.push(row);
                    continue;
                }
                Pattern::Bind(_, inner) => {
                    rows.push([&row[..], &[inner]].concat());
                    continue;
                }
                Pattern::Or(left, right) => {
                    rows.extend([left, right].map(|side| [&row[..], &[side]].concat()));
                    continue;
                }
                Pattern::Tuple(fields) => (0..=0, &fields[..], 1),
                Pattern::Construct(id, fields) if id.data != DataId::EXN => {
                    let count = self.types.declarations[id.data].constructors.len();
                    (id.index..=id.index, &fields[..], count)
                }
                Pattern::Literal(Literal::Bool(value)) => {
                    (*value as usize..=*value as usize, &[][..], 2)
                }
                Pattern::Range(low, high) => (*low as usize..=*high as usize, &[][..], 256),
                // No number of these covers a type.
                Pattern::Construct(..) | Pattern::Literal(_) | Pattern::Array(_) => continue,
            };
            alternatives = count;
            row.extend(fields);
            for head in heads {
                by_head.entry(head).or_insert((fields.len(), Vec::new())).1.push(row.clone());
            }
        }
        if by_head.len() < alternatives {
            return self.covers(defaults);
        }
        by_head.into_values().all(|(arity, mut rows)| {
            rows.extend(defaults.iter().map(|row| [&row[..], &vec![&ANY; arity]].concat()));
            self.covers(rows)
        })
    }
}
