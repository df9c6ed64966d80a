//! `let` and `let rec`: generalisation, the value restriction, and the order of definitions.

use hornpipe_core::{Binding, ExprId, ExprKind, Pattern, TypeVar, VarId};
use hornpipe_logic::{Diagnostic, Span};
use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::Elaborator;
use super::draft::{arm, binder};
use super::pattern::{Bound, for_each_binder, is_trivial};
use super::scope::{Referent, Value};
use crate::infer::{Scheme, Shape, Ty};
use crate::ocaml::ast::{self, Constant, ExprKind as Syntax, PatternKind};
use crate::{Result, distinct, unsupported};

/// One thing that a block does before its result.
pub(super) enum Step {
    Bind(Binding),
    /// Matches a value against a pattern.
    Match(ExprId, Pattern, Place),
}

/// Where a pattern is, and where OCaml says that its `Match_failure` comes from.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pattern: Span,
    reported: Span,
}

impl From<Span> for Place {
    fn from(pattern: Span) -> Self {
        Self { pattern, reported: pattern }
    }
}

/// The names that a `let` defines.
type Defined<'a> = Vec<(&'a str, Value<'a>)>;

/// One equation of a `let`, checked but not yet generalised.
struct Equation<'a> {
    syntax: &'a ast::Binding<'a>,
    pattern: Pattern,
    bound: Vec<Bound<'a>>,
    value: ExprId,
    /// The first expression that was built for the value.
    start: ExprId,
    place: Place,
    raises: bool,
}

impl Equation<'_> {
    fn variable(&self) -> Option<VarId> {
        match &self.pattern {
            Pattern::Bind(var, inner) if matches!(**inner, Pattern::Any) => Some(*var),
            _ => None,
        }
    }
}

/// OCaml reads a local `let` with such a pattern as a `match`, which changes the order of evaluation.
pub(super) fn has_constructor(pattern: ast::Pattern) -> bool {
    match *pattern.kind {
        PatternKind::Construct(..) | PatternKind::List(..) | PatternKind::Tuple([]) => true,
        PatternKind::Constant(constant) => matches!(constant, Constant::Bool(_)),
        PatternKind::Alias(inner, _) | PatternKind::Annotated(inner, _) => has_constructor(inner),
        PatternKind::Tuple(parts) | PatternKind::Array(parts) => {
            parts.iter().copied().any(has_constructor)
        }
        PatternKind::Record(fields) => fields.iter().any(|(_, field)| has_constructor(*field)),
        PatternKind::Or(left, right) => has_constructor(left) || has_constructor(right),
        _ => false,
    }
}

pub(super) fn unannotated(pattern: ast::Pattern) -> ast::Pattern {
    match *pattern.kind {
        PatternKind::Annotated(inner, _) => unannotated(inner),
        _ => pattern,
    }
}

/// The variables of a scheme, as a draft holds them.
pub(super) fn type_variables(scheme: Scheme) -> Vec<TypeVar> {
    scheme.variables.iter().map(|variable| TypeVar::new(variable.index())).collect()
}

impl<'a> Elaborator<'a> {
    pub(super) fn local_bindings(
        &mut self,
        bindings: ast::Bindings<'a>,
        steps: &mut Vec<Step>,
    ) -> Result<()> {
        if let Some(contract) = bindings.each.iter().find_map(|binding| binding.contract) {
            return Err(unsupported(contract.span, "a contract on a local function"));
        }
        let (mut equations, values) = self.equations(bindings)?;
        self.context.scope.values.extend(values);
        if bindings.recursive {
            steps.extend(self.components(&equations)?.into_iter().map(Step::Bind));
            return Ok(());
        }
        if let [only] = &mut equations[..]
            && has_constructor(only.syntax.pattern)
            && !bindings.has_attribute
        {
            only.value = self.left_to_right(only.syntax.value, only.value);
            only.place.reported = self.here;
        } else {
            self.refuse_early_matches(&equations)?;
        }
        for equation in equations {
            let polymorphic =
                |bound: &Bound| !self.draft.variables[bound.var].generalised.is_empty();
            let direct = equation.variable().is_some() || is_trivial(&equation.pattern);
            if direct || equation.bound.iter().any(polymorphic) {
                steps.extend(self.definitions(equation)?.into_iter().map(Step::Bind));
            } else {
                self.descend(1)?;
                steps.push(Step::Match(equation.value, equation.pattern, equation.place));
            }
        }
        Ok(())
    }

