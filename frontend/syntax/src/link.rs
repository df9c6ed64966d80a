//! Turns a draft into a [`Program`]: a copy of just what is used, with its types interned and the
//! library definitions that it needs just before their first use.
//!
//! Every binder gets a new variable each time that it is copied.

use hornpipe_core::*;
use hornpipe_logic::{CheckId, Span};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::elaborate::{Draft, for_each_binder, subpatterns};
use crate::infer::{Meaning, Shape, Store, Ty};

pub(crate) fn link(mut draft: Draft) -> Program {
    let mut types = TypeLinker {
        types: Types::default(),
        datatypes: FxHashMap::default(),
        exceptions: FxHashMap::default(),
        variables: 0,
    };
    for id in [DataId::LIST, DataId::EXN] {
        types.datatype(&mut draft.types, id);
    }
    let (top_level, entries) =
        (std::mem::take(&mut draft.top_level), std::mem::take(&mut draft.entries));
    let checks = std::mem::take(&mut draft.checks);
    let program = Program { integers: draft.integers, ..Program::default() };
    let mut linker = Linker {
        draft,
        program,
        types,
        checks,
        unit: Unit::default(),
        variables: FxHashMap::default(),
        shared: FxHashMap::default(),
    };

    for binding in top_level {
        let binding = linker.binding(binding);
        linker.program.top_level.push(binding);
    }
    let entries = entries.into_iter().map(|entry| linker.entry(entry)).collect();
    if let Some(other) = linker.draft.other_exception {
        linker.constructor(other);
    }
    let Linker { program, types, checks, .. } = linker;

    Program { types: types.types, checks: checks.into_iter().collect(), entries, ..program }
}

struct Linker<'a> {
    draft: Draft<'a>,
    program: Program,
    types: TypeLinker,
    checks: IndexSet<Check, FxBuildHasher>,
    unit: Unit,
    /// The latest copy of each variable.
    variables: FxHashMap<VarId, VarId>,
    /// The library definitions that are linked, by the check that their failures are charged to.
    shared: FxHashMap<(VarId, Option<CheckId>), VarId>,
}

/// The user's code, or one copy of a library definition.
#[derive(Default)]
struct Unit {
    /// In the library: the variable that is being defined.
    defined: Option<VarId>,
    types: FxHashMap<Ty, TypeId>,
    /// In the library: the place of the user's reference.
    span: Option<Span>,
    /// In a library definition that can raise: the check of the user's reference.
    check: Option<CheckId>,
}

