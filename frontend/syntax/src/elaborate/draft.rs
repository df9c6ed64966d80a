//! The program under construction, and the means to build its expressions.

use hornpipe_core::*;
use hornpipe_logic::{CheckId, Name, Span};
use index_vec::IndexVec;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Elaborator;
use crate::Options;
use crate::infer::{BOOL, EXN, INT, STRING, Store, Ty, UNIT};
use crate::ocaml::ast::Label;

/// A [`Program`] before it is linked. Its type ids are positions in `types`, its expressions may
/// have several parents or none, and the library stands apart.
pub(crate) struct Draft<'a> {
    pub types: Store<'a>,
    pub variables: IndexVec<VarId, Variable>,
    pub exprs: IndexVec<ExprId, Expr>,
    /// One for each place, however often a functor or contract is elaborated.
    pub checks: IndexSet<Check, FxBuildHasher>,
    pub top_level: Vec<Binding>,
    pub library: FxHashMap<VarId, LibraryDefinition>,
    pub entries: Vec<Entry>,
    /// Stands for all the exceptions that the program cannot name, if an input needs it.
    pub other_exception: Option<ConstructorId>,
    pub integers: Integers,
    pub predicates: IndexVec<PredicateId, Predicate>,
    pub specifications: IndexVec<SpecificationId, Specification>,
    /// The declared types whose blocks are cells.
    pub cells: Vec<DataId>,
    /// The `=` that are written in contracts, where they compare cells by address.
    pub identities: FxHashSet<ExprId>,
    /// Each event that a contract names, and where.
    pub named_events: Vec<(Name, Span)>,
}

pub(crate) struct LibraryDefinition {
    pub binding: Binding,
    pub raises: bool,
}

impl<'a> Draft<'a> {
    pub(super) fn new(types: Store<'a>, options: &Options) -> Self {
        Self {
            types,
            variables: IndexVec::new(),
            exprs: IndexVec::new(),
            checks: IndexSet::default(),
            top_level: Vec::new(),
            library: FxHashMap::default(),
            entries: Vec::new(),
            other_exception: None,
            integers: if options.int63 { Integers::Wrapping } else { Integers::Mathematical },
            predicates: IndexVec::new(),
            specifications: IndexVec::new(),
            cells: Vec::new(),
            identities: FxHashSet::default(),
            named_events: Vec::new(),
        }
    }

    /// The uses of variables in the expressions that were built between two marks.
    pub(super) fn uses(&self, start: ExprId, end: ExprId) -> impl Iterator<Item = (ExprId, VarId)> {
        (start.index()..end.index()).map(ExprId::new).filter_map(|id| match self.exprs[id].kind {
            ExprKind::Var(var) => Some((id, var)),
            _ => None,
        })
    }

    /// Some expressions and all that they contain, each once and after a parent.
    pub(super) fn descendants(&self, roots: impl IntoIterator<Item = ExprId>) -> Vec<ExprId> {
        let mut found: Vec<_> = roots.into_iter().collect();
        let (mut seen, mut next): (FxHashSet<_>, _) = (found.iter().copied().collect(), 0);
        while let Some(&id) = found.get(next) {
            next += 1;
            found.extend(self.exprs[id].kind.children().into_iter().filter(|id| seen.insert(*id)));
        }
        found
    }
}

pub(super) fn arm(pattern: Pattern, body: ExprId) -> Arm {
    Arm { pattern, guard: None, body }
}

pub(super) fn binder(var: VarId) -> Pattern {
    Pattern::Bind(var, Box::new(Pattern::Any))
}

impl<'a> Elaborator<'a> {
    pub(super) fn build(&mut self, kind: ExprKind, ty: Ty) -> ExprId {
        self.context.raises |= match &kind {
            ExprKind::Var(var) => self.raising.contains(var),
            _ => matches!(kind, ExprKind::Raise(..)),
        };
        self.draft.exprs.push(Expr { kind, ty, span: self.here })
    }

