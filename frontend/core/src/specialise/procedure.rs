//! Procedures: one for each function and each shape of what it is given.
//!
//! The fields that a closure reaches go in as parameters, and those that it writes come back.

use std::collections::BTreeSet;

use hornpipe_logic::heap::Slot;
use hornpipe_logic::pointer::{Action, Call, Exit, History, Operation, Procedure, ProcedureId};
use hornpipe_logic::{CheckId, Name, Term};
use index_vec::IndexVec;
use itertools::{Itertools, chain};
use rustc_hash::FxHashMap;

use super::expression::Outcomes;
use super::graph::{FieldId, Graph, Mode, Path, Raised};
use super::shape::{Constants, Holes};
use super::value::{Closure, Kind, Value};
use super::{Result, Specialiser};
use crate::caught::Caught;
use crate::{CallSite, ExprId, TypeId};

/// All that a procedure is specialised to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    closure: Closure,
    /// Where the block of each field was made.
    sites: Vec<ExprId>,
    caught: Caught,
    mode: Mode,
}

/// What a procedure passes back besides its result.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Interface {
    /// One for each exit after the first.
    exceptions: Vec<Exception>,
    written: BTreeSet<FieldId>,
}

#[derive(Clone, PartialEq)]
struct Exception {
    shape: Value,
    slots: Vec<Slot>,
    check: CheckId,
}

#[derive(Default)]
pub(super) struct Table {
    /// One that is still being built is `None`.
    pub(super) procedures: IndexVec<ProcedureId, Option<Procedure>>,
    keys: FxHashMap<Key, ProcedureId>,
}