impl Linker<'_> {
    fn entry(&mut self, mut entry: Entry) -> Entry {
        entry.inputs.iter_mut().for_each(|input| input.var = self.bind(input.var));
        Entry { body: self.expr(entry.body), ..entry }
    }

    fn ty(&mut self, ty: Ty) -> TypeId {
        self.types.ty(&mut self.draft.types, ty, &mut self.unit.types)
    }

    fn constructor(&mut self, id: ConstructorId) -> ConstructorId {
        self.types.constructor(&mut self.draft.types, id)
    }

    fn bind(&mut self, var: VarId) -> VarId {
        let mut variable = self.draft.variables[var].clone();
        variable.ty = self.ty(variable.ty);
        let linked: Vec<_> =
            variable.generalised.iter().map(|each| self.ty(Ty::new(each.index()))).collect();
        variable.generalised = self.types.variables_of(linked);
        variable.span = self.unit.span.unwrap_or(variable.span);
        let linked = self.program.variables.push(variable);
        self.variables.insert(var, linked);
        linked
    }

    /// A use, at `span`, of a variable.
    fn variable(&mut self, var: VarId, span: Span) -> VarId {
        let Some(definition) =
            self.draft.library.get(&var).filter(|_| self.unit.defined != Some(var))
        else {
            return self.variables[&var];
        };
        let check = definition.raises.then(|| {
            self.unit.check.unwrap_or_else(|| {
                let kind = CheckKind::Library(self.draft.variables[var].name.clone());
                CheckId::new(self.checks.insert_full(Check { kind, span }).0)
            })
        });
        if let Some(linked) = self.shared.get(&(var, check)) {
            return *linked;
        }
        let binding = definition.binding.clone();
        let outer = std::mem::replace(
            &mut self.unit,
            Unit { defined: Some(var), span: Some(span), check, ..Unit::default() },
        );
        let binding = self.binding(binding);
        self.program.top_level.push(binding);
        self.unit = outer;
        let linked = self.variables[&var];
        self.shared.insert((var, check), linked);
        linked
    }

    fn binding(&mut self, binding: Binding) -> Binding {
        match binding {
            Binding::Value(var, value) => {
                let value = self.expr(value);
                Binding::Value(self.bind(var), value)
            }
            Binding::Recursive(mut functions) => {
                functions.iter_mut().for_each(|(var, _)| *var = self.bind(*var));
                self.exprs(functions.iter_mut().map(|(_, function)| function));
                Binding::Recursive(functions)
            }
        }
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut ExprId>) {
        exprs.into_iter().for_each(|expr| *expr = self.expr(*expr));
    }

    fn expr(&mut self, id: ExprId) -> ExprId {
        let Expr { mut kind, ty, span } = self.draft.exprs[id].clone();
        let span = self.unit.span.unwrap_or(span);
        if let ExprKind::Apply(function, arguments) = kind {
            kind = self.reduce(function, arguments);
        }
        match &mut kind {
            ExprKind::Literal(_) | ExprKind::Discard | ExprKind::Choose(_) => {}
            ExprKind::Var(var) => *var = self.variable(*var, span),
            ExprKind::Function(parameters, body) => {
                parameters.iter_mut().for_each(|parameter| *parameter = self.bind(*parameter));
                self.exprs([body]);
            }
            ExprKind::Apply(function, arguments) => {
                self.exprs([function].into_iter().chain(arguments))
            }
            ExprKind::Primitive(_, operands)
            | ExprKind::Tuple(operands)
            | ExprKind::Array(operands) => self.exprs(operands),
            ExprKind::Let(bindings, body) => {
                *bindings = bindings.drain(..).map(|binding| self.binding(binding)).collect();
                self.exprs([body]);
            }
            ExprKind::If(test, yes, no) => self.exprs([test, yes, no]),
            ExprKind::Construct(constructor, fields) => {
                *constructor = self.constructor(*constructor);
                self.exprs(fields);
            }
            ExprKind::GetField(block, constructor, _) => {
                *constructor = self.constructor(*constructor);
                self.exprs([block]);
            }
            ExprKind::SetField { block, constructor, value, .. } => {
                *constructor = self.constructor(*constructor);
                self.exprs([block, value]);
            }
            ExprKind::Match(value, arms) | ExprKind::Try(value, arms) => {
                self.exprs([value]);
                arms.iter_mut().for_each(|arm| self.arm(arm));
            }
            ExprKind::Raise(exception, blame) => {
                self.exprs([exception]);
                blame.check = self.unit.check.unwrap_or(blame.check);
                self.blame(blame);
            }
            ExprKind::Violate(blame) => self.blame(blame),
        }
        let ty = self.ty(ty);
        self.program.exprs.push(Expr { kind, ty, span })
    }

    /// Joins `(f a) b` into `f a b`, and turns `(fun x -> e) a` into `let x = a in e`. Neither
    /// changes the order of evaluation.
    fn reduce(&self, mut function: ExprId, mut arguments: Vec<ExprId>) -> ExprKind {
        while let ExprKind::Apply(inner, earlier) = &self.draft.exprs[function].kind {
            arguments.splice(..0, earlier.iter().copied());
            function = *inner;
        }
        match &self.draft.exprs[function].kind {
            ExprKind::Function(parameters, body) if parameters.len() == arguments.len() => {
                let bindings = parameters.iter().zip(arguments).rev();
                ExprKind::Let(
                    bindings.map(|(var, value)| Binding::Value(*var, value)).collect(),
                    *body,
                )
            }
            _ => ExprKind::Apply(function, arguments),
        }
    }

    fn blame(&mut self, blame: &mut Blame) {
        blame.details.iter_mut().for_each(|(_, var)| *var = self.variables[var]);
    }

    fn arm(&mut self, arm: &mut Arm) {
        let mut bound = FxHashMap::default();
        for_each_binder(&mut arm.pattern, &mut |var| {
            *var = *bound.entry(*var).or_insert_with(|| self.bind(*var))
        });
        self.constructors(&mut arm.pattern);
        self.exprs(arm.guard.iter_mut().chain([&mut arm.body]));
    }

    fn constructors(&mut self, pattern: &mut Pattern) {
        if let Pattern::Construct(constructor, _) = pattern {
            *constructor = self.constructor(*constructor);
        }
        subpatterns(pattern).into_iter().for_each(|part| self.constructors(part));
    }
}

