//! Gives nil its name in OCaml, where each type of cell has its own.
//!
//! A pointer program has forgotten those types, so they are recovered from how locations are used.

use hornpipe_logic::heap::{
    Definitions, Heap, Record, RecordId, Role, ShapeId, Slot, nil, variable,
};
use hornpipe_logic::{Name, Op, Term};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

/// What a link to each kind of cell is when it leads nowhere.
pub(super) struct Nils(IndexVec<RecordId, Name>);

impl Nils {
    /// Those of the cells of `source`. A type without a constant is linked through options.
    pub(super) fn new(source: &hornpipe_core::Program, definitions: &Definitions) -> Self {
        let datatypes = source.types.cells.iter().map(|data| &source.types.datatypes[*data]);
        let of_record = |record: &Record| {
            let mut constructors = datatypes.clone().map(|datatype| &datatype.constructors);
            let own = constructors
                .find(|all| all.iter().any(|it| it.name.as_ref() == Some(&record.name)));
            let constant = own.and_then(|all| all.iter().find(|it| it.fields.is_empty()));
            constant.and_then(|it| it.name.clone()).unwrap_or_else(|| "None".into())
        };
        Self(definitions.records.iter().map(of_record).collect())
    }

    /// Replaces each nil in `formulas` by a new one of their `variables` that has its name.
    pub(super) fn name(
        &self,
        definitions: &Definitions,
        formulas: &mut [Heap],
        variables: &mut Vec<Slot>,
    ) {
        let (pointees, first) = (Pointees::new(definitions, formulas), variables.len());
        let roles: Vec<_> = variables.iter().map(|slot| slot.role).collect();
        let mut named = |holder| {
            let name = pointees.of(holder).map(|record| &self.0[record]).or(self.0.first());
            let slot = Slot::new(name.cloned().unwrap_or_else(|| "None".into()), Role::Location);
            if !variables[first..].contains(&slot) {
                variables.push(slot.clone());
            }
            variable(variables.iter().rposition(|it| *it == slot).expect("it is there") as u32)
        };
        for heap in formulas {
            for (holder, term) in locations(definitions, heap).filter(|(_, term)| **term == nil()) {
                *term = named(holder);
            }
            for fact in &mut heap.pure {
                let is_denied = matches!(fact.as_app(), Some((Op::Not, _)));
                let equation = if is_denied { fact.not() } else { fact.clone() };
                let Some((Op::Eq, sides)) = equation.as_app() else { continue };
                let location = sides
                    .iter()
                    .filter_map(Term::as_var)
                    .find(|it| roles[it.id as usize] == Role::Location);
                if let Some(var) = location.filter(|_| sides.contains(&nil())) {
                    let equation = variable(var.id).equals(&named(Holder::Variable(var.id)));
                    *fact = if is_denied { equation.not() } else { equation };
                }
            }
        }
    }
}

/// The fields and arguments in `heap` that are locations.
fn locations<'a>(
    definitions: &'a Definitions,
    heap: &'a mut Heap,
) -> impl Iterator<Item = (Holder, &'a mut Term)> {
    let fields = heap.cells.iter_mut().flat_map(|cell| {
        let (record, slots) = (cell.record, &definitions.records[cell.record].fields);
        (0..).map(move |index| Holder::Field(record, index)).zip(&mut cell.fields).zip(slots)
    });
    let arguments = heap.instances.iter_mut().flat_map(|instance| {
        let (shape, slots) = (instance.shape, &definitions.shapes[instance.shape].parameters);
        (0..)
            .map(move |index| Holder::Parameter(shape, index))
            .zip(&mut instance.arguments)
            .zip(slots)
    });
    fields.chain(arguments).filter(|(_, slot)| slot.role == Role::Location).map(|(place, _)| place)
}

/// A place that holds a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Holder {
    /// A variable of the formulas.
    Variable(u32),
    Field(RecordId, usize),
    Parameter(ShapeId, usize),
    /// A local variable of a rule.
    Local(ShapeId, usize, u32),
}

/// A kind of cell for each holder that is tied to one.
#[derive(Debug, Default)]
struct Pointees {
    known: FxHashMap<Holder, RecordId>,
    /// Pairs that hold the same value somewhere.
    ties: Vec<[Holder; 2]>,
}

impl Pointees {
    fn new(definitions: &Definitions, formulas: &[Heap]) -> Self {
        let mut found = Self::default();
        formulas.iter().for_each(|heap| found.add(definitions, heap, Holder::Variable));
        for (id, shape) in definitions.shapes.iter_enumerated() {
            for (position, rule) in shape.rules.iter().enumerate() {
                found.add(definitions, &rule.body, |var| match var as usize {
                    index if index < shape.parameters.len() => Holder::Parameter(id, index),
                    _ => Holder::Local(id, position, var),
                });
            }
        }
        while let Some((holder, record)) = found.next() {
            found.known.insert(holder, record);
        }
        found
    }

    fn of(&self, holder: Holder) -> Option<RecordId> {
        self.known.get(&holder).copied()
    }

    /// A holder that is not known, but is tied to one that is.
    fn next(&self) -> Option<(Holder, RecordId)> {
        let pairs = self.ties.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
        pairs.filter(|pair| self.of(pair.0).is_none()).find_map(|(a, b)| Some((a, self.of(b)?)))
    }

    fn add(&mut self, definitions: &Definitions, heap: &Heap, holder: impl Fn(u32) -> Holder) {
        let holder = |term: &Term| Some(holder(term.as_var()?.id));
        self.known
            .extend(heap.cells.iter().filter_map(|it| Some((holder(&it.address)?, it.record))));
        for (place, term) in locations(definitions, &mut heap.clone()) {
            self.ties.extend(holder(term).map(|held| [place, held]));
        }
        for fact in &heap.pure {
            if let Some((Op::Eq, [a, b])) = fact.as_app() {
                self.ties.extend(holder(a).zip(holder(b)).map(<[_; 2]>::from));
            }
        }
    }
}
