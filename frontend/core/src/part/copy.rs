//! Copies some entries of a program with all that they need, numbering things as they are met.

use std::collections::BTreeMap;

use hornpipe_logic::CheckId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Arm, Binding, Blame, CallSite, ConstructorId, DataId, Entry, Expr, ExprId, ExprKind, Formula,
    Pattern, Program, SpecificationId, Traces, Type, TypeId, TypeVar, VarId,
};

/// The top-level bindings of a program, by their positions.
pub(super) struct TopLevel<'a> {
    source: &'a Program,
    homes: FxHashMap<VarId, usize>,
    /// Those that matter even if nothing refers to them.
    essential: Vec<usize>,
}

impl<'a> TopLevel<'a> {
    pub(super) fn of(source: &'a Program) -> Self {
        let types = &source.types;
        let is_mutable = |ty: &Type| {
            types.is_mutable(ty) || matches!(ty, Type::Data(data, _) if types.cells.contains(data))
        };
        // An input may be any mutable global.
        let holds_state = |var: VarId| {
            let ty = source[var].ty;
            !matches!(types[ty], Type::Arrow(..)) && types.contains(ty, is_mutable)
        };
        let (mut homes, mut essential) = (FxHashMap::default(), Vec::new());
        // A counterexample must not name a global that a later definition hides.
        let mut names = FxHashSet::default();
        for (position, binding) in source.top_level.iter().enumerate() {
            for (var, value) in binding.definitions() {
                homes.insert(var, position);
                let name = &source[var].name;
                if holds_state(var) {
                    names.insert(name);
                }
                if !source.is_value(value) || names.contains(name) {
                    essential.push(position);
                }
            }
        }
        Self { source, homes, essential }
    }

    /// The program that has only these entries.
    pub(super) fn copy(&self, entries: &[Entry]) -> Program {
        let source = self.source;
        let mut copier = Copier {
            source,
            homes: &self.homes,
            target: Program { integers: source.integers, ..Program::default() },
            wanted: self.essential.clone(),
            bindings: BTreeMap::new(),
            variables: FxHashMap::default(),
            checks: FxHashMap::default(),
            specifications: FxHashMap::default(),
            types: FxHashMap::default(),
            type_variables: FxHashMap::default(),
            datatypes: FxHashMap::default(),
        };
        copier.data(DataId::LIST);
        copier.data(DataId::EXN);
        copier.target.entries = entries.iter().map(|entry| copier.entry(entry)).collect();
        copier.wanted_bindings();
        // A predicate that no contract names may still serve in an invariant.
        if copier.target.has_heap_contract() || !copier.target.types.cells.is_empty() {
            copier.predicates();
            copier.wanted_bindings();
        }
        Program { top_level: copier.bindings.into_values().collect(), ..copier.target }
    }
}

struct Copier<'a> {
    source: &'a Program,
    homes: &'a FxHashMap<VarId, usize>,
    target: Program,
    /// The positions of top-level bindings that are needed, and the copies so far.
    wanted: Vec<usize>,
    bindings: BTreeMap<usize, Binding>,
    variables: FxHashMap<VarId, VarId>,
    checks: FxHashMap<CheckId, CheckId>,
    specifications: FxHashMap<SpecificationId, SpecificationId>,
    types: FxHashMap<TypeId, TypeId>,
    type_variables: FxHashMap<TypeVar, TypeVar>,
    datatypes: FxHashMap<DataId, DataId>,
}

