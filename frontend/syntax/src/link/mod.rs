//! Turns a draft into a [`Program`]: a copy of just what is used, with its types interned and the
//! library definitions that it needs just before their first use.
//!
//! Every binder gets a new variable each time that it is copied.

mod cells;
mod events;
mod specification;
mod types;

use hornpipe_core::*;
use hornpipe_logic::{CheckId, Span};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::types::TypeLinker;
use crate::elaborate::{Draft, for_each_binder, subpatterns};
use crate::infer::Ty;

pub(crate) fn link(mut draft: Draft) -> crate::Result<Program> {
    let types = TypeLinker::new(&mut draft.types);
    let (top_level, entries) =
        (std::mem::take(&mut draft.top_level), std::mem::take(&mut draft.entries));
    let checks = std::mem::take(&mut draft.checks);
    let program = Program { integers: draft.integers, ..Program::default() };
    let specifications = draft.specifications.iter_enumerated();
    let mut specified: FxHashMap<_, _> = specifications.map(|(id, s)| (s.function, id)).collect();
    let mut linker = Linker {
        draft,
        program,
        types,
        checks,
        unit: Unit::default(),
        variables: FxHashMap::default(),
        shared: FxHashMap::default(),
        predicates: FxHashMap::default(),
        identities: Vec::new(),
    };

    for binding in top_level {
        let functions = binding.definitions().into_iter().map(|(var, _)| var);
        let specifications: Vec<_> = functions.filter_map(|var| specified.remove(&var)).collect();
        let binding = linker.binding(binding);
        specifications.into_iter().for_each(|id| linker.specification(id));
        linker.program.top_level.push(binding);
    }
    // Summaries may use a predicate that no contract names.
    for predicate in linker.draft.predicates.indices() {
        linker.predicate(predicate);
    }
    let entries = entries.into_iter().map(|entry| linker.entry(entry)).collect();
    if let Some(other) = linker.draft.other_exception {
        linker.constructor(other);
    }
    for cell in std::mem::take(&mut linker.draft.cells) {
        let linked = linker.types.datatype(&mut linker.draft.types, cell);
        linker.types.types.cells.insert(linked);
    }
    let Linker { draft, program, types, mut checks, identities, .. } = linker;

    let specifications = draft.specifications;
    let mut program = Program { types: types.types, entries, specifications, ..program };
    cells::find_uses(&mut program, &identities, &mut checks);
    program.warnings = events::never_emitted(&program, &draft.named_events);
    cells::refuse_shared_constants(&program)?;
    Ok(Program { checks: checks.into_iter().collect(), ..program })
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
    /// The predicates that are linked.
    predicates: FxHashMap<PredicateId, PredicateId>,
    /// The copies of [`Draft::identities`].
    identities: Vec<ExprId>,
}

/// The user's code, or one copy of a library definition.
#[derive(Default)]
struct Unit {
    /// In the library: the variable that is being defined.
    defined: Option<VarId>,
    types: FxHashMap<Ty, TypeId>,
    /// In the library: the place of the user's reference.
    span: Option<Span>,
    /// In a library definition that can raise: the check of the user's reference. In a term of a
    /// specification: a check that is never blamed.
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

    fn type_variables(&mut self, variables: &[TypeVar]) -> Vec<TypeVar> {
        let linked = variables.iter().map(|each| self.ty(Ty::new(each.index()))).collect();
        self.types.variables_of(linked)
    }

    fn bind(&mut self, var: VarId) -> VarId {
        let mut variable = self.draft.variables[var].clone();
        variable.ty = self.ty(variable.ty);
        variable.generalised = self.type_variables(&variable.generalised);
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
            ExprKind::Literal(_) | ExprKind::Discard | ExprKind::Exit | ExprKind::Choose(_) => {}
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
            ExprKind::Specified(_, inner) | ExprKind::Guarded(_, inner) => self.exprs([inner]),
        }
        let ty = self.ty(ty);
        let linked = self.program.exprs.push(Expr { kind, ty, span });
        self.identities.extend(self.draft.identities.contains(&id).then_some(linked));
        linked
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
        self.pattern(&mut arm.pattern);
        self.exprs(arm.guard.iter_mut().chain([&mut arm.body]));
    }

    fn pattern(&mut self, pattern: &mut Pattern) {
        let mut bound = FxHashMap::default();
        for_each_binder(pattern, &mut |var| {
            *var = *bound.entry(*var).or_insert_with(|| self.bind(*var))
        });
        self.constructors(pattern);
    }

    fn constructors(&mut self, pattern: &mut Pattern) {
        if let Pattern::Construct(constructor, _) = pattern {
            *constructor = self.constructor(*constructor);
        }
        subpatterns(pattern).into_iter().for_each(|part| self.constructors(part));
    }
}