    pub(super) fn after_steps(&mut self, steps: Vec<Step>, mut result: ExprId) -> ExprId {
        let mut bindings = Vec::new();
        for step in steps.into_iter().rev() {
            match step {
                Step::Bind(binding) => bindings.push(binding),
                Step::Match(value, pattern, place) => {
                    let body = self.let_in(bindings.drain(..).rev().collect(), result);
                    let whole = std::mem::replace(&mut self.here, place.reported);
                    result = self.destructure(value, pattern, place.pattern, body);
                    self.here = whole;
                }
            }
        }
        bindings.reverse();
        self.let_in(bindings, result)
    }

    /// A `let` that is an item of a structure.
    pub(super) fn global_bindings(&mut self, bindings: ast::Bindings<'a>) -> Result<()> {
        let (equations, values) = self.equations(bindings)?;
        self.refuse_early_matches(&equations)?;
        self.define(|scope| scope.values.extend(values.iter().copied()));
        for bound in equations.iter().flat_map(|equation| &equation.bound) {
            self.draft.variables[bound.var].name = self.qualified(bound.name.text).into();
        }
        let definitions = match bindings.recursive {
            true => self.components(&equations)?,
            false => equations
                .into_iter()
                .map(|each| self.definitions(each))
                .flatten_ok()
                .try_collect()?,
        };
        self.context.emitted.extend(definitions);
        Ok(())
    }

    fn refuse_early_matches(&self, equations: &[Equation]) -> Result<()> {
        equations.iter().try_for_each(|it| {
            self.refuse_early_match(&it.pattern, it.place.pattern, it.syntax.value)
        })
    }

    /// Checks and generalises the equations of a `let`. Returns them and the names they define.
    fn equations(
        &mut self,
        bindings: ast::Bindings<'a>,
    ) -> Result<(Vec<Equation<'a>>, Defined<'a>)> {
        self.types().level += 1;
        let checked = self.scoped(|this| this.check_equations(bindings));
        self.types().level -= 1;
        let (equations, universals) = checked?;

        for equation in &equations {
            let ty = self.type_of(equation.value);
            let is_function = matches!(equation.syntax.value.kind, Syntax::Fun(..));
            if !is_function
                && !self.types().generalisable(ty).is_empty()
                && !self.is_value(equation.syntax.value)
            {
                self.types().weaken(ty);
            }
        }
        let bound: Vec<_> = equations.iter().flat_map(|equation| &equation.bound).collect();
        let types: Vec<_> = bound.iter().map(|bound| self.draft.variables[bound.var].ty).collect();
        let mut values = Vec::new();
        for (bound, scheme) in bound.into_iter().zip(self.types().generalise(&types)) {
            self.set_scheme(bound.var, scheme);
            values.push((bound.name.text, self.value(scheme, Referent::Variable(bound.var))));
        }
        for (equation, universals) in equations.iter().zip(universals) {
            self.check_universals(equation, &universals)?;
        }
        self.record_raising(&equations, bindings.recursive);
        Ok((equations, values))
    }

    fn set_scheme(&mut self, var: VarId, scheme: Scheme) {
        self.draft.variables[var].generalised = type_variables(scheme);
    }

    /// Also returns, for each equation, the types that its annotation says are arbitrary.
    fn check_equations(
        &mut self,
        bindings: ast::Bindings<'a>,
    ) -> Result<(Vec<Equation<'a>>, Vec<Vec<Ty>>)> {
        let (mut heads, mut universals) = (Vec::new(), Vec::new());
        for binding in bindings.each {
            let (ty, arbitrary) =
                (self.types().fresh(), self.types().fresh_many(binding.universals.len()));
            let outer = self.context.type_variables.shadow(binding.universals, &arbitrary);
            heads.push((ty, self.pattern(binding.pattern, ty)?));
            self.context.type_variables.unshadow(outer);
            universals.push(arbitrary);
        }
        let names: Vec<_> =
            heads.iter().flat_map(|(_, (_, bound))| bound).map(|bound| bound.name).collect();
        distinct("variable", names.iter().copied())?;
        if bindings.recursive {
            for (binding, (ty, (_, bound))) in bindings.each.iter().zip(&heads) {
                self.bring(bound);
                self.at(binding.value.span, |this| this.anticipate(binding.value, *ty))?;
            }
        }
        let mut equations = Vec::new();
        for (syntax, (ty, (pattern, bound))) in bindings.each.iter().zip(heads) {
            let start = self.draft.exprs.next_idx();
            let (value, raises) = self.observe(|this| this.expr(syntax.value, ty));
            equations.push(Equation {
                syntax,
                pattern,
                bound,
                value: value?,
                start,
                place: Place {
                    pattern: syntax.pattern.span,
                    reported: unannotated(syntax.pattern).span,
                },
                raises,
            });
        }
        for equation in &equations {
            if let Some(contract) = equation.syntax.contract {
                let function = equation.variable().map(|var| (var, equation.value));
                self.at(contract.span, |this| {
                    this.attach(contract, equation.syntax, function, &names)
                })?;
            }
        }
        Ok((equations, universals))
    }

