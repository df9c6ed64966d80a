//! Functions as data, for the types of those that are called after being stored or returned.
//!
//! Such a type is a datatype with a constructor for each closure that is ever turned into terms.

use std::rc::Rc;

use hornpipe_logic::{self as logic, Binder, DatatypeId, Term};
use itertools::Itertools;

use super::expression::Outcomes;
use super::graph::Path;
use super::shape::{Constants, Holes};
use super::value::{Closure, Kind, Value};
use super::{Result, Specialiser};

impl Specialiser<'_> {
    /// The term for a known function, whose type has `datatype` as its layout.
    pub(super) fn store(&mut self, function: &Value, datatype: DatatypeId) -> Term {
        let mut holes = Holes::default();
        let kind = match &function.kind {
            Kind::Closure(closure) => {
                let captured = closure.captured.iter().map(|it| self.dynamic(it)).collect();
                let arguments = closure.arguments.iter().map(|it| self.dynamic(it)).collect();
                let closure = Closure { captured, arguments, ..Closure::clone(closure) };
                Kind::Closure(Rc::new(self.closure_shape(
                    &closure,
                    Constants::Vary,
                    Constants::Vary,
                    &mut holes,
                )))
            }
            other => other.clone(),
        };
        let (index, is_new) = self.layouts.closures[&function.ty].insert_full(kind);
        if is_new {
            let fields =
                holes.slots.iter().map(|slot| Binder::new("captured", slot.role.sort())).collect();
            let name = format!("Closure{index}").into();
            self.layouts.datatypes[datatype].constructors.push(logic::Constructor { name, fields });
            self.has_learnt = true;
        }
        Term::construct(logic::ConstructorId { datatype, index: index as u32 }, holes.terms)
    }

    /// Applies each function that `term` may be.
    pub(super) fn dispatch(
        &mut self,
        function: &Value,
        term: &Term,
        datatype: DatatypeId,
        arguments: &[Value],
        path: Path,
    ) -> Result<Outcomes> {
        let constructors =
            logic::ConstructorId::all(datatype, &self.layouts.datatypes).collect_vec();
        let (mut outcomes, mut rest) = (Vec::new(), Some(path));
        for constructor in constructors {
            let Some(path) = rest else { break };
            let taken;
            (taken, rest) = self.graph.split(term.is(constructor), path);
            let Some(path) = taken else { continue };
            let kind = self.layouts.closures[&function.ty][constructor.index as usize].clone();
            let captured = constructor.fields_of(term, &self.layouts.datatypes);
            let known = Value { ty: function.ty, kind }.instantiate(&captured);
            outcomes.extend(self.apply(&known, arguments, None, path)?);
        }
        Ok(outcomes)
    }
}
