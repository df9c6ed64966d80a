//! Fits formulas to OCaml's types, in which a cell and an option of it differ, and a record is
//! never nil. A pointer program has only locations.

use hornpipe_check::entailment::Literal;
use hornpipe_logic::heap::{Definitions, Heap, Role, Slot, Spelling, nil};
use hornpipe_logic::{Term, Var};
use itertools::Itertools;

/// `heap` as it can be written, with `variables` spelt as it uses them. There is no result if the
/// types rule it out.
pub(super) fn typed(
    definitions: &Definitions,
    mut heap: Heap,
    variables: &mut Vec<Slot>,
) -> Option<Heap> {
    for (var, place) in places(definitions, &heap) {
        let slot = &mut variables[var.id as usize];
        let is_only_unwrapped = heap.exists.contains(&var) && place.wrapper.is_none();
        if slot.spelling.is_none() || is_only_unwrapped && slot.wrapper().is_some() {
            slot.spelling = Some(place);
        }
    }
    unwrap_options(definitions, &mut heap, variables);
    let has_no_nil = |side: &Term| {
        let slot = side.as_var().map(|var| &variables[var.id as usize]);
        let nameless = |it: &Slot| it.spelling.as_ref().is_none_or(|it| it.nil.is_none());
        slot.is_some_and(|it| it.role == Role::Location && nameless(it))
    };
    let is_about_nil = |fact: &mut Term| {
        let sides = Literal::of(fact).map(|it| it.sides);
        sides.is_some_and(|it| it.contains(&&nil()) && it.into_iter().any(has_no_nil))
    };
    let facts = heap.pure.extract_if(.., is_about_nil).collect_vec();
    let is_possible = |fact: &Term| {
        let is_typed = |var: Var| variables[var.id as usize].spelling.is_some();
        Literal::of(fact).is_some_and(|it| !it.equal) || !fact.vars().into_iter().any(is_typed)
    };
    facts.iter().all(is_possible).then_some(heap)
}

/// Each variable that is a field, an argument or an address in `heap`, with the spelling of that
/// place. Options come last, as a cell can be written in the place of one.
fn places(definitions: &Definitions, heap: &Heap) -> Vec<(Var, Spelling)> {
    let place = |term: &Term, spelling| Some((term.as_var()?.clone(), spelling));
    let mut copy = heap.clone();
    let inner = operands(definitions, &mut copy);
    let inner = inner.filter_map(|(term, slot)| place(term, slot.spelling.clone()?));
    let addresses = heap.cells.iter().filter_map(|it| place(&it.address, Spelling::default()));
    inner.chain(addresses).sorted_by_key(|(_, it)| it.wrapper.is_some()).collect()
}

/// The fields and the arguments in `heap`, with their slots.
fn operands<'a>(
    definitions: &'a Definitions,
    heap: &'a mut Heap,
) -> impl Iterator<Item = (&'a mut Term, &'a Slot)> {
    let cells = heap.cells.iter_mut();
    let fields =
        cells.flat_map(|it| it.fields.iter_mut().zip(&definitions.records[it.record].fields));
    let instances = heap.instances.iter_mut();
    fields.chain(
        instances
            .flat_map(|it| it.arguments.iter_mut().zip(&definitions.shapes[it.shape].parameters)),
    )
}

/// Where an option stands in the place of a cell, puts a new variable for what it holds.
fn unwrap_options(definitions: &Definitions, heap: &mut Heap, variables: &mut Vec<Slot>) {
    let mut contents = Vec::<(Term, Var)>::new();
    for (term, place) in operands(definitions, heap) {
        let is_option =
            term.as_var().is_some_and(|it| variables[it.id as usize].wrapper().is_some());
        if is_option && place.spelling.is_some() && place.wrapper().is_none() {
            let known = contents.iter().find(|it| it.0 == *term).map(|it| it.1.clone());
            let cell = known.unwrap_or_else(|| {
                let cell = Var { id: variables.len() as u32, sort: place.role.sort() };
                variables.push(place.renamed("c"));
                contents.push((term.clone(), cell.clone()));
                cell
            });
            *term = cell.into();
        }
    }
    for (option, cell) in contents {
        heap.pure.push(option.equals(&cell.clone().into()));
        heap.exists.push(cell);
    }
}