/// Builds the program's types, with the datatypes and exceptions that it mentions and no others.
struct TypeLinker {
    types: Types,
    datatypes: FxHashMap<DataId, DataId>,
    exceptions: FxHashMap<usize, usize>,
    variables: usize,
}

impl TypeLinker {
    /// `linked` has the types done so far, which includes the names given to variables.
    fn ty(&mut self, store: &mut Store, ty: Ty, linked: &mut FxHashMap<Ty, TypeId>) -> TypeId {
        let ty = store.find(ty);
        if let Some(done) = linked.get(&ty) {
            return *done;
        }
        let mut all = |this: &mut Self, store: &mut Store, types: &[Ty]| -> Vec<_> {
            types.iter().map(|ty| this.ty(store, *ty, linked)).collect()
        };
        let expanded = store.expand(ty);
        let shape = match store.written(expanded) {
            _ if expanded != ty => {
                let done = all(self, store, &[expanded])[0];
                self.types[done].clone()
            }
            Shape::Unknown(_) | Shape::Link(_) => Type::Int,
            Shape::Rigid => {
                self.variables += 1;
                Type::Var(TypeVar::new(self.variables - 1))
            }
            Shape::Arrow(_, from, to) => {
                Type::Arrow(self.ty(store, from, linked), self.ty(store, to, linked))
            }
            Shape::Tuple(parts) => Type::Tuple(all(self, store, parts)),
            Shape::Named(id, arguments) => match &store.declarations[id].meaning {
                Meaning::Base(base) => base.clone(),
                Meaning::Array => Type::Array(all(self, store, arguments)[0]),
                Meaning::Data => Type::Data(self.datatype(store, id), all(self, store, arguments)),
                // Nothing can be done with a value of a type that was never defined but compare it.
                Meaning::Abstract | Meaning::Equal(_) => Type::Int,
            },
        };
        let done = self.types.intern(shape);
        linked.insert(ty, done);
        done
    }

    fn variables_of(&self, types: Vec<TypeId>) -> Vec<TypeVar> {
        let variable = |ty| match self.types[ty] {
            Type::Var(variable) => Some(variable),
            _ => None,
        };
        types.into_iter().filter_map(variable).collect()
    }

    fn datatype(&mut self, store: &mut Store, id: DataId) -> DataId {
        if let Some(done) = self.datatypes.get(&id) {
            return *done;
        }
        let declaration = &store.declarations[id];
        let (name, parameters) = (declaration.name.into(), declaration.parameters);
        let count = if id == DataId::EXN { 0 } else { declaration.constructors.len() };
        let mut linked = FxHashMap::default();
        let parameters = parameters.iter().map(|ty| self.ty(store, *ty, &mut linked)).collect();
        let parameters = self.variables_of(parameters);
        let done =
            self.types.datatypes.push(Datatype { name, parameters, constructors: Vec::new() });
        self.datatypes.insert(id, done);
        for index in 0..count {
            let constructor = self.describe(store, ConstructorId { data: id, index }, &mut linked);
            self.types.datatypes[done].constructors.push(constructor);
        }
        done
    }

    fn describe(
        &mut self,
        store: &mut Store,
        id: ConstructorId,
        linked: &mut FxHashMap<Ty, TypeId>,
    ) -> Constructor {
        let declared = store.constructor(id);
        let fields = declared.fields.iter().map(|field| Field {
            label: field.label.map(Into::into),
            ty: self.ty(store, field.ty, linked),
            mutable: field.mutable,
        });
        Constructor {
            name: declared.name.map(|name| format!("{}{name}", declared.path).into()),
            fields: fields.collect(),
        }
    }

    fn constructor(&mut self, store: &mut Store, id: ConstructorId) -> ConstructorId {
        if id.data == DataId::EXN {
            if !self.exceptions.contains_key(&id.index) {
                let exception = self.describe(store, id, &mut FxHashMap::default());
                self.exceptions.insert(id.index, self.exceptions.len());
                self.types.datatypes[DataId::EXN].constructors.push(exception);
            }
            return ConstructorId { index: self.exceptions[&id.index], ..id };
        }
        // The declaration may only repeat another.
        let declared = store.generic(id.data);
        let Shape::Named(original, _) = store.shape(declared) else {
            unreachable!("a type with constructors is a datatype")
        };
        ConstructorId { data: self.datatype(store, original), ..id }
    }
}
