//! Checks that a program keeps the core language's rules: scoping, types, and one parent each.

use hornpipe_core::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) fn assert_well_formed(program: &Program) {
    let mut checker = Checker {
        program,
        types: program.types.clone(),
        scope: FxHashSet::default(),
        bound: FxHashSet::default(),
        visited: FxHashSet::default(),
    };
    program.top_level.iter().for_each(|binding| _ = checker.binding(binding));
    for entry in &program.entries {
        let inputs: Vec<_> = entry.inputs.iter().map(|input| input.var).collect();
        checker.under(&inputs, |checker| checker.expr(entry.body));
    }
    program.specifications.iter().for_each(|each| checker.specification(each));
    for predicate in &program.predicates {
        checker.under(&predicate.parameters, |checker| checker.formula(&predicate.cases));
    }
    assert_eq!(checker.visited.len(), program.exprs.len(), "an expression has no parent");
}

struct Checker<'p> {
    program: &'p Program,
    types: Types,
    scope: FxHashSet<VarId>,
    bound: FxHashSet<VarId>,
    visited: FxHashSet<ExprId>,
}

impl Checker<'_> {
    fn bind(&mut self, variables: &[VarId]) {
        for var in variables {
            assert!(self.bound.insert(*var), "{:?} is bound twice", self.program[*var]);
            self.scope.insert(*var);
        }
    }

    fn under<T>(&mut self, variables: &[VarId], check: impl FnOnce(&mut Self) -> T) -> T {
        assert!(variables.iter().all(|var| self.program[*var].generalised.is_empty()));
        self.bind(variables);
        let result = check(self);
        variables.iter().for_each(|var| _ = self.scope.remove(var));
        result
    }

    fn binding(&mut self, binding: &Binding) -> Vec<VarId> {
        match binding {
            Binding::Value(var, value) => {
                self.expect(*value, self.program[*var].ty);
                self.bind(&[*var]);
                vec![*var]
            }
            Binding::Recursive(functions) => {
                let variables: Vec<_> = functions.iter().map(|(var, _)| *var).collect();
                self.bind(&variables);
                for (var, function) in functions {
                    assert!(matches!(self.program[*function].kind, ExprKind::Function(..)));
                    self.expect(*function, self.program[*var].ty);
                }
                variables
            }
        }
    }

    fn specification(&mut self, specification: &Specification) {
        let (mut variables, mut ty) =
            (specification.ghosts.clone(), self.program[specification.function].ty);
        for parameter in &specification.parameters {
            let Type::Arrow(from, to) = self.types[ty] else { panic!("too many parameters") };
            variables.extend(self.pattern(parameter, from));
            ty = to;
        }
        self.under(&variables, |checker| {
            checker.formula(&specification.requires);
            let emits = specification.emits.iter().map(|(traces, _)| traces);
            let terms = specification.after.iter().chain(emits).flat_map(|traces| &traces.terms);
            terms.for_each(|term| _ = checker.expr(*term));
            if let Some(heap) = &specification.heap {
                heap.remembered.iter().for_each(|binding| _ = checker.binding(binding));
                let result = checker.pattern(&heap.result, ty);
                checker.under(&result, |checker| checker.formula(&heap.ensures));
            }
        });
    }

    fn formula(&mut self, formula: &Formula) {
        let bool = self.types.intern(Type::Bool);
        for case in formula {
            self.under(&case.existentials, |checker| {
                for cell in &case.cells {
                    assert!(checker.types.is_cell(cell.constructor));
                    let ty = checker.expr(cell.address);
                    let types = checker.fields(cell.constructor, ty);
                    checker.expect_all(&cell.fields, &types);
                }
                for instance in &case.instances {
                    let predicate = &checker.program.predicates[instance.predicate];
                    assert_eq!(instance.arguments.len(), predicate.parameters.len());
                    instance.arguments.iter().for_each(|argument| _ = checker.expr(*argument));
                }
                case.facts.iter().for_each(|fact| checker.expect(*fact, bool));
            });
        }
    }

    fn expect(&mut self, expr: ExprId, ty: TypeId) {
        let actual = self.expr(expr);
        assert_eq!(self.types[actual], self.types[ty], "in {:?}", self.program[expr]);
    }

    fn expect_all(&mut self, exprs: &[ExprId], types: &[TypeId]) {
        assert_eq!(exprs.len(), types.len());
        exprs.iter().zip(types).for_each(|(expr, ty)| self.expect(*expr, *ty));
    }

    fn arrows(&mut self, parameters: Vec<TypeId>, result: TypeId) -> TypeId {
        assert!(!parameters.is_empty());
        parameters.into_iter().rfold(result, |to, from| self.types.intern(Type::Arrow(from, to)))
    }

    fn parts(&self, ty: TypeId) -> Vec<TypeId> {
        match &self.types[ty] {
            Type::Tuple(parts) | Type::Data(_, parts) => parts.clone(),
            Type::Arrow(from, to) => vec![*from, *to],
            Type::Array(element) => vec![*element],
            _ => Vec::new(),
        }
    }

    fn fields(&mut self, constructor: ConstructorId, ty: TypeId) -> Vec<TypeId> {
        assert!(matches!(self.types[ty], Type::Data(id, _) if id == constructor.data));
        self.types.field_types(constructor, &self.parts(ty))
    }

    /// Guesses the instance from the shapes; substituting it back tells whether it was one.
    fn guess(&self, general: TypeId, instance: TypeId, found: &mut FxHashMap<TypeVar, TypeId>) {
        if let Type::Var(variable) = self.types[general] {
            found.insert(variable, instance);
        }
        for (general, instance) in self.parts(general).into_iter().zip(self.parts(instance)) {
            self.guess(general, instance, found);
        }
    }

    fn expr(&mut self, id: ExprId) -> TypeId {
        let expr = &self.program[id];
        assert!(self.visited.insert(id), "{expr:?} has two parents");
        assert_ne!(expr.span.file, u32::MAX, "{expr:?} is placed in the library");
        let ty = self.derive(&expr.kind, expr.ty);
        assert_eq!(self.types[ty], self.types[expr.ty], "in {expr:?}");
        ty
    }

    /// The type of an expression that claims to have the type `ty`.
    fn derive(&mut self, kind: &ExprKind, ty: TypeId) -> TypeId {
        let [unit, bool] =
            [Type::Tuple(Vec::new()), Type::Bool].map(|each| self.types.intern(each));
        let exn = self.types.intern(Type::Data(DataId::EXN, Vec::new()));
        match kind {
            ExprKind::Literal(literal) => self.literal(literal, ty),
            ExprKind::Var(var) => {
                let (variable, mut found) = (&self.program[*var], FxHashMap::default());
                assert!(self.scope.contains(var), "{variable:?} is out of scope");
                self.guess(variable.ty, ty, &mut found);
                found.retain(|each, _| variable.generalised.contains(each));
                return self.types.substitute(variable.ty, &|each| found.get(&each).copied());
            }
            ExprKind::Function(parameters, body) => {
                let result = self.under(parameters, |checker| checker.expr(*body));
                return self
                    .arrows(parameters.iter().map(|var| self.program[*var].ty).collect(), result);
            }
            ExprKind::Apply(function, arguments) => {
                let arguments = arguments.iter().map(|argument| self.expr(*argument)).collect();
                let wanted = self.arrows(arguments, ty);
                self.expect(*function, wanted);
            }
            ExprKind::Primitive(_, operands) => {
                operands.iter().for_each(|each| _ = self.expr(*each))
            }
            ExprKind::Let(bindings, body) => {
                let variables: Vec<_> =
                    bindings.iter().flat_map(|binding| self.binding(binding)).collect();
                self.expect(*body, ty);
                variables.iter().for_each(|var| _ = self.scope.remove(var));
            }
            ExprKind::If(test, yes, no) => self.expect_all(&[*test, *yes, *no], &[bool, ty, ty]),
            ExprKind::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.expr(*part)).collect();
                return self.types.intern(Type::Tuple(parts));
            }
            ExprKind::Construct(constructor, fields) => {
                let types = self.fields(*constructor, ty);
                self.expect_all(fields, &types);
            }
            ExprKind::Array(elements) => {
                self.expect_all(elements, &self.parts(ty).repeat(elements.len()))
            }
            ExprKind::GetField(block, constructor, field) => {
                let block = self.expr(*block);
                return self.fields(*constructor, block)[*field];
            }
            ExprKind::SetField { block, constructor, field, value } => {
                assert!(self.types[*constructor].fields[*field].mutable);
                let block = self.expr(*block);
                let stored = self.fields(*constructor, block)[*field];
                self.expect(*value, stored);
                return unit;
            }
            ExprKind::Match(value, arms) => {
                let matched = self.expr(*value);
                self.arms(arms, matched, ty);
            }
            ExprKind::Try(body, arms) => {
                self.expect(*body, ty);
                self.arms(arms, exn, ty);
            }
            ExprKind::Raise(exception, blame) => {
                self.expect(*exception, exn);
                self.blame(blame);
            }
            ExprKind::Violate(blame) => self.blame(blame),
            ExprKind::Specified(_, inner) | ExprKind::Guarded(_, inner) => self.expect(*inner, ty),
            ExprKind::Discard | ExprKind::Exit | ExprKind::Choose(_) => {}
        }
        ty
    }

    fn blame(&self, blame: &Blame) {
        assert_ne!(self.program.checks[blame.check].span.file, u32::MAX);
        assert!(blame.details.iter().all(|(_, var)| self.scope.contains(var)));
    }

    fn literal(&self, literal: &Literal, ty: TypeId) {
        match (literal, &self.types[ty]) {
            (Literal::Int(_), Type::Int | Type::Char)
            | (Literal::Bool(_), Type::Bool)
            | (Literal::String(_), Type::String)
            | (Literal::Float(_), Type::Float) => {}
            mismatch => panic!("{mismatch:?}"),
        }
    }

    fn arms(&mut self, arms: &[Arm], matched: TypeId, result: TypeId) {
        let bool = self.types.intern(Type::Bool);
        for arm in arms {
            let variables = self.pattern(&arm.pattern, matched);
            self.under(&variables, |checker| {
                arm.guard.iter().for_each(|guard| checker.expect(*guard, bool));
                checker.expect(arm.body, result);
            });
        }
    }

    /// The variables that a pattern binds, in order.
    fn pattern(&mut self, pattern: &Pattern, ty: TypeId) -> Vec<VarId> {
        let mut variables = Vec::new();
        let (parts, types) = match pattern {
            Pattern::Any | Pattern::Range(..) => return variables,
            Pattern::Literal(literal) => {
                self.literal(literal, ty);
                return variables;
            }
            Pattern::Or(left, right) => {
                variables = self.pattern(left, ty);
                assert_eq!(variables, self.pattern(right, ty));
                return variables;
            }
            Pattern::Bind(var, inner) => {
                assert_eq!(self.program[*var].ty, ty);
                variables.push(*var);
                (std::slice::from_ref(&**inner), vec![ty])
            }
            Pattern::Tuple(parts) => (&parts[..], self.parts(ty)),
            Pattern::Construct(constructor, parts) => (&parts[..], self.fields(*constructor, ty)),
            Pattern::Array(parts) => (&parts[..], self.parts(ty).repeat(parts.len())),
        };
        assert_eq!(parts.len(), types.len());
        variables.extend(parts.iter().zip(types).flat_map(|(part, ty)| self.pattern(part, ty)));
        variables.sort();
        variables
    }
}
