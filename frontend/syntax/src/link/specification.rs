//! Links specifications, and predicates.

use hornpipe_core::{Formula, PredicateId, SpecificationId};
use hornpipe_logic::CheckId;

use super::Linker;

impl Linker<'_> {
    /// Replaces a specification of the draft by its linked copy. Its function is already linked.
    pub(super) fn specification(&mut self, id: SpecificationId) {
        let mut specification = self.draft.specifications[id].clone();
        let outer = self.unit.check.replace(CheckId::new(0));
        specification.function = self.variables[&specification.function];
        specification.parameters.iter_mut().for_each(|pattern| self.pattern(pattern));
        specification.ghosts.iter_mut().for_each(|ghost| *ghost = self.bind(*ghost));
        self.formula(&mut specification.requires);
        if let Some(heap) = &mut specification.heap {
            heap.remembered = heap.remembered.drain(..).map(|each| self.binding(each)).collect();
            self.pattern(&mut heap.result);
            self.formula(&mut heap.ensures);
        }
        let emits = specification.emits.iter_mut().map(|(traces, _)| traces);
        for traces in specification.after.iter_mut().chain(emits) {
            self.exprs(&mut traces.terms);
        }
        self.unit.check = outer;
        self.draft.specifications[id] = specification;
    }

    fn formula(&mut self, formula: &mut Formula) {
        for case in formula {
            case.existentials.iter_mut().for_each(|var| *var = self.bind(*var));
            for cell in &mut case.cells {
                cell.constructor = self.constructor(cell.constructor);
                self.exprs([&mut cell.address].into_iter().chain(&mut cell.fields));
            }
            self.exprs(&mut case.facts);
            for instance in &mut case.instances {
                self.exprs(&mut instance.arguments);
                instance.predicate = self.predicate(instance.predicate);
            }
        }
    }

    pub(super) fn predicate(&mut self, id: PredicateId) -> PredicateId {
        if let Some(linked) = self.predicates.get(&id) {
            return *linked;
        }
        let mut predicate = self.draft.predicates[id].clone();
        // Its place is taken first, as its cases may refer to it.
        let linked = self.program.predicates.push(predicate.clone());
        self.predicates.insert(id, linked);
        predicate.generalised = self.type_variables(&predicate.generalised);
        predicate.parameters.iter_mut().for_each(|var| *var = self.bind(*var));
        self.formula(&mut predicate.cases);
        self.program.predicates[linked] = predicate;
        linked
    }
}