    /// Gives a recursive function its labels before any call of it is checked.
    fn anticipate(&mut self, value: ast::Expr<'a>, mut ty: Ty) -> Result<()> {
        if let Syntax::Fun(parameters, _) = value.kind {
            for parameter in *parameters {
                (_, ty) = self.expect_arrow(parameter.label, ty)?;
            }
        }
        Ok(())
    }

    fn check_universals(&mut self, equation: &Equation, universals: &[Ty]) -> Result<()> {
        let types = &self.draft.types;
        if universals.iter().map(|ty| types.find(*ty)).all_unique()
            && universals.iter().all(|ty| matches!(types.written(*ty), Shape::Rigid))
        {
            return Ok(());
        }
        let [ty] = types.show([self.type_of(equation.value)]);
        let message = format!(
            "this definition has type `{ty}`, which is less general than its annotation \
             (polymorphic recursion is not supported)"
        );
        Err(Diagnostic::new(equation.syntax.pattern.span, message))
    }

    fn record_raising(&mut self, equations: &[Equation], recursive: bool) {
        let in_group = recursive && equations.iter().any(|equation| equation.raises);
        for equation in equations.iter().filter(|equation| in_group || equation.raises) {
            for bound in &equation.bound {
                if self.is_function(self.draft.variables[bound.var].ty) {
                    self.raising.insert(bound.var);
                }
            }
        }
    }

    /// Whether the value restriction lets every variable in the type of `expr` be generalised.
    fn is_value(&self, expr: ast::Expr) -> bool {
        let all = |exprs: &[ast::Expr]| exprs.iter().all(|each| self.is_value(*each));
        match *expr.kind {
            Syntax::Constant(_) | Syntax::Variable(_) | Syntax::Fun(..) | Syntax::Function(_) => {
                true
            }
            Syntax::Array(elements) => elements.is_empty(),
            Syntax::Tuple(parts) => all(parts),
            Syntax::List(elements, tail) => all(elements) && all(tail.as_slice()),
            Syntax::Construct(_, argument) => all(argument.as_slice()),
            Syntax::Record(base, fields) => {
                !self.allocations.contains(&expr.span)
                    && all(base.as_slice())
                    && fields.iter().all(|(_, field)| self.is_value(*field))
            }
            Syntax::Let(bindings, body) => {
                bindings.each.iter().all(|binding| self.is_value(binding.value))
                    && self.is_value(body)
            }
            Syntax::Open(module, body) => {
                matches!(module.kind, ast::ModuleKind::Path(_)) && self.is_value(body)
            }
            Syntax::If(_, yes, no) => self.is_value(yes) && all(no.as_slice()),
            Syntax::Match(value, cases) => {
                self.is_value(value)
                    && cases.iter().all(|case| {
                        !matches!(case.pattern.kind, PatternKind::Exception(_))
                            && all(case.guard.as_slice())
                            && self.is_value(case.body)
                    })
            }
            Syntax::Sequence(_, inner)
            | Syntax::Field(inner, _)
            | Syntax::Annotated(inner, _)
            | Syntax::Assert(inner) => self.is_value(inner),
            _ => false,
        }
    }

