//! Specifications and predicates, as formulas over the variables of a procedure.

use hornpipe_logic::effect::Effect;
use hornpipe_logic::heap::{self, Cell, Heap, Rule, Shape, ShapeId};
use hornpipe_logic::pointer::{Contract, Temporal};
use hornpipe_logic::{Op, Sort, Term, Var};
use itertools::{Itertools, chain};

use super::graph::{FieldId, Graph, Mode, Path, name_the_rest};
use super::pattern::Matching;
use super::term::State;
use super::value::{Closure, Environment, Kind, Value};
use super::{Result, Specialiser};
use crate::{
    Binding, ExprId, ExprKind, Formula, HeapContract, Integers, Pattern, PredicateId, SymbolicHeap,
    Traces, Type, TypeId, VarId, free_variables,
};

impl Specialiser<'_> {
    /// What the specification of `closure` says of the procedure that is being built, whose result
    /// has type `ty`.
    pub(super) fn clauses(
        &mut self,
        closure: &Closure,
        ty: TypeId,
        at_call: &State,
        written: &[FieldId],
    ) -> Result<(Vec<Contract>, Option<Temporal>)> {
        let Some(specification) = self.source.specification_of(closure.function) else {
            return Ok((Vec::new(), None));
        };
        self.graph.here = specification.span;
        if self.graph.mode == Mode::Term {
            return Err(
                self.refuse("a term that calls a function with a heap or temporal contract")
            );
        }
        let mut environment = self.environment(closure);
        for (pattern, argument) in specification.parameters.iter().zip(&closure.arguments) {
            environment = self.named(pattern, argument, environment, at_call)?;
        }
        let ghosts = specification
            .ghosts
            .iter()
            .map(|ghost| self.quantified(*ghost, &mut environment).0)
            .collect_vec();
        let (mut contracts, mut assumes) = (Vec::new(), Term::from(true));
        if let Some(contract) = &specification.heap {
            let mut requires = self.formula(&specification.requires, &environment, at_call)?;
            requires.iter_mut().for_each(|case| self.add_ranges(&ghosts, case));
            // `old` may read the cells of `requires`, whose contents then act as ghosts.
            if let ([only], [_, ..]) = (&mut requires[..], &contract.remembered[..]) {
                only.exists.clear();
                self.graph.described.clone_from(&only.cells);
            }
            let (results, ensures) =
                self.ensures(contract, ty, environment.clone(), at_call, written)?;
            // Without a clause there is nothing to break, so no check of the program is meant.
            let broken = contract.broken.unwrap_or(self.source.checks.next_idx());
            contracts.push(Contract { requires, results, ensures, broken, leak: contract.leak });
        } else if let Ok(cases) = self.formula(&specification.requires, &environment, at_call) {
            let facts = |case: Heap| {
                if case.exists.is_empty() { Term::and(case.pure) } else { true.into() }
            };
            assumes = Term::or(cases.into_iter().map(facts));
        }
        if !specification.is_temporal() {
            return Ok((contracts, None));
        }
        let mut effect = |traces| self.effect(traces, &environment, at_call);
        let after = specification.after.iter().map(&mut effect).try_collect()?;
        let emits = specification.emits.iter().map(|(traces, check)| Ok((effect(traces)?, *check)));
        let (emits, satisfies) = (emits.collect::<Result<_>>()?, specification.satisfies.clone());
        Ok((contracts, Some(Temporal { assumes, after, emits, satisfies })))
    }

    fn ensures(
        &mut self,
        contract: &HeapContract,
        ty: TypeId,
        mut environment: Environment,
        at_call: &State,
        written: &[FieldId],
    ) -> Result<(Vec<Var>, Vec<Heap>)> {
        for binding in &contract.remembered {
            if let Binding::Value(var, term) = *binding
                && !self.scopes.definitions.contains_key(&var)
            {
                let value = self.term(term, &environment, at_call)?;
                environment.values.insert(var, value);
            }
        }
        self.graph.described.clear();
        let (result, mut results) = self.fresh(ty);
        let contents = self
            .field_slots(written)
            .into_iter()
            .map(|slot| self.graph.variable(slot))
            .collect_vec();
        let mut at_return = Path { fields: at_call.clone(), ..self.graph.start() };
        self.set_fields(written, &mut contents.iter().cloned().map_into(), &mut at_return);
        results.extend(contents);
        let environment = self.named(&contract.result, &result, environment, &at_return.fields)?;
        Ok((results, self.formula(&contract.ensures, &environment, &at_return.fields)?))
    }

    fn effect(
        &mut self,
        traces: &Traces,
        environment: &Environment,
        state: &State,
    ) -> Result<Effect> {
        let terms = self.terms_of(&traces.terms, environment, state)?;
        Ok(traces.effect.instantiate(&terms))
    }

    /// `environment` with the variables of a pattern that matches every value.
    fn named(
        &mut self,
        pattern: &Pattern,
        value: &Value,
        environment: Environment,
        state: &State,
    ) -> Result<Environment> {
        let path = Path { fields: state.clone(), ..self.graph.start() };
        let start = path.point;
        match self.pattern(pattern, value, &mut Matching::default(), (path, environment))?.pop() {
            Some((path, environment)) if path.point == start => Ok(environment),
            _ => Err(self.refuse("this pattern in a contract")),
        }
    }

    fn quantified(&mut self, var: VarId, environment: &mut Environment) -> (Value, Vec<Var>) {
        let ty = self.layouts.concrete(self.source[var].ty, &environment.types);
        let (value, vars) = self.fresh(ty);
        self.bind(var, value.clone(), environment);
        (value, vars)
    }

    /// Keeps `values` within their types, where `case` does not say as much by owning them.
    fn add_ranges(&self, values: &[Value], case: &mut Heap) {
        let is_owned =
            |it: &Value| case.cells.iter().any(|cell| it.kind == Kind::Term(cell.address.clone()));
        let ranges =
            Term::and(values.iter().filter(|it| !is_owned(it)).map(|it| self.in_range(it)));
        case.pure.extend_from_slice(ranges.conjuncts());
    }

    fn formula(
        &mut self,
        formula: &Formula,
        environment: &Environment,
        state: &State,
    ) -> Result<Vec<Heap>> {
        formula.iter().map(|case| self.symbolic_heap(case, environment.clone(), state)).collect()
    }

    fn symbolic_heap(
        &mut self,
        case: &SymbolicHeap,
        mut environment: Environment,
        state: &State,
    ) -> Result<Heap> {
        let (mut heap, mut bound) = (Heap::default(), Vec::new());
        for var in &case.existentials {
            let (value, vars) = self.quantified(*var, &mut environment);
            heap.exists.extend(vars);
            bound.push(value);
        }
        self.check_faithful(case, &environment)?;
        for cell in &case.cells {
            let address = self.term(cell.address, &environment, state)?;
            let record = self.layouts.record(address.ty, cell.constructor);
            let fields = self.terms_of(&cell.fields, &environment, state)?;
            let address = self.flatten(&address).remove(0);
            self.graph.described.push(Cell { address, record, fields });
        }
        for instance in &case.instances {
            let arguments = self.terms_of(&instance.arguments, &environment, state)?;
            let types = instance
                .arguments
                .iter()
                .map(|it| self.layouts.concrete(self.source[*it].ty, &environment.types))
                .collect();
            let shape = self.predicate(instance.predicate, types)?;
            heap.instances.push(heap::Instance { shape, arguments, label: None });
        }
        let facts = Term::and(self.terms_of(&case.facts, &environment, state)?);
        heap.pure = facts.conjuncts().iter().map(|fact| self.as_equation(fact)).collect();
        heap.cells = std::mem::take(&mut self.graph.described);
        self.add_ranges(&bound, &mut heap);
        Ok(heap)
    }

    /// `fact` as an equation, which shapes can solve, if it says that a list of cells is empty.
    fn as_equation(&self, fact: &Term) -> Term {
        let holds_cells = |list: &Term| {
            let role = list.as_var().map(|var| self.graph.variables[var.id as usize].role);
            matches!(role, Some(heap::Role::Holder(..)))
        };
        match fact.as_app() {
            Some((Op::Is(id), [list]))
                if holds_cells(list) && id.lookup(&self.layouts.datatypes).fields.is_empty() =>
            {
                list.equals(&Term::construct(*id, Vec::new()))
            }
            _ => fact.clone(),
        }
    }

    /// Refuses a formula that would say less in terms than it does in values.
    fn check_faithful(&mut self, case: &SymbolicHeap, environment: &Environment) -> Result<()> {
        let source = self.source;
        let variable = |term: &ExprId| match source[*term].kind {
            ExprKind::Var(var) => Some(var),
            _ => None,
        };
        let uses = case.terms().flat_map(|term| free_variables(source, term)).counts();
        let arguments = case.instances.iter().flat_map(|it| &it.arguments);
        for term in chain(case.cells.iter().flat_map(|it| &it.fields), arguments.clone()) {
            let ty = self.layouts.concrete(source[*term].ty, &environment.types);
            let is_wildcard = variable(term)
                .is_some_and(|var| case.existentials.contains(&var) && uses[&var] == 1);
            if !is_wildcard && !self.layouts.is_exact(ty) {
                self.graph.here = source[*term].span;
                return Err(self.refuse(
                    "a formula that describes a float, a function, an array or a reference",
                ));
            }
        }
        // No formula keeps the elements of a list within their type; a predicate does, one by one.
        let described = arguments.filter_map(variable).collect_vec();
        for var in case
            .existentials
            .iter()
            .filter(|var| uses.contains_key(var) && !described.contains(var))
        {
            let ty = environment.values[var].ty;
            let inside = self.layouts.inside(ty);
            let is_bounded = |part: &TypeId| match self.layouts.types[*part] {
                Type::Int => source.integers == Integers::Wrapping,
                ref other => *other == Type::Char || self.layouts.is_never_nil(*part),
            };
            let is_data = |slot: &heap::Slot| matches!(slot.role.sort(), Sort::Data(_));
            if inside.iter().any(is_bounded)
                && self.layouts.slots(ty, &"".into()).iter().any(is_data)
            {
                self.graph.here = source[*var].span;
                return Err(self
                    .refuse("`exists` over data that holds characters, cells or 63-bit integers"));
            }
        }
        Ok(())
    }

    fn terms_of(
        &mut self,
        exprs: &[ExprId],
        environment: &Environment,
        state: &State,
    ) -> Result<Vec<Term>> {
        let values: Vec<_> =
            exprs.iter().map(|expr| self.term(*expr, environment, state)).try_collect()?;
        Ok(self.flatten_all(&values))
    }

    /// Adds the predicates that no contract names, where that can be done: a summary may use them.
    pub(super) fn add_idle_predicates(&mut self) {
        for (id, predicate) in self.source.predicates.iter_enumerated() {
            let types = predicate
                .parameters
                .iter()
                .map(|it| self.layouts.concrete(self.source[*it].ty, &Default::default()))
                .collect();
            let known = self.shapes.len();
            if self.predicates.keys().all(|key| key.0 != id) && self.predicate(id, types).is_err() {
                self.shapes.truncate(known);
                self.predicates.retain(|_, shape| shape.index() < known);
            }
        }
    }

    /// A predicate, with parameters of these `types`.
    fn predicate(&mut self, id: PredicateId, types: Vec<TypeId>) -> Result<ShapeId> {
        let (source, key) = (self.source, (id, types));
        if let Some(shape) = self.predicates.get(&key) {
            return Ok(*shape);
        }
        let predicate = &source.predicates[id];
        let mut environment = self.constants.clone();
        for (parameter, ty) in predicate.parameters.iter().zip(&key.1) {
            self.layouts.types.match_type(source[*parameter].ty, *ty, &mut environment.types);
        }
        let shape = self.shapes.push(Shape {
            name: predicate.name.clone(),
            parameters: Vec::new(),
            rules: Vec::new(),
        });
        self.predicates.insert(key, shape);
        let outer =
            std::mem::replace(&mut self.graph, Graph { here: predicate.span, ..Graph::default() });
        predicate
            .parameters
            .iter()
            .for_each(|parameter| drop(self.quantified(*parameter, &mut environment)));
        let mut parameters = self.graph.variables.clone();
        name_the_rest(&mut parameters);
        for case in &predicate.cases {
            self.graph.variables = parameters.clone();
            let mut body = self.symbolic_heap(case, environment.clone(), &State::new())?;
            name_the_rest(&mut self.graph.variables);
            let locals = self.graph.variables[parameters.len()..][..body.exists.len()].to_vec();
            body.exists.clear();
            self.shapes[shape].rules.push(Rule { locals, body });
        }
        self.shapes[shape].parameters = parameters;
        self.graph = outer;
        Ok(shape)
    }
}
