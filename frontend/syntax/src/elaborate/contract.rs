//! Pure contracts, as code that checks them. `ensures` joins the function's body, and `requires` is
//! elaborated again around each reference to the function. The rest is a specification.

use hornpipe_core::{
    Arm, Binding, CheckKind, DataId, ExprId, ExprKind, Pattern, SpecificationId, VarId,
};
use hornpipe_logic::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::Elaborator;
use super::binding::Step;
use super::declare::TypeVariables;
use super::draft::arm;
use super::formula::{ClauseState, Polarity};
use super::interference::{Role, Term};
use super::scope::{Scope, Value};
use crate::infer::{EXN, Scheme, Ty};
use crate::ocaml::ast::{self, Clause, ExprKind as Syntax, PatternKind};
use crate::{Result, counted, unsupported};

/// A function with a contract.
#[derive(Clone)]
pub(super) struct Contracted<'a> {
    pub function: VarId,
    pub contract: &'a ast::Contract<'a>,
    /// The contract's names for the arguments.
    pub parameters: &'a [ast::Parameter<'a>],
    pub scope: Scope<'a>,
    /// Whether it has a heap formula or a ghost, so that `requires` and `ensures` are not code.
    pub is_data: bool,
    pub specification: Option<SpecificationId>,
}

impl<'a> Contracted<'a> {
    /// The `requires` clauses that become code.
    fn requirements(&self) -> impl Iterator<Item = (ast::Expr<'a>, Span)> + use<'a> {
        let is_code = !self.is_data;
        self.contract.preconditions().filter(move |_| is_code)
    }
}

impl<'a> ast::Contract<'a> {
    pub(super) fn preconditions(&self) -> impl Iterator<Item = (ast::Expr<'a>, Span)> + use<'a> {
        self.clauses.iter().filter_map(|(clause, span)| match clause {
            Clause::Requires(condition) => Some((*condition, *span)),
            _ => None,
        })
    }

    pub(super) fn postconditions(&self) -> impl Iterator<Item = (ast::Expr<'a>, Span)> + use<'a> {
        self.clauses.iter().filter_map(|(clause, span)| match clause {
            Clause::Ensures(condition) => Some((*condition, *span)),
            _ => None,
        })
    }
}

impl<'a> Elaborator<'a> {
    /// Checks a contract against the `function` of an equation, if it has one, and makes the
    /// function keep it. `group` has the names that are defined together with it.
    pub(super) fn attach(
        &mut self,
        contract: &'a ast::Contract<'a>,
        equation: &ast::Binding<'a>,
        function: Option<(VarId, ExprId)>,
        group: &[ast::Name<'a>],
    ) -> Result<()> {
        if self.context.inside_expression {
            return Err(unsupported(self.here, "a contract on a local function"));
        }
        let Some((function, definition, ExprKind::Function(arguments, body))) =
            function.map(|(var, definition)| (var, definition, self.kind(definition).clone()))
        else {
            return self
                .error("a contract must follow a function that is written with its parameters");
        };
        let parameters = match (contract.header, *equation.value.kind) {
            (Some(header), _) => self.check_header(header, function, arguments.len())?,
            (None, Syntax::Fun(parameters, _)) if parameters.len() == arguments.len() => parameters,
            (None, _) => {
                return self
                    .error("this contract must start by naming the arguments, as in `r = f x y`");
            }
        };
        let mut scope = self.context.scope.clone();
        let refused = Value::Refused("cannot be used in a contract of its own definition");
        scope.values.extend(group.iter().map(|name| (name.text, refused)));
        let mut contracted = Contracted {
            function,
            contract,
            parameters,
            scope,
            is_data: false,
            specification: None,
        };
        self.specify(&mut contracted, &arguments, self.type_of(body))?;

        let mut body = self.ensuring(&contracted, &arguments, body)?;
        if let Some(specification) = contracted.specification {
            body = self.build(ExprKind::Specified(specification, body), self.type_of(body));
        }
        // This finds the mistakes in the other clauses, and lets them narrow the function's type.
        let unit = self.unit();
        self.assuming(&contracted, &arguments, unit)?;
        self.draft.exprs[definition].kind = ExprKind::Function(arguments, body);
        self.contracts.push(contracted);
        Ok(())
    }

    fn check_header(
        &mut self,
        header: ast::Header<'a>,
        function: VarId,
        arity: usize,
    ) -> Result<&'a [ast::Parameter<'a>]> {
        let (name, ty) =
            (self.draft.variables[function].name.clone(), self.draft.variables[function].ty);
        let complaint = |message| Err(Diagnostic::new(header.function.span, message));
        if header.function.text != &*name {
            return complaint(format!(
                "this contract is for `{}`, but it follows `{name}`",
                header.function.text
            ));
        }
        if header.parameters.len() != arity {
            let (arity, named) = (counted(arity, "parameter"), header.parameters.len());
            return complaint(format!(
                "`{name}` is defined with {arity}, but its contract names {named}"
            ));
        }
        for (parameter, (label, _)) in header.parameters.iter().zip(self.types().uncurry(ty).0) {
            if parameter.label.name().is_some() && parameter.label != label
                || parameter.default.is_some()
            {
                let message = format!("`{name}` has no such parameter in this position");
                return Err(Diagnostic::new(parameter.pattern.span, message));
            }
        }
        Ok(header.parameters)
    }

    /// Builds code in the contract's scope, with its parameters bound to `arguments`.
    fn in_contract(
        &mut self,
        contracted: &Contracted<'a>,
        arguments: &[VarId],
        build: impl FnOnce(&mut Self) -> Result<ExprId>,
    ) -> Result<ExprId> {
        let variables = TypeVariables::of_item(0);
        self.within(contracted.scope.clone(), |this| {
            this.with_type_variables(variables, |this| {
                let mut steps = Vec::new();
                for (parameter, argument) in contracted.parameters.iter().zip(arguments) {
                    steps.push(this.name_value(parameter.pattern, *argument)?);
                }
                let body = build(this)?;
                Ok(this.after_steps(steps, body))
            })
        })
    }

    fn name_value(&mut self, syntax: ast::Pattern<'a>, var: VarId) -> Result<Step> {
        let pattern = self.bind_pattern(syntax, self.draft.variables[var].ty)?;
        if !self.is_irrefutable(&pattern) {
            return Err(Diagnostic::new(syntax.span, "a pattern here must match every value"));
        }
        Ok(Step::Match(self.var(var), pattern, syntax.span.into()))
    }

    /// The statement that breaks the contract here unless `condition` is true without raising.
    fn enforce(
        &mut self,
        condition: ast::Expr<'a>,
        kind: CheckKind,
        state: &mut ClauseState,
    ) -> Result<Binding> {
        let blame = self.blame(kind, &[]);
        let (mut holds, raises) = self.clause(condition, Polarity::Asserted, state)?;
        if raises || state.calls_unknown {
            let handlers = vec![arm(Pattern::Any, self.bool(false))];
            holds = self.build(ExprKind::Try(holds, handlers), self.type_of(holds));
        }
        let unit = self.unit();
        let violation = self.build(ExprKind::Violate(blame), self.type_of(unit));
        let check = self.if_else(holds, unit, violation);
        self.terms.push(Term { code: check, span: condition.span, role: Role::Checked });
        Ok(self.statement(check))
    }

    /// What the contract calls the result.
    pub(super) fn result_pattern(&self, contract: &ast::Contract<'a>) -> ast::Pattern<'a> {
        contract.header.and_then(|header| header.result).unwrap_or_else(|| {
            let name = ast::Name { text: "result", span: contract.span };
            ast::Pattern { kind: self.arena.alloc(PatternKind::Variable(name)), span: name.span }
        })
    }

    /// `body`, followed by the checks of `ensures`.
    fn ensuring(
        &mut self,
        contracted: &Contracted<'a>,
        arguments: &[VarId],
        body: ExprId,
    ) -> Result<ExprId> {
        let contract = contracted.contract;
        if contracted.is_data {
            return Ok(body);
        }
        self.in_contract(contracted, arguments, |this| {
            let mut state = ClauseState::postcondition(this.draft.variables.next_idx());
            let result = this.temporary("result", this.type_of(body));
            let pattern = this.result_pattern(contract);
            let mut steps =
                vec![Step::Bind(Binding::Value(result, body)), this.name_value(pattern, result)?];
            for (condition, span) in contract.postconditions() {
                let check =
                    this.at(span, |this| this.enforce(condition, CheckKind::Ensures, &mut state))?;
                steps.push(Step::Bind(check));
            }
            if contract.postconditions().next().is_none() {
                return Ok(body);
            }
            let result = this.var(result);
            let checked = this.after_steps(steps, result);
            Ok(this.let_in(state.snapshots, checked))
        })
    }

    /// `call` as an entry makes it: only on arguments that meet `requires`, and without the
    /// exceptions in `raises`. An exception in `requires` itself escapes, since to discard such
    /// arguments would let a faulty clause make the proof empty.
    pub(super) fn assuming(
        &mut self,
        contracted: &Contracted<'a>,
        arguments: &[VarId],
        call: ExprId,
    ) -> Result<ExprId> {
        self.in_contract(contracted, arguments, |this| {
            let mut statements = Vec::new();
            for (condition, _) in contracted.requirements() {
                let (holds, _) =
                    this.clause(condition, Polarity::Assumed, &mut ClauseState::default())?;
                this.terms.push(Term { code: holds, span: condition.span, role: Role::Assumed });
                let unit = this.unit();
                let discard = this.build(ExprKind::Discard, this.type_of(unit));
                let assumption = this.if_else(holds, unit, discard);
                statements.push(this.statement(assumption));
            }
            let mut handlers = Vec::new();
            for (clause, _) in contracted.contract.clauses {
                if let Clause::Raises(pattern) = clause {
                    this.allow(*pattern, &mut handlers)?;
                }
            }
            if handlers.is_empty() {
                return Ok(this.let_in(statements, call));
            }
            let (call, unit) = (this.statement(call), this.unit());
            let call = this.let_in(vec![call], unit);
            let protected = this.build(ExprKind::Try(call, handlers), this.type_of(unit));
            Ok(this.let_in(statements, protected))
        })
    }

    /// Adds handlers for what a `raises` clause lists. An exception may go without its arguments.
    fn allow(&mut self, syntax: ast::Pattern<'a>, handlers: &mut Vec<Arm>) -> Result<()> {
        let pattern = match *syntax.kind {
            PatternKind::Tuple(each @ [_, ..]) => {
                return each.iter().try_for_each(|one| self.allow(*one, handlers));
            }
            PatternKind::Or(a, b) => {
                return self.at(syntax.span, |this| {
                    this.allow(a, handlers).and_then(|()| this.allow(b, handlers))
                });
            }
            PatternKind::Construct(path, None) => match self.find_constructor(path, EXN)? {
                found if found.owner == DataId::EXN => {
                    Pattern::Construct(found.id, vec![Pattern::Any; found.fields.len()])
                }
                _ => {
                    return Err(Diagnostic::new(
                        path.span,
                        format!("`{path}` is not an exception"),
                    ));
                }
            },
            PatternKind::Variable(_) => {
                return Err(Diagnostic::new(syntax.span, "an exception was expected"));
            }
            _ => self.pattern(syntax, EXN)?.0,
        };
        handlers.push(arm(pattern, self.unit()));
        Ok(())
    }

    pub(super) fn scheme_of(&self, var: VarId) -> Scheme<'a> {
        let variable = &self.draft.variables[var];
        let variables = variable.generalised.iter().map(|variable| Ty::new(variable.index()));
        Scheme { variables: self.arena.alloc_slice_fill_iter(variables), ty: variable.ty }
    }

    /// Turns each reference `f` to a function with a `requires` or a specification into
    /// `fun x -> check x; f x`.
    pub(super) fn guard_references(&mut self) -> Result<()> {
        let contracts: FxHashMap<_, _> = std::mem::take(&mut self.contracts)
            .into_iter()
            .filter(|each| each.specification.is_some() || each.requirements().next().is_some())
            .map(|contracted| (contracted.function, contracted))
            .collect();
        let mut done = ExprId::new(0);
        // A check may itself refer to such a function, but only to an earlier one.
        while !contracts.is_empty() && done < self.draft.exprs.next_idx() {
            let (start, end) = (done, self.draft.exprs.next_idx());
            done = end;
            let calls = self.draft.exprs[start..end].iter().filter_map(|expr| match expr.kind {
                ExprKind::Apply(function, _) => Some((function, expr.span)),
                _ => None,
            });
            let calls: FxHashMap<_, _> = calls.collect();
            let uses = self
                .draft
                .uses(start, end)
                .filter(|(reference, _)| !self.unguarded.contains(reference));
            let uses: Vec<_> = uses
                .filter_map(|(reference, var)| Some((reference, contracts.get(&var)?)))
                .collect();
            for (reference, contracted) in uses {
                let span =
                    calls.get(&reference).copied().unwrap_or(self.draft.exprs[reference].span);
                self.draft.exprs[reference].kind =
                    self.at(span, |this| this.guarded(contracted, reference))?;
            }
        }
        Ok(())
    }

    fn guarded(&mut self, contracted: &Contracted<'a>, reference: ExprId) -> Result<ExprKind> {
        let ty = self.type_of(reference);
        let (parameters, result) = self.parameters_for(ty, contracted.parameters.len())?;
        let function = self.build(ExprKind::Var(contracted.function), ty);
        self.draft.exprs[function].span = self.draft.exprs[reference].span;
        self.unguarded.insert(function);
        let arguments = self.vars(&parameters);
        let mut call = self.call(function, arguments, result);
        if let Some(site) = self.call_site(contracted) {
            call = self.build(ExprKind::Guarded(site, call), result);
        }
        let body = self.in_contract(contracted, &parameters, |this| {
            let mut checks = Vec::new();
            for (condition, span) in contracted.requirements() {
                checks.push(this.enforce(
                    condition,
                    CheckKind::Requires(span),
                    &mut ClauseState::default(),
                )?);
            }
            Ok(this.let_in(checks, call))
        })?;
        Ok(ExprKind::Function(parameters, body))
    }
}
