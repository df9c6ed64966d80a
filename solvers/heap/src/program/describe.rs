//! Writes some atoms of a state as an assertion, over variables of its own.

use hornpipe_check::entailment::State;
use hornpipe_check::hoare::{roles, variables};
use hornpipe_logic::heap::{Heap, Instance, Role, Sequent, Slot, nil};
use hornpipe_logic::pointer::Assertion;
use hornpipe_logic::{Sort, Term};
use itertools::Itertools;

use super::abstraction::Outlook;
use super::holders::{is_empty_list, parts_of};
use super::theory::Theory;

/// Gives the locations of a state the variables of an assertion.
pub(super) struct Describer<'a> {
    theory: &'a Theory<'a>,
    state: &'a State,
    outlook: &'a Outlook<'a>,
    assertion: Assertion,
    /// Each location in normal form, with its variable.
    names: Vec<(Term, Term)>,
}

impl<'a> Describer<'a> {
    pub(super) fn new(theory: &'a Theory, state: &'a State, outlook: &'a Outlook) -> Self {
        let bound = outlook.held.iter().map(|it| it.0.clone()).collect_vec();
        let (mut names, mut pure) = (vec![(nil(), nil())], Vec::new());
        for (var, value) in outlook.named() {
            let value = state.facts().normal(&value);
            match names.iter().find(|it| it.0 == value) {
                _ if is_empty_list(&value) => pure.push(var.equals(&value)),
                Some((_, other)) => pure.push(var.equals(other)),
                None => names.push((value, var)),
            }
        }
        for (var, (slot, value)) in variables(&bound, outlook.fixed.len()).iter().zip(&outlook.held)
        {
            if slot.role == Role::Boolean && outlook.keeps_flags {
                pure.extend(state.facts().truth(value).map(|truth| var.equals(&truth.into())));
            }
        }
        let assertion = Assertion { bound, heap: Heap { pure, ..Heap::default() } };
        Describer { theory, state, outlook, assertion, names }
    }

    fn fresh(&mut self, slot: Slot) -> Term {
        let var = Term::var(
            (self.outlook.fixed.len() + self.assertion.bound.len()) as u32,
            slot.role.sort(),
        );
        self.assertion.bound.push(slot);
        var
    }

    /// A location keeps its identity, and anything else becomes a new variable.
    fn value(&mut self, term: &Term, slot: &Slot) -> Term {
        if !self.outlook.follows(slot.role) {
            return self.fresh(slot.clone());
        }
        let value = self.state.facts().normal(term);
        if is_empty_list(&value) {
            return value;
        }
        self.names.iter().find(|it| it.0 == value).map(|it| it.1.clone()).unwrap_or_else(|| {
            let var = self.fresh(slot.clone());
            self.names.push((value, var.clone()));
            var
        })
    }

    /// Says of each list of cells whose first address has a variable that it starts there.
    fn tie_lists(&mut self) {
        let mut next = 0;
        while let Some((value, var)) = self.names.get(next).cloned() {
            next += 1;
            let Some((first, rest)) = parts_of(self.state, &value) else { continue };
            let Some((_, address)) = self.names.iter().find(|it| it.0 == *first) else { continue };
            let mut slots = self.outlook.fixed.iter().chain(&self.assertion.bound);
            let slot = var.as_var().and_then(|it| slots.nth(it.id as usize));
            let slot = slot.expect("a name is a variable").renamed("rest");
            let mut parts = [address.clone(), self.value(rest, &slot)].into_iter();
            let built = value.map_operands(|_| parts.next().expect("it has two parts"));
            self.assertion.heap.pure.push(var.equals(&built));
        }
    }

    pub(super) fn describe(mut self, heap: &Heap) -> (Assertion, usize) {
        let definitions = self.theory.calculus.definitions;
        for cell in &heap.cells {
            let address = Slot::new("p", Role::Location);
            let mut slots = [&address].into_iter().chain(&definitions.records[cell.record].fields);
            let cell = cell.map(|term| self.value(term, slots.next().expect("one for each term")));
            self.assertion.heap.cells.push(cell);
        }
        for Instance { shape, arguments, .. } in &heap.instances {
            let slots = &definitions.shapes[*shape].parameters;
            let arguments =
                arguments.iter().zip(slots).map(|(term, slot)| self.value(term, slot)).collect();
            let label = Some(self.fresh(Slot::new("k", Role::Label)));
            self.assertion.heap.instances.push(Instance { shape: *shape, arguments, label });
        }
        self.tie_lists();
        let firm = self.assertion.heap.pure.len();
        if let Some(bare) = self.theory.open(self.outlook.fixed, &self.assertion) {
            let locations = self.names.iter().filter(|(value, _)| *value.sort() == Sort::Int);
            for ((a, x), (b, y)) in locations.tuple_combinations() {
                if self.state.facts().same(a, b) == Some(false) && bare.facts().same(x, y).is_none()
                {
                    self.assertion.heap.pure.push(y.equals(x).not());
                }
            }
        }
        (self.assertion, firm)
    }
}

impl Theory<'_> {
    /// The state that `assertion` describes, unless it is evidently contradictory.
    pub(super) fn open(&self, fixed: &[Slot], assertion: &Assertion) -> Option<State> {
        let free = roles(fixed).chain(roles(&assertion.bound)).collect();
        self.calculus.start(&Sequent { free, left: assertion.heap.clone(), ..Sequent::default() })
    }
}