impl Specialiser<'_> {
    pub(super) fn call_procedure(
        &mut self,
        closure: &Closure,
        ty: TypeId,
        site: Option<&CallSite>,
        path: Path,
    ) -> Result<Outcomes> {
        let mut holes = Holes { fields: Some(Default::default()), ..Holes::default() };
        let mut closure = closure.clone();
        if self.lessons.growing.contains(&closure.function) {
            closure.arguments = closure.arguments.iter().map(|it| self.dynamic(it)).collect();
        }
        let closure = self.closure_shape(&closure, Constants::Vary, Constants::Stay, &mut holes);
        let fields = holes.fields.into_iter().flatten().collect_vec();
        let sites = fields.iter().map(|field| self.graph.fields[*field].site).collect();
        let key = Key { closure, sites, caught: self.graph.caught.clone(), mode: self.graph.mode };
        let procedure = match self.table().keys.get(&key) {
            Some(procedure) => *procedure,
            None => self.build(&key, ty, holes.slots, &fields)?,
        };
        let interface = self.lessons.interfaces.get(&key).cloned().unwrap_or_default();
        let written = interface.written.iter().map(|field| fields[field.index()]).collect_vec();
        self.graph.written.extend(&written);

        let (result, vars) = self.fresh(ty);
        let mut exits = vec![(result, vars, None)];
        for Exception { shape, slots, check } in interface.exceptions {
            let vars = slots.into_iter().map(|slot| self.graph.variable(slot)).collect_vec();
            exits.push((
                shape.instantiate(&vars.iter().cloned().map_into().collect_vec()),
                vars,
                Some(check),
            ));
        }
        let (mut outcomes, mut resumptions) = (Vec::new(), IndexVec::new());
        for (value, vars, check) in exits {
            let slots = self.field_slots(&written).into_iter();
            let contents = slots.map(|slot| self.graph.variable(slot)).collect_vec();
            let mut next = self.graph.after(&path);
            self.set_fields(&written, &mut contents.iter().cloned().map_into(), &mut next);
            resumptions.push(([vars, contents].concat(), next.point));
            match check {
                Some(check) => self.raise(value, check, next),
                None => outcomes.push((next, value)),
            }
        }
        let arguments = [holes.terms, path.contents(&fields)].concat();
        let specification = self.source.specification_of(key.closure.function);
        let history = match site {
            None if specification.is_some() => History::Begins,
            _ => History::Continues(site.map(|site| site.after.clone()).unwrap_or_default()),
        };
        let requires = site.and_then(|site| site.requires);
        let call = Call { procedure, arguments, resumptions, requires, history };
        match site.is_none() && specification.is_some_and(|it| it.heap.is_some()) {
            true => self.pass_over(call, path),
            false => self.graph.end(Action::Call(call), path),
        }
        Ok(outcomes)
    }

    /// A procedure with a contract starts runs of its own, so its entry only sees how they end.
    fn pass_over(&mut self, call: Call, path: Path) {
        let paths = self.graph.any_of(call.resumptions.len(), path);
        for (path, (vars, next)) in paths.into_iter().zip(call.resumptions) {
            self.graph.end(Action::Do(Operation::Choose(vars), next), path);
        }
    }

    fn build(
        &mut self,
        key: &Key,
        ty: TypeId,
        mut variables: Vec<Slot>,
        outer: &[FieldId],
    ) -> Result<ProcedureId> {
        let id = self.table().procedures.push(None);
        self.table().keys.insert(key.clone(), id);
        let own = variables.len();
        variables.extend(self.field_slots(outer));
        let fields = outer.iter().map(|field| self.graph.fields[*field].clone()).collect();
        let (caught, mode, here) =
            (key.caught.clone(), key.mode, self.identity(key.closure.function).0);
        let graph = Graph { variables, fields, caught, mode, here, ..Graph::default() };
        let caller = std::mem::replace(&mut self.graph, graph);
        let procedure = self.body(key, ty, own);
        self.graph = caller;
        self.table().procedures[id] = Some(procedure?);
        Ok(id)
    }

    /// The first `own` variables are those of the closure, and the others hold its fields.
    fn body(&mut self, key: &Key, ty: TypeId, own: usize) -> Result<Procedure> {
        let (arity, fields) =
            (self.graph.variables.len(), self.graph.fields.indices().collect_vec());
        let contents = (own..arity)
            .map(|id| Term::var(id as u32, self.graph.variables[id].role.sort()))
            .collect_vec();
        let mut path = self.graph.start();
        self.set_fields(&fields, &mut contents.into_iter(), &mut path);
        let at_call = path.fields.clone();
        let body = self.graph.after(&path);
        self.graph.jump(Vec::new(), body.point, path);

        let outcomes = self.enter(&key.closure, body)?;

        let known = self.lessons.interfaces.get(key).cloned().unwrap_or_default();
        let mut interface = known.clone();
        interface.written.extend(self.graph.written.iter().filter(|field| fields.contains(field)));
        let mut ends = Vec::new();
        for (path, value) in outcomes {
            ends.push((Exit::RETURN, self.flatten(&value), path));
        }
        for raised in std::mem::take(&mut self.graph.raised) {
            let (exit, terms) = self.exit(&raised, &mut interface);
            ends.push((exit, terms, raised.path));
        }
        let written = interface.written.iter().copied().collect_vec();
        for (exit, terms, path) in ends {
            self.graph.end(Action::Leave(exit, [terms, path.contents(&written)].concat()), path);
        }
        let (state, name) = (self.field_slots(&written), Name::from("r"));
        let payload = |it: &Exception| it.slots.iter().map(|it| it.renamed(name.clone())).collect();
        let values =
            chain([self.layouts.slots(ty, &name)], interface.exceptions.iter().map(payload));
        let state = state.iter().map(|it| it.renamed(name.clone())).collect_vec();
        let exits = values.map(|values| [values, state.clone()].concat()).collect();
        if interface != known {
            self.lessons.interfaces.insert(key.clone(), interface);
            self.has_learnt = true;
        }

        let (contracts, temporal) = self.clauses(&key.closure, ty, &at_call, &written)?;
        let name = self.scopes.functions[&key.closure.function].name;
        let name = name.map_or("fun".into(), |var| self.source[var].name.clone());
        let (span, termination) = self.identity(key.closure.function);
        let procedure = std::mem::take(&mut self.graph).finish(name, span, arity, exits);
        Ok(Procedure { contracts, temporal, termination, ..procedure })
    }

    /// The exit by which an exception leaves, and what it passes.
    fn exit(&mut self, raised: &Raised, interface: &mut Interface) -> (Exit, Vec<Term>) {
        let mut value = raised.exception.clone();
        if let Kind::Block(_, parts) = &mut value.kind {
            *parts = parts.iter().map(|part| self.dynamic(part)).collect();
        }
        let mut holes = Holes::default();
        let shape = self.shape(&value, Constants::Vary, &mut holes);
        let exception = Exception { shape, slots: holes.slots, check: raised.check };
        let position =
            interface.exceptions.iter().position(|it| *it == exception).unwrap_or_else(|| {
                interface.exceptions.push(exception);
                interface.exceptions.len() - 1
            });
        (Exit::new(position + 1), holes.terms)
    }
}
