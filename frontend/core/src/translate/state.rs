//! Mutable cells and arrays, and the tables that hold them.
//!
//! A table maps integer indices to values. With no index it is the value itself. Otherwise it is
//! an SMT array for each leaf, or a relation that passes the value to a continuation, or nothing
//! at all where the encoding forgets the elements.

use std::collections::BTreeSet;

use hornpipe_logic::hochc::{Expr, HigherSort};
use hornpipe_logic::{Sort, Term};

use super::Translator;

use super::formula::{Operand, Step};
use super::path::Path;
use super::shapes::Node;
use super::value::{Layout, Value, stored};
use crate::{ConstructorId, Type};

const NEXT_ADDRESS: usize = 0;
const TABLES: usize = 1;

/// A mutable field, an element of an array, or a whole array.
pub(super) struct Cell {
    region: Node,
    /// Which of the region's tables holds it.
    table: usize,
    /// Its address and its index, as far as it has them.
    indices: Vec<Term>,
}

impl Cell {
    pub(super) fn array(region: Node, array: &Value, index: Option<&Term>) -> Self {
        Self {
            region,
            table: 0,
            indices: array[1].as_term().into_iter().chain(index).cloned().collect(),
        }
    }
}

impl Translator<'_> {
    pub(super) fn field_cell(
        &self,
        region: Node,
        c: ConstructorId,
        block: &Value,
        field: usize,
    ) -> Cell {
        let address = block.parts().last().and_then(Value::as_term);
        let table = self.flow.shapes.first_field(c) + field;
        Cell { region, table, indices: address.into_iter().cloned().collect() }
    }

    /// Gives each region its state before anything is allocated in it.
    pub(super) fn open_regions(&mut self, regions: &BTreeSet<Node>, path: &mut Path) {
        for &region in regions {
            let mut state = self.placeholder(&self.layouts.state(region));
            if self.flow.receives_from_outside(region) && self.effects.is_addressed(region) {
                state = self.arbitrary_state(region, state, path);
            }
            path.store.insert(region, state);
        }
    }

    /// `state`, with anything in its tables.
    pub(super) fn arbitrary_state(&mut self, region: Node, state: Value, path: &mut Path) -> Value {
        let (layout, name) = (self.layouts.state(region), self.flow.region_name(region));
        let cells = self.layouts.cells(region).into_iter().zip(layout.parts()[TABLES].parts());
        let tables = cells.map(|(cell, table)| match (cell, table) {
            (None, _) => Value::unit(),
            (Some(cell), _) if self.dimensions(region) == 0 => self.arbitrary(cell, &name, path),
            (Some(_), Layout::Group(_)) => self.unknown(&name, table, path),
            (Some(cell), Layout::Leaf { sort, .. }) => {
                self.arbitrary_table(sort, path, |this, path| this.arbitrary(cell, "element", path))
            }
        });
        state.with(&[TABLES], tables.collect())
    }

    fn dimensions(&self, region: Node) -> usize {
        let is_array = matches!(self.flow.shapes.ty(region), Type::Array(_));
        usize::from(self.effects.is_addressed(region)) + usize::from(is_array)
    }

    /// An address that no cell of the region has had, if its cells have addresses.
    pub(super) fn allocate(&mut self, region: Node, path: &mut Path) -> Value {
        let state = &path.store[&region];
        let address = state[NEXT_ADDRESS].clone();
        if let Some(address) = address.as_term() {
            let state = state.with(&[NEXT_ADDRESS], address.plus(&Term::int(1)).into());
            path.store.insert(region, state);
        }
        address
    }

    pub(super) fn read(&mut self, cell: &Cell, path: &mut Path) -> Value {
        let table = path.store[&cell.region][TABLES][cell.table].clone();
        let content = self.layouts.of(self.flow.shapes.part(cell.region, cell.table));
        match &table {
            _ if cell.indices.is_empty() => table,
            Value::Relation(relation) => {
                self.look_up(relation, &cell.indices, &content, false, path)
            }
            _ if table.parts().is_empty() => self.unknown("element", &content, path),
            _ => {
                let select = |array: &Value| {
                    cell.indices.iter().fold(array.term().clone(), |a, i| a.select(i))
                };
                content.restore(table.parts().iter().map(select))
            }
        }
    }

    /// Stores `value` in the cell, or in all elements if it is a whole array.
    pub(super) fn write(&mut self, cell: &Cell, value: &Value, path: &mut Path) {
        let state = path.store[&cell.region].clone();
        let dimensions = self.dimensions(cell.region);
        let table = match &state[TABLES][cell.table] {
            _ if dimensions == 0 => value.clone(),
            Value::Relation(old) => {
                let sort = self.problem.sort_of(old);
                self.overlay(&sort, &cell.indices, Some(value), std::slice::from_ref(old), path)
            }
            arrays => (arrays.parts().iter().zip(stored(value)))
                .map(|(array, leaf)| updated(array.term(), &cell.indices, dimensions, &leaf).into())
                .collect(),
        };
        let table = self.abbreviate(&self.flow.region_name(cell.region), table, path);
        path.store.insert(cell.region, state.with(&[TABLES, cell.table], table));
    }

    pub(super) fn array_make(
        &mut self,
        region: Node,
        length: Term,
        element: &Value,
        path: &mut Path,
    ) -> Value {
        let array = [length.into(), self.allocate(region, path)].into_iter().collect();
        self.write(&Cell::array(region, &array, None), element, path);
        array
    }

    pub(super) fn array_literal(
        &mut self,
        region: Node,
        elements: &[Value],
        path: &mut Path,
    ) -> Value {
        let Some(first) = elements.first() else {
            return self.placeholder(&self.layouts.of(region));
        };
        let array = self.array_make(region, Term::int(elements.len()), first, path);
        for (index, element) in elements.iter().enumerate().skip(1) {
            self.write(&Cell::array(region, &array, Some(&Term::int(index))), element, path);
        }
        array
    }

    /// What a relational table holds at `indices`. Without `keep`, the table is not consulted if
    /// the result has no use.
    pub(super) fn look_up(
        &mut self,
        table: &Expr,
        indices: &[Term],
        content: &Layout,
        keep: bool,
        path: &mut Path,
    ) -> Value {
        let applied = table.apply(indices.iter().cloned().map(Expr::individual));
        let mut symbols = Vec::new();
        let element = self.parameter("element", content, &mut symbols);
        self.formula.advance(&mut path.point, |next| Step::LookUp {
            table: applied,
            symbols,
            keep,
            next,
        });
        element
    }

    /// The relational table that holds `value` where the first indices are `at`, and elsewhere
    /// whatever any of `others` holds.
    pub(super) fn overlay(
        &mut self,
        sort: &HigherSort,
        at: &[Term],
        value: Option<&Value>,
        others: &[Expr],
        path: &mut Path,
    ) -> Value {
        let parameters = self.table_parameters(sort);
        let is_here =
            parameters.iter().zip(at).map(|(i, at)| Term::var(i.raw(), Sort::Int).equals(at));
        let is_here = Term::and(is_here);
        let continuation = Expr::symbol(parameters[parameters.len() - 1]);
        let here = Expr::or(value.map(|value| continuation.apply(value.arguments())));
        let elsewhere =
            Expr::or(others.iter().map(|other| self.problem.call(other.clone(), &parameters)));
        let cases = [(is_here.clone(), here), (is_here.not(), elsewhere)];
        let body = Expr::or(cases.map(|(test, then)| Expr::and([Expr::constraint(test), then])));
        let symbol = self.problem.declare("elements", sort.clone());
        let table = Operand::Done(Expr::lambda(parameters, body));
        self.formula.advance(&mut path.point, |next| Step::Bind(symbol, table, next));
        Value::Relation(Expr::symbol(symbol))
    }

    /// Symbols for the indices and the continuation of a relational table.
    pub(super) fn table_parameters(
        &mut self,
        sort: &HigherSort,
    ) -> Vec<hornpipe_logic::hochc::Symbol> {
        let declare = |sort: &HigherSort| match sort {
            HigherSort::First(_) => self.problem.declare("i", sort.clone()),
            HigherSort::Relation(_) => self.continuation("found", sort.clone()),
        };
        sort.parameters().iter().map(declare).collect()
    }
}

/// Nested arrays, with `leaf` wherever the first indices are `indices`.
fn updated(array: &Term, indices: &[Term], dimensions: usize, leaf: &Term) -> Term {
    match indices.split_first() {
        Some((index, rest)) => {
            array.store(index, &updated(&array.select(index), rest, dimensions - 1, leaf))
        }
        None => (0..dimensions).fold(leaf.clone(), |inner, _| Term::const_array(Sort::Int, &inner)),
    }
}