    /// An equation as bindings of single variables, which unlike those of a pattern can be
    /// polymorphic or global.
    fn definitions(&mut self, mut equation: Equation<'a>) -> Result<Vec<Binding>> {
        if let Some(var) = equation.variable() {
            return Ok(vec![Binding::Value(var, equation.value)]);
        }
        let span = equation.place.pattern;
        self.at(equation.place.reported, |this| {
            if is_trivial(&equation.pattern) {
                return Ok(vec![this.statement(equation.value)]);
            }
            let outer: Vec<_> = equation.bound.iter().map(|bound| bound.var).collect();
            let inner: Vec<_> = outer
                .iter()
                .map(|var| this.temporary("part", this.draft.variables[*var].ty))
                .collect();
            let renaming: FxHashMap<_, _> = outer.iter().zip(&inner).collect();
            for_each_binder(&mut equation.pattern, &mut |var| *var = *renaming[&*var]);
            let parts = this.vars(&inner);
            let result = if let [only] = parts[..] { only } else { this.tuple(parts) };
            let matched = this.destructure(equation.value, equation.pattern, span, result);
            match outer[..] {
                [only] => Ok(vec![Binding::Value(only, matched)]),
                _ => this.projections(matched, &outer),
            }
        })
    }

    /// Binds each of `variables` to its part of `tuple`.
    fn projections(&mut self, tuple: ExprId, variables: &[VarId]) -> Result<Vec<Binding>> {
        let whole = self.temporary("parts", self.type_of(tuple));
        let generalised = variables.iter().flat_map(|var| &self.draft.variables[*var].generalised);
        let generalised: Vec<_> =
            generalised.unique().map(|variable| Ty::new(variable.index())).collect();
        let scheme = Scheme { variables: &generalised, ty: self.type_of(tuple) };
        self.set_scheme(whole, scheme);
        let mut bindings = vec![Binding::Value(whole, tuple)];
        for (position, var) in variables.iter().enumerate() {
            let (ty, instance) = (self.draft.variables[*var].ty, self.types().instantiate(scheme));
            if let Shape::Tuple(parts) = self.types().shape(instance) {
                self.expect(parts[position], ty)?;
            }
            let part = self.temporary("part", ty);
            let mut pattern = vec![Pattern::Any; variables.len()];
            pattern[position] = binder(part);
            let arms = vec![arm(Pattern::Tuple(pattern), self.var(part))];
            let whole = self.build(ExprKind::Var(whole), instance);
            bindings.push(Binding::Value(*var, self.match_with(whole, arms)));
        }
        Ok(bindings)
    }

    /// Whether it may matter when `expr` is evaluated.
    pub(super) fn computes(&self, expr: ExprId) -> bool {
        match self.kind(expr) {
            ExprKind::Literal(_) | ExprKind::Var(_) | ExprKind::Function(..) => false,
            ExprKind::Tuple(parts) | ExprKind::Construct(_, parts) | ExprKind::Array(parts) => {
                parts.iter().any(|part| self.computes(*part))
            }
            _ => true,
        }
    }

    /// Splits a `let rec` into its strongly connected parts, each after those that it uses.
    fn components(&mut self, equations: &[Equation]) -> Result<Vec<Binding>> {
        let mut graph = DiGraph::<_, ()>::new();
        let mut nodes = FxHashMap::default();
        for equation in equations {
            let message = "`let rec` can only define a variable";
            let var = equation
                .variable()
                .ok_or_else(|| Diagnostic::new(equation.syntax.pattern.span, message))?;
            nodes.insert(var, graph.add_node((var, equation.value)));
        }
        let is_function = |each: &Equation| matches!(self.kind(each.value), ExprKind::Function(..));
        let is_data = !equations.iter().any(is_function);
        for (position, equation) in equations.iter().enumerate() {
            let uses = self.draft.uses(equation.start, equation.value + 1);
            for used in uses.filter_map(|(_, var)| nodes.get(&var)).unique() {
                if !is_function(equation) && !is_data {
                    let what = "a `let rec` of functions and of values that refer to it";
                    return Err(unsupported(equation.syntax.value.span, what));
                }
                graph.add_edge(NodeIndex::new(position), *used, ());
            }
        }
        // OCaml orders these by whether it can tell the size of their values.
        if let Some(second) = equations.iter().filter(|each| self.computes(each.value)).nth(1) {
            let what =
                "a second definition in one `let rec` that is neither a function nor a constant";
            return Err(unsupported(second.syntax.value.span, what));
        }
        if is_data {
            return self.cyclic_values(&graph.node_weights().copied().collect_vec());
        }
        let component = |members: Vec<NodeIndex>| match members[..] {
            [only] if !graph.contains_edge(only, only) => {
                Binding::Value(graph[only].0, graph[only].1)
            }
            _ => Binding::Recursive(
                members.into_iter().sorted().map(|member| graph[member]).collect(),
            ),
        };
        Ok(tarjan_scc(&graph).into_iter().map(component).collect())
    }
}