    /// Also returns whether what `work` builds may raise.
    pub(super) fn observe<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let outer = std::mem::take(&mut self.context.raises);
        let (result, raises) = (work(self), self.context.raises);
        self.context.raises |= outer;
        (result, raises)
    }

    pub(super) fn kind(&self, expr: ExprId) -> &ExprKind {
        &self.draft.exprs[expr].kind
    }

    pub(super) fn type_of(&self, expr: ExprId) -> Ty {
        self.draft.exprs[expr].ty
    }

    /// Puts in the place of `expr` what `rewrite` builds from a copy of it.
    pub(super) fn replace(
        &mut self,
        expr: ExprId,
        rewrite: impl FnOnce(&mut Self, ExprId) -> ExprId,
    ) {
        let original = self.draft.exprs.push(self.draft.exprs[expr].clone());
        self.here = self.draft.exprs[expr].span;
        let replacement = rewrite(self, original);
        self.draft.exprs[expr].kind = self.kind(replacement).clone();
    }

    pub(super) fn declare_variable(&mut self, name: &str, ty: Ty, span: Span) -> VarId {
        let origin = self.context.origin;
        let variable = Variable {
            name: name.into(),
            ty,
            generalised: Vec::new(),
            origin,
            span,
            termination: None,
        };
        self.draft.variables.push(variable)
    }

    pub(super) fn temporary(&mut self, name: &str, ty: Ty) -> VarId {
        let var = self.declare_variable(name, ty, self.here);
        self.draft.variables[var].origin = Origin::Generated;
        var
    }

    pub(super) fn var(&mut self, var: VarId) -> ExprId {
        self.build(ExprKind::Var(var), self.draft.variables[var].ty)
    }

    pub(super) fn vars(&mut self, vars: &[VarId]) -> Vec<ExprId> {
        vars.iter().map(|var| self.var(*var)).collect()
    }

    /// A variable that holds the value of `expr`, bound in `bindings` if it is new.
    pub(super) fn hold(&mut self, name: &str, expr: ExprId, bindings: &mut Vec<Binding>) -> VarId {
        if let ExprKind::Var(var) = *self.kind(expr)
            && self.is_plain_use(expr, var)
        {
            return var;
        }
        let var = self.temporary(name, self.type_of(expr));
        bindings.push(Binding::Value(var, expr));
        var
    }

    /// Whether a use is at the variable's own type, and nothing will be put in its place.
    fn is_plain_use(&mut self, expr: ExprId, var: VarId) -> bool {
        let ty = self.draft.variables[var].ty;
        self.draft.variables[var].generalised.is_empty()
            && self.aliases.binary_search_by_key(&expr, |(id, _)| *id).is_err()
            && !self.draft.library.contains_key(&var)
            && !self.is_function(ty)
    }

    pub(super) fn is_function(&mut self, ty: Ty) -> bool {
        matches!(self.types().shape(ty), crate::infer::Shape::Arrow(..))
    }

    /// An expression with the value of `expr` that can be used many times, or not at all.
    pub(super) fn share(
        &mut self,
        name: &str,
        expr: ExprId,
        bindings: &mut Vec<Binding>,
    ) -> ExprId {
        if let ExprKind::Literal(_) = self.kind(expr) {
            return expr;
        }
        let var = self.hold(name, expr, bindings);
        self.var(var)
    }

    /// Shares operands, which are evaluated from last to first.
    pub(super) fn share_all(
        &mut self,
        operands: &[ExprId],
        bindings: &mut Vec<Binding>,
    ) -> Vec<ExprId> {
        let mut shared: Vec<_> =
            operands.iter().rev().map(|e| self.share("operand", *e, bindings)).collect();
        shared.reverse();
        shared
    }

    /// The binding that evaluates `expr` for its effect.
    pub(super) fn statement(&mut self, expr: ExprId) -> Binding {
        Binding::Value(self.temporary("_", self.type_of(expr)), expr)
    }

    pub(super) fn let_in(&mut self, bindings: Vec<Binding>, body: ExprId) -> ExprId {
        if bindings.is_empty() {
            return body;
        }
        self.build(ExprKind::Let(bindings, body), self.type_of(body))
    }

    pub(super) fn unit(&mut self) -> ExprId {
        self.build(ExprKind::Tuple(Vec::new()), UNIT)
    }

    pub(super) fn int(&mut self, value: i64) -> ExprId {
        self.build(ExprKind::Literal(Literal::Int(value)), INT)
    }

    pub(super) fn bool(&mut self, value: bool) -> ExprId {
        self.build(ExprKind::Literal(Literal::Bool(value)), BOOL)
    }

    pub(super) fn string(&mut self, bytes: &[u8]) -> ExprId {
        self.build(ExprKind::Literal(Literal::String(bytes.into())), STRING)
    }

    pub(super) fn tuple(&mut self, parts: Vec<ExprId>) -> ExprId {
        let types: Vec<_> = parts.iter().map(|part| self.type_of(*part)).collect();
        let ty = self.types().tuple(&types);
        self.build(ExprKind::Tuple(parts), ty)
    }

    pub(super) fn primitive(
        &mut self,
        primitive: Primitive,
        operands: &[ExprId],
        ty: Ty,
    ) -> ExprId {
        self.build(ExprKind::Primitive(primitive, operands.to_vec()), ty)
    }

    pub(super) fn test(&mut self, comparison: Primitive, a: ExprId, b: ExprId) -> ExprId {
        self.primitive(comparison, &[a, b], BOOL)
    }

    /// `a + amount` or `a - amount`
    pub(super) fn offset(&mut self, direction: Primitive, a: ExprId, amount: i64) -> ExprId {
        let amount = self.int(amount);
        self.primitive(direction, &[a, amount], INT)
    }

    pub(super) fn if_else(&mut self, test: ExprId, yes: ExprId, no: ExprId) -> ExprId {
        self.build(ExprKind::If(test, yes, no), self.type_of(yes))
    }

    pub(super) fn and(&mut self, a: ExprId, b: ExprId) -> ExprId {
        let no = self.bool(false);
        self.if_else(a, b, no)
    }

    pub(super) fn or(&mut self, a: ExprId, b: ExprId) -> ExprId {
        let yes = self.bool(true);
        self.if_else(a, yes, b)
    }

    pub(super) fn not(&mut self, a: ExprId) -> ExprId {
        self.primitive(Primitive::Not, &[a], BOOL)
    }

    pub(super) fn match_with(&mut self, value: ExprId, arms: Vec<Arm>) -> ExprId {
        let ty = self.type_of(arms[0].body);
        self.build(ExprKind::Match(value, arms), ty)
    }

    pub(super) fn lambda(&mut self, parameters: Vec<VarId>, body: ExprId) -> ExprId {
        let ty = parameters.iter().rfold(self.type_of(body), |result, parameter| {
            self.draft.types.arrow(Label::None, self.draft.variables[*parameter].ty, result)
        });
        self.build(ExprKind::Function(parameters, body), ty)
    }

    pub(super) fn call(&mut self, function: ExprId, arguments: Vec<ExprId>, ty: Ty) -> ExprId {
        if arguments.is_empty() {
            return function;
        }
        self.build(ExprKind::Apply(function, arguments), ty)
    }

    /// `let rec name parameter = body in name start`, where `body` is built from the function.
    pub(super) fn recursion(
        &mut self,
        name: &str,
        (parameter, start): (VarId, ExprId),
        result: Ty,
        body: impl FnOnce(&mut Self, ExprId) -> ExprId,
    ) -> ExprId {
        let ty = self.draft.types.arrow(Label::None, self.draft.variables[parameter].ty, result);
        let function = self.temporary(name, ty);
        let itself = self.var(function);
        let body = body(self, itself);
        let definition = self.lambda(vec![parameter], body);
        let call = self.call(itself, vec![start], result);
        self.let_in(vec![Binding::Recursive(vec![(function, definition)])], call)
    }

    /// A constructor of the standard library, by its name.
    pub(super) fn construct(&mut self, name: &str, fields: Vec<ExprId>, ty: Ty) -> ExprId {
        self.build(ExprKind::Construct(self.library.constructor(name), fields), ty)
    }

    pub(super) fn option_type(&mut self, element: Ty) -> Ty {
        let option = self.library.constructor("None").data;
        self.types().named(option, &[element])
    }

    /// The blame for a failure here. In the library, linking replaces it with the user's reference.
    /// In a term it is never used, as the failure only makes the formula false.
    pub(super) fn blame(&mut self, kind: CheckKind, details: &[(&str, VarId)]) -> Blame {
        if self.context.origin == Origin::Library || self.context.inside_data {
            return Blame { check: CheckId::new(0), details: Vec::new() };
        }
        let details = details.iter().map(|(name, var)| (Name::from(*name), *var)).collect();
        Blame { check: self.check(kind, self.here), details }
    }

    pub(super) fn check(&mut self, kind: CheckKind, span: Span) -> CheckId {
        CheckId::new(self.draft.checks.insert_full(Check { kind, span }).0)
    }

    /// Raises a standard exception, in an expression of type `ty`.
    pub(super) fn raise(
        &mut self,
        name: &str,
        fields: Vec<ExprId>,
        blame: Blame,
        ty: Ty,
    ) -> ExprId {
        let exception = self.construct(name, fields, EXN);
        self.build(ExprKind::Raise(exception, blame), ty)
    }

    /// The file, line and column of `span`, as `Assert_failure` and `Match_failure` carry them.
    pub(super) fn location(&mut self, span: Span) -> ExprId {
        let (name, text) = match self.sources.get(span.file as usize) {
            Some(source) => (source.name.as_str(), &source.bytes[..]),
            None => ("", &[][..]),
        };
        let starts = self.line_starts.entry(span.file).or_insert_with(|| {
            let breaks = (1..).zip(text).filter(|(_, byte)| **byte == b'\n');
            std::iter::once(0).chain(breaks.map(|(next, _)| next)).collect()
        });
        let line = starts.partition_point(|start| *start <= span.start);
        let column = span.start - starts[line - 1];
        let parts =
            vec![self.string(name.as_bytes()), self.int(line as i64), self.int(column.into())];
        self.tuple(parts)
    }
}