impl Copier<'_> {
    /// Changes each of `items` in place.
    fn each<'i, T: Copy + 'i>(
        &mut self,
        items: impl IntoIterator<Item = &'i mut T>,
        copy: fn(&mut Self, T) -> T,
    ) {
        items.into_iter().for_each(|item| *item = copy(self, *item));
    }

    fn wanted_bindings(&mut self) {
        while let Some(position) = self.wanted.pop() {
            if !self.bindings.contains_key(&position) {
                let mut binding = self.source.top_level[position].clone();
                self.binding(&mut binding);
                self.bindings.insert(position, binding);
            }
        }
    }

    fn entry(&mut self, entry: &Entry) -> Entry {
        let mut copy = entry.clone();
        let Entry { name: _, inputs, body, specification } = &mut copy;
        self.each(inputs.iter_mut().map(|input| &mut input.var), Self::var);
        self.each([body], Self::expr);
        self.each(specification, Self::specification);
        copy
    }

    fn binding(&mut self, binding: &mut Binding) {
        let definitions = match binding {
            Binding::Value(var, value) => vec![(var, value)],
            Binding::Recursive(functions) => {
                functions.iter_mut().map(|(var, value)| (var, value)).collect()
            }
        };
        for (var, value) in definitions {
            (*var, *value) = (self.var(*var), self.expr(*value));
        }
    }

    fn expr(&mut self, id: ExprId) -> ExprId {
        let Expr { mut kind, ty, span } = self.source[id].clone();
        self.kind(&mut kind);
        let ty = self.ty(ty);
        let copy = self.target.exprs.push(Expr { kind, ty, span });
        if let Some(check) = self.source.accesses.get(&id) {
            let check = self.check(*check);
            self.target.accesses.insert(copy, check);
        }
        copy
    }

    fn kind(&mut self, kind: &mut ExprKind) {
        use ExprKind::*;
        match kind {
            Literal(_) | Discard | Exit | Choose(_) => {}
            Var(var) => *var = self.var(*var),
            Function(parameters, body) => {
                self.each(parameters, Self::var);
                self.each([body], Self::expr);
            }
            Apply(function, arguments) => {
                self.each([function].into_iter().chain(arguments), Self::expr);
            }
            Primitive(_, parts) | Tuple(parts) | Array(parts) => self.each(parts, Self::expr),
            Let(bindings, body) => {
                bindings.iter_mut().for_each(|binding| self.binding(binding));
                self.each([body], Self::expr);
            }
            If(condition, yes, no) => self.each([condition, yes, no], Self::expr),
            Construct(constructor, fields) => {
                self.constructor(constructor);
                self.each(fields, Self::expr);
            }
            GetField(block, constructor, _) => {
                self.constructor(constructor);
                self.each([block], Self::expr);
            }
            SetField { block, constructor, field: _, value } => {
                self.constructor(constructor);
                self.each([block, value], Self::expr);
            }
            Match(first, arms) | Try(first, arms) => {
                self.each([first], Self::expr);
                for Arm { pattern, guard, body } in arms {
                    self.pattern(pattern);
                    self.each(guard.iter_mut().chain([body]), Self::expr);
                }
            }
            Raise(exception, blame) => {
                self.each([exception], Self::expr);
                self.blame(blame);
            }
            Violate(blame) => self.blame(blame),
            Specified(specification, body) => {
                self.each([specification], Self::specification);
                self.each([body], Self::expr);
            }
            Guarded(CallSite { specification, requires, after }, call) => {
                self.each([specification], Self::specification);
                self.each(requires.iter_mut().chain(after), Self::check);
                self.each([call], Self::expr);
            }
        }
    }

    fn blame(&mut self, Blame { check, details }: &mut Blame) {
        self.each([check], Self::check);
        self.each(details.iter_mut().map(|(_, var)| var), Self::var);
    }

    fn pattern(&mut self, pattern: &mut Pattern) {
        let parts = match pattern {
            Pattern::Any | Pattern::Literal(_) | Pattern::Range(..) => vec![],
            Pattern::Bind(var, inner) => {
                *var = self.var(*var);
                vec![&mut **inner]
            }
            Pattern::Tuple(parts) | Pattern::Array(parts) => parts.iter_mut().collect(),
            Pattern::Construct(constructor, fields) => {
                self.constructor(constructor);
                fields.iter_mut().collect()
            }
            Pattern::Or(left, right) => vec![&mut **left, &mut **right],
        };
        parts.into_iter().for_each(|part| self.pattern(part));
    }

    fn var(&mut self, var: VarId) -> VarId {
        if let Some(copy) = self.variables.get(&var) {
            return *copy;
        }
        self.wanted.extend(self.homes.get(&var));
        let mut variable = self.source[var].clone();
        variable.ty = self.ty(variable.ty);
        self.each(&mut variable.generalised, Self::type_variable);
        self.each(&mut variable.termination, Self::check);
        let copy = self.target.variables.push(variable);
        self.variables.insert(var, copy);
        copy
    }

    fn check(&mut self, check: CheckId) -> CheckId {
        let copy = || self.target.checks.push(self.source.checks[check].clone());
        *self.checks.entry(check).or_insert_with(copy)
    }

    fn specification(&mut self, id: SpecificationId) -> SpecificationId {
        if let Some(copy) = self.specifications.get(&id) {
            return *copy;
        }
        let mut specification = self.source.specifications[id].clone();
        let copy = self.target.specifications.push(specification.clone());
        self.specifications.insert(id, copy);
        let crate::Specification {
            function,
            span: _,
            parameters,
            ghosts,
            requires,
            heap,
            after,
            emits,
            satisfies,
        } = &mut specification;
        self.each([function], Self::var);
        parameters.iter_mut().for_each(|pattern| self.pattern(pattern));
        self.each(ghosts, Self::var);
        self.formula(requires);
        if let Some(crate::HeapContract { remembered, result, ensures, broken, leak }) = heap {
            remembered.iter_mut().for_each(|binding| self.binding(binding));
            self.pattern(result);
            self.formula(ensures);
            self.each(broken.iter_mut().chain(leak), Self::check);
        }
        for Traces { terms, .. } in after.iter_mut().chain(emits.iter_mut().map(|it| &mut it.0)) {
            self.each(terms, Self::expr);
        }
        self.each(emits.iter_mut().map(|it| &mut it.1), Self::check);
        self.each(satisfies.iter_mut().map(|it| &mut it.1), Self::check);
        self.target.specifications[copy] = specification;
        copy
    }

    /// All of them, so that they keep their numbers.
    fn predicates(&mut self) {
        for mut predicate in self.source.predicates.iter().cloned() {
            self.each(&mut predicate.generalised, Self::type_variable);
            self.each(&mut predicate.parameters, Self::var);
            self.formula(&mut predicate.cases);
            self.target.predicates.push(predicate);
        }
    }

    fn formula(&mut self, formula: &mut Formula) {
        for crate::SymbolicHeap { existentials, cells, instances, facts } in formula {
            self.each(existentials, Self::var);
            for crate::PointsTo { address, constructor, fields } in cells {
                self.constructor(constructor);
                self.each([address].into_iter().chain(fields), Self::expr);
            }
            let arguments = instances.iter_mut().flat_map(|instance| &mut instance.arguments);
            self.each(arguments.chain(facts), Self::expr);
        }
    }

    fn constructor(&mut self, constructor: &mut ConstructorId) {
        constructor.data = self.data(constructor.data);
    }

    fn ty(&mut self, id: TypeId) -> TypeId {
        if let Some(copy) = self.types.get(&id) {
            return *copy;
        }
        let mut ty = self.source.types[id].clone();
        match &mut ty {
            Type::Int | Type::Bool | Type::Char | Type::String | Type::Float => {}
            Type::Var(var) => *var = self.type_variable(*var),
            Type::Tuple(parts) => self.each(parts, Self::ty),
            Type::Arrow(from, to) => self.each([from, to], Self::ty),
            Type::Array(element) => self.each([element], Self::ty),
            Type::Data(data, arguments) => {
                *data = self.data(*data);
                self.each(arguments, Self::ty);
            }
        }
        let copy = self.target.types.intern(ty);
        self.types.insert(id, copy);
        copy
    }

    fn type_variable(&mut self, var: TypeVar) -> TypeVar {
        let next = TypeVar::new(self.type_variables.len());
        let copy = *self.type_variables.entry(var).or_insert(next);
        if self.source.types.cell_variables.contains(&var) {
            self.target.types.cell_variables.insert(copy);
        }
        copy
    }

    fn data(&mut self, id: DataId) -> DataId {
        if let Some(copy) = self.datatypes.get(&id) {
            return *copy;
        }
        let mut datatype = self.source.types.datatypes[id].clone();
        let copy = self.target.types.datatypes.push(datatype.clone());
        self.datatypes.insert(id, copy);
        if self.source.types.cells.contains(&id) {
            self.target.types.cells.insert(copy);
        }
        self.each(&mut datatype.parameters, Self::type_variable);
        let fields = datatype.constructors.iter_mut().flat_map(|it| &mut it.fields);
        self.each(fields.map(|field| &mut field.ty), Self::ty);
        self.target.types.datatypes[copy] = datatype;
        copy
    }
}
