//! The modules that a file names but does not define, as `ocamldep` finds them.

use std::collections::{BTreeMap, BTreeSet};

use hornpipe_logic::{Span, check_depth};

use super::ast::*;
use crate::Result;

/// Some modules, each with those that it is known to hold.
#[derive(Clone, Default)]
struct Modules<'a>(im::OrdMap<&'a str, Modules<'a>>);

impl<'a> Modules<'a> {
    fn with(&self, name: Name<'a>, inner: Self) -> Self {
        Self(self.0.update(name.text, inner))
    }

    fn open(&mut self, other: &Self) {
        self.0.extend(other.0.iter().map(|(name, inner)| (*name, inner.clone())));
    }
}

/// What the names at some place stand for.
#[derive(Clone, Default)]
struct Scope<'a> {
    modules: Modules<'a>,
    /// The outermost module of each that is open, unless the file defines that.
    opened: im::OrdSet<Option<&'a str>>,
    /// The values that the file has bound since the last `open`.
    bound: im::OrdSet<&'a str>,
}

/// Syntax that defines no module for what follows it, and so can be looked at in any order.
#[derive(Clone, Copy)]
enum Part<'a> {
    Expr(Expr<'a>),
    Pattern(Pattern<'a>),
    Type(Type<'a>),
    Effect(Effect<'a>),
}

/// What a file takes from elsewhere.
#[derive(Default)]
pub(crate) struct Free<'a> {
    /// Each with the first place that names it.
    pub modules: BTreeMap<&'a str, Span>,
    /// The last names of values, each with the outermost module of its path unless the file defines
    /// that. A name that has no path and is not bound may come from any module that is open.
    pub values: BTreeSet<(Option<&'a str>, &'a str)>,
}

/// That of an `.ml` file.
pub(crate) fn of_structure<'a>(items: &'a [Item<'a>]) -> Result<Free<'a>> {
    let mut walk = Walk::default();
    walk.structure(items)?;
    walk.finish()
}

/// That of an `.mli` file.
pub(crate) fn of_signature(signature: Signature<'_>) -> Result<Free<'_>> {
    let mut walk = Walk::default();
    walk.signature(signature)?;
    walk.finish()
}

#[derive(Default)]
struct Walk<'a> {
    free: Free<'a>,
    scope: Scope<'a>,
    /// Each with its scope. Only modules are walked by recursion.
    pending: Vec<(Part<'a>, Scope<'a>)>,
    depth: usize,
}

impl<'a> Walk<'a> {
    fn finish(mut self) -> Result<Free<'a>> {
        while let Some((part, scope)) = self.pending.pop() {
            self.scope = scope;
            match part {
                Part::Expr(expr) => self.expr(expr)?,
                Part::Pattern(pattern) => self.pattern(pattern),
                Part::Type(ty) => self.ty(ty),
                Part::Effect(effect) => self.effect(effect),
            }
        }
        Ok(self.free)
    }

    fn later<T>(&mut self, part: fn(T) -> Part<'a>, all: impl IntoIterator<Item = T>) {
        self.pending.extend(all.into_iter().map(|each| (part(each), self.scope.clone())));
    }

    fn exprs(&mut self, all: impl IntoIterator<Item = Expr<'a>>) {
        self.later(Part::Expr, all);
    }

    fn patterns(&mut self, all: impl IntoIterator<Item = Pattern<'a>>) {
        self.later(Part::Pattern, all);
    }

    fn types(&mut self, all: impl IntoIterator<Item = Type<'a>>) {
        self.later(Part::Type, all);
    }

    /// Looks at `patterns`, and brings their variables into scope.
    fn bind(&mut self, patterns: impl IntoIterator<Item = Pattern<'a>>) {
        let mut pending = Vec::from_iter(patterns);
        self.patterns(pending.iter().copied());
        while let Some(pattern) = pending.pop().filter(|_| !self.scope.opened.is_empty()) {
            if let PatternKind::Variable(name) | PatternKind::Alias(_, name) = pattern.kind {
                self.scope.bound.insert(name.text);
            }
            pending.extend(parts(pattern));
        }
    }

    /// The first of `names`, unless the file defines that module.
    fn outermost(&self, names: &[&'a str]) -> Option<&'a str> {
        names.first().copied().filter(|first| !self.scope.modules.0.contains_key(first))
    }

    /// What the module at the end of `names` is known to hold.
    fn follow(&mut self, names: &[&'a str], span: Span) -> Modules<'a> {
        if let Some(first) = self.outermost(names) {
            let place = self.free.modules.entry(first).or_insert(span);
            *place = span.min(*place);
        }
        let found = names.iter().try_fold(&self.scope.modules, |outer, name| outer.0.get(name));
        found.cloned().unwrap_or_default()
    }

    fn path(&mut self, path: Path<'a>) {
        self.follow(path.modules, path.span);
    }

    /// Notes a name without a path, which any open module may have.
    fn value(&mut self, name: &'a str) {
        if !self.scope.bound.contains(name) {
            self.free.values.extend(self.scope.opened.iter().map(|it| (*it, name)));
        }
    }

    /// Works one level deeper, and forgets the modules that `work` brings into scope.
    fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = (self.scope.clone(), self.depth);
        self.depth += 1;
        let result = check_depth(self.depth, span).and_then(|()| work(self));
        (self.scope, self.depth) = outer;
        result
    }

    fn module(&mut self, module: Module<'a>) -> Result<Modules<'a>> {
        self.nested(module.span, |this| match *module.kind {
            ModuleKind::Path(path) => {
                Ok(this.follow(&[path.modules, &[path.name]].concat(), path.span))
            }
            ModuleKind::Structure(items) => this.structure(items),
            ModuleKind::Functor((name, signature), body) => {
                let parameter = this.signature(signature)?;
                this.scope.modules = this.scope.modules.with(name, parameter);
                this.module(body)
            }
            ModuleKind::Apply(functor, argument) => this.module(argument).and(this.module(functor)),
            ModuleKind::Sealed(inner, signature) => {
                this.module(inner).and(this.signature(signature))
            }
        })
    }

    /// Brings the contents of `module` into scope, and gives the modules among them.
    fn open(&mut self, module: Module<'a>) -> Result<Modules<'a>> {
        let outermost = match *module.kind {
            ModuleKind::Path(path) => self.outermost(&[path.modules, &[path.name]].concat()),
            _ => None,
        };
        let inner = self.module(module)?;
        self.scope.modules.open(&inner);
        self.scope.opened.insert(outermost);
        self.scope.bound.clear();
        Ok(inner)
    }

    fn structure(&mut self, items: &'a [Item<'a>]) -> Result<Modules<'a>> {
        let mut exports = Modules::default();
        for item in items {
            let mut defined = Modules::default();
            match *item.kind {
                ItemKind::Let(bindings) => self.bindings(bindings),
                ItemKind::Expr(expr) => self.exprs([expr]),
                ItemKind::External(_, ty, _) => self.types([ty]),
                ItemKind::Types(group) => self.declarations(group),
                ItemKind::Exception(constructor) => self.payload(constructor.payload),
                ItemKind::ExceptionAlias(_, path) => self.path(path),
                ItemKind::Module(name, module) => {
                    defined = defined.with(name, self.module(module)?)
                }
                ItemKind::Signature(_, signature) => _ = self.signature(signature)?,
                ItemKind::Open(module) => _ = self.open(module)?,
                ItemKind::Include(module) => defined = self.open(module)?,
                ItemKind::Predicates(group) => {
                    self.patterns(group.iter().flat_map(|it| it.parameters).copied());
                    self.exprs(group.iter().map(|it| it.body));
                }
            }
            self.scope.modules.open(&defined);
            exports.open(&defined);
        }
        Ok(exports)
    }

    fn signature(&mut self, signature: Signature<'a>) -> Result<Modules<'a>> {
        self.nested(signature.span, |this| match *signature.kind {
            SignatureKind::Path(path) => {
                this.path(path);
                Ok(Modules::default())
            }
            SignatureKind::With(inner, constraints) => {
                this.types(constraints.iter().map(|it| it.manifest));
                this.signature(inner)
            }
            SignatureKind::Specifications(each) => this.specifications(each),
        })
    }

    fn specifications(&mut self, each: &'a [Specification<'a>]) -> Result<Modules<'a>> {
        let mut exports = Modules::default();
        for specification in each {
            let mut defined = Modules::default();
            match *specification.kind {
                SpecificationKind::Value(_, ty) | SpecificationKind::External(_, ty) => {
                    self.types([ty]);
                }
                SpecificationKind::Types(group) => self.declarations(group),
                SpecificationKind::Exception(constructor) => self.payload(constructor.payload),
                SpecificationKind::Module(name, inner) => {
                    defined = defined.with(name, self.signature(inner)?);
                }
                SpecificationKind::Open(module) => _ = self.open(module)?,
                SpecificationKind::Include(inner) => defined = self.signature(inner)?,
            }
            self.scope.modules.open(&defined);
            exports.open(&defined);
        }
        Ok(exports)
    }

    fn declarations(&mut self, group: TypeDeclarations<'a>) {
        for declaration in group.each {
            self.types(declaration.manifest);
            match declaration.definition {
                Some(Definition::Variant(all)) => {
                    all.iter().for_each(|it| self.payload(it.payload))
                }
                Some(Definition::Record(fields)) => self.payload(Payload::Record(fields)),
                None => {}
            }
        }
    }

    fn payload(&mut self, payload: Payload<'a>) {
        match payload {
            Payload::Positional(types) => self.types(types.iter().copied()),
            Payload::Record(fields) => self.types(fields.iter().map(|field| field.ty)),
        }
    }

    fn bindings(&mut self, bindings: Bindings<'a>) {
        let patterns = || bindings.each.iter().map(|binding| binding.pattern);
        self.bind(patterns().filter(|_| bindings.recursive));
        self.exprs(bindings.each.iter().map(|binding| binding.value));
        self.bind(patterns().filter(|_| !bindings.recursive));
        bindings.each.iter().filter_map(|it| it.contract).for_each(|it| self.contract(it));
    }

    fn contract(&mut self, contract: &Contract<'a>) {
        let outer = self.scope.clone();
        if let Some(header) = contract.header {
            self.bind(header.result);
            self.parameters(header.parameters);
            self.types(header.ghosts.iter().filter_map(|(_, ty)| *ty));
        }
        for (clause, _) in contract.clauses {
            match *clause {
                Clause::Requires(formula) | Clause::Ensures(formula) => self.exprs([formula]),
                Clause::Raises(pattern) => self.patterns([pattern]),
                Clause::After(effect) | Clause::Emits(effect) => self.effect(effect),
                Clause::Satisfies(_) => {}
            }
        }
        self.scope = outer;
    }

    fn parameters(&mut self, parameters: &[Parameter<'a>]) {
        for parameter in parameters {
            self.exprs(parameter.default);
            self.bind([parameter.pattern]);
        }
    }

    fn cases(&mut self, cases: &[Case<'a>]) {
        for case in cases {
            let outer = self.scope.clone();
            self.bind([case.pattern]);
            self.exprs(case.guard.into_iter().chain([case.body]));
            self.scope = outer;
        }
    }

    fn expr(&mut self, expr: Expr<'a>) -> Result<()> {
        match *expr.kind {
            ExprKind::Constant(_) | ExprKind::Logic(Logic::Wildcard) => {}
            ExprKind::Variable(path) if path.modules.is_empty() => self.value(path.name),
            ExprKind::Variable(path) => {
                self.path(path);
                self.free.values.insert((self.outermost(path.modules), path.name));
            }
            ExprKind::Apply(function, arguments) => {
                self.exprs(arguments.iter().map(|(_, value)| *value).chain([function]));
            }
            ExprKind::Infix(left, operator, right) | ExprKind::Paired(left, operator, right) => {
                self.value(operator.text);
                self.exprs([left, right]);
            }
            ExprKind::While(left, right)
            | ExprKind::Logic(
                Logic::Implies(left, right)
                | Logic::Equivalent(left, right)
                | Logic::Separate(left, right)
                | Logic::PointsTo(left, right),
            ) => self.exprs([left, right]),
            ExprKind::Assert(inner)
            | ExprKind::Lazy(inner)
            | ExprKind::Logic(Logic::Not(inner) | Logic::Old(inner)) => self.exprs([inner]),
            ExprKind::Fun(parameters, body) => {
                self.parameters(parameters);
                self.exprs([body]);
            }
            ExprKind::Function(cases) => self.cases(cases),
            ExprKind::Match(value, cases) | ExprKind::Try(value, cases) => {
                self.exprs([value]);
                self.cases(cases);
            }
            ExprKind::Let(bindings, body) => {
                self.bindings(bindings);
                self.exprs([body]);
            }
            ExprKind::LetModule(name, module, body) => {
                let inner = self.module(module)?;
                self.scope.modules = self.scope.modules.with(name, inner);
                self.exprs([body]);
            }
            ExprKind::LetException(constructor, body) => {
                self.payload(constructor.payload);
                self.exprs([body]);
            }
            ExprKind::Open(module, body) => self.open(module).map(|_| self.exprs([body]))?,
            ExprKind::Sequence(first, last) => self.exprs(first.iter().copied().chain([last])),
            ExprKind::If(test, yes, no) => self.exprs([test, yes].into_iter().chain(no)),
            ExprKind::For(it) => self.exprs([it.first, it.last, it.body]),
            ExprKind::Tuple(parts) | ExprKind::Array(parts) => self.exprs(parts.iter().copied()),
            ExprKind::List(parts, tail) => self.exprs(parts.iter().copied().chain(tail)),
            ExprKind::Construct(path, payload) => {
                self.path(path);
                self.exprs(payload);
            }
            ExprKind::Record(base, fields) => {
                fields.iter().for_each(|(path, _)| self.path(*path));
                self.exprs(fields.iter().map(|(_, value)| *value).chain(base));
            }
            ExprKind::Field(record, path) => {
                self.path(path);
                self.exprs([record]);
            }
            ExprKind::SetField(record, path, value) => {
                self.path(path);
                self.exprs([record, value]);
            }
            ExprKind::Annotated(inner, ty) => {
                self.types([ty]);
                self.exprs([inner]);
            }
            ExprKind::Logic(Logic::Quantified(_, binders, body)) => {
                self.types(binders.iter().filter_map(|(_, ty)| *ty));
                self.exprs([body]);
            }
        }
        Ok(())
    }

    fn pattern(&mut self, pattern: Pattern<'a>) {
        match *pattern.kind {
            PatternKind::Construct(path, _) => self.path(path),
            PatternKind::Record(fields) => fields.iter().for_each(|(path, _)| self.path(*path)),
            PatternKind::Annotated(_, ty) => self.types([ty]),
            _ => {}
        }
        self.patterns(parts(pattern));
    }

    fn ty(&mut self, ty: Type<'a>) {
        match *ty.kind {
            TypeKind::Any | TypeKind::Variable(_) => {}
            TypeKind::Arrow(_, from, to) => self.types([from, to]),
            TypeKind::Tuple(parts) => self.types(parts.iter().copied()),
            TypeKind::Named(path, arguments) => {
                self.path(path);
                self.types(arguments.iter().copied());
            }
        }
    }

    fn effect(&mut self, effect: Effect<'a>) {
        match *effect.kind {
            EffectKind::Event(_) | EffectKind::Any => {}
            EffectKind::Sequence(parts) | EffectKind::Union(parts) => {
                self.later(Part::Effect, parts.iter().copied());
            }
            EffectKind::Power(inner, Exponent::Count(term)) | EffectKind::Guarded(term, inner) => {
                self.exprs([term]);
                self.later(Part::Effect, [inner]);
            }
            EffectKind::Power(inner, _) => self.later(Part::Effect, [inner]),
        }
    }
}

/// The patterns directly inside `pattern`.
fn parts(pattern: Pattern<'_>) -> Vec<Pattern<'_>> {
    use PatternKind as Kind;
    match *pattern.kind {
        Kind::Any | Kind::Variable(_) | Kind::Constant(_) | Kind::Range(..) => Vec::new(),
        Kind::Alias(inner, _) | Kind::Exception(inner) | Kind::Annotated(inner, _) => vec![inner],
        Kind::Tuple(parts) | Kind::Array(parts) => parts.to_vec(),
        Kind::List(parts, tail) => parts.iter().copied().chain(tail).collect(),
        Kind::Or(left, right) => vec![left, right],
        Kind::Construct(_, payload) => Vec::from_iter(payload),
        Kind::Record(fields) => fields.iter().map(|(_, inner)| *inner).collect(),
    }
}
