//! The contracts that are kept as data: those with a heap formula, a ghost or a temporal clause.

use hornpipe_core::{
    CallSite, CheckKind, Formula, HeapContract, Pattern, Specification, SymbolicHeap, VarId,
};
use hornpipe_logic::Span;
use itertools::Itertools;

use super::Elaborator;
use super::contract::Contracted;
use super::declare::TypeVariables;
use super::formula::ClauseState;
use super::heap::{Cases, any_part};
use crate::infer::Ty;
use crate::ocaml::ast::{self, Clause, ExprKind as Syntax, Name};
use crate::{Result, distinct, unsupported};

/// From the first of some clauses to the last.
fn extent<'a>(clauses: impl Iterator<Item = (ast::Expr<'a>, Span)>) -> Option<Span> {
    clauses.map(|(_, span)| span).reduce(|first, last| Span { end: last.end, ..first })
}

fn only_names(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Any => true,
        Pattern::Bind(_, inner) => matches!(**inner, Pattern::Any),
        Pattern::Tuple(parts) => parts.iter().all(only_names),
        _ => false,
    }
}

impl<'a> Elaborator<'a> {
    /// Gives a contract its specification, if it needs one. The function has these `arguments`.
    pub(super) fn specify(
        &mut self,
        contracted: &mut Contracted<'a>,
        arguments: &[VarId],
        result: Ty,
    ) -> Result<()> {
        let contract = contracted.contract;
        let ghosts = contract.header.map_or(&[][..], |header| header.ghosts);
        let mut conditions = contract.preconditions().chain(contract.postconditions());
        contracted.is_data = !ghosts.is_empty()
            || conditions.any(|(formula, _)| any_part(formula, |part| self.is_heap_atom(part)));
        let is_temporal = contract.clauses.iter().any(|(clause, _)| {
            matches!(clause, Clause::After(_) | Clause::Emits(_) | Clause::Satisfies(_))
        });
        if contracted.is_data || is_temporal {
            let specification = self.within(contracted.scope.clone(), |this| {
                this.with_type_variables(TypeVariables::of_item(0), |this| {
                    this.specification_of(contracted, arguments, ghosts, result)
                })
            })?;
            let id = self.draft.specifications.push(specification);
            contracted.specification = Some(id);
            let place = extent(contract.postconditions()).unwrap_or(contract.span);
            self.leak_checks.extend(contracted.is_data.then_some((id, place)));
        }
        Ok(())
    }

    fn specification_of(
        &mut self,
        contracted: &Contracted<'a>,
        arguments: &[VarId],
        ghosts: &[ast::Binder<'a>],
        result: Ty,
    ) -> Result<Specification> {
        let contract = contracted.contract;
        let mut names: Vec<_> = ghosts.iter().map(|(name, _)| *name).collect();
        let parameters = contracted.parameters.iter().zip(arguments).map(|(parameter, var)| {
            self.names_for(parameter.pattern, self.draft.variables[*var].ty, &mut names)
        });
        let parameters = parameters.try_collect()?;
        distinct("variable", names.into_iter().sorted_by_key(|name| name.span))?;
        let ghosts = ghosts.iter().map(|(name, annotation)| {
            self.binder_type(*annotation).map(|ty| self.bind_name(*name, ty))
        });
        let mut specification = Specification {
            function: contracted.function,
            span: contract.span,
            parameters,
            ghosts: ghosts.try_collect()?,
            requires: Vec::new(),
            heap: None,
            after: Vec::new(),
            emits: Vec::new(),
            satisfies: Vec::new(),
        };
        self.as_data(&mut ClauseState::default(), |this| {
            specification.requires = match contracted.is_data {
                true => this.conjunction(contract.preconditions())?,
                false => this.known_facts(contract.preconditions()),
            };
            this.temporal_clauses(contract, &mut specification)
        })?;
        if contracted.is_data {
            specification.heap = Some(self.heap_contract(contract, result)?);
        }
        Ok(specification)
    }

    /// Brings a contract's names for a value into scope, and adds them to `names`.
    fn names_for(
        &mut self,
        syntax: ast::Pattern<'a>,
        ty: Ty,
        names: &mut Vec<Name<'a>>,
    ) -> Result<Pattern> {
        let (pattern, bound) = self.pattern(syntax, ty)?;
        if !only_names(&pattern) {
            let what = "in a heap or temporal contract, a pattern other than a name or a tuple";
            return Err(unsupported(syntax.span, what));
        }
        names.extend(bound.iter().map(|bound| bound.name));
        self.bring(&bound);
        Ok(pattern)
    }

    fn conjunction(
        &mut self,
        clauses: impl Iterator<Item = (ast::Expr<'a>, Span)>,
    ) -> Result<Formula> {
        let mut all = Cases::truth();
        for (formula, span) in clauses {
            let cases = self.heap_formula(formula)?;
            all = self.at(span, |this| this.both(all, cases))?;
        }
        Ok(all.each)
    }

    /// The conjuncts of pure clauses that are terms. Their code finds the mistakes in them.
    fn known_facts(&mut self, clauses: impl Iterator<Item = (ast::Expr<'a>, Span)>) -> Formula {
        let mut pending: Vec<_> = clauses.map(|(formula, _)| formula).collect();
        let mut facts = Vec::new();
        pending.reverse();
        while let Some(formula) = pending.pop() {
            match *formula.kind {
                Syntax::Infix(a, Name { text: "&&", .. }, b) => pending.extend([b, a]),
                _ => facts.extend(self.fact(formula).into_iter().flat_map(|f| self.conjuncts(f))),
            }
        }
        vec![SymbolicHeap { facts, ..SymbolicHeap::default() }]
    }

    fn temporal_clauses(
        &mut self,
        contract: &ast::Contract<'a>,
        specification: &mut Specification,
    ) -> Result<()> {
        for &(clause, span) in contract.clauses {
            match clause {
                Clause::After(effect) => specification.after.push(self.traces(effect, span)?),
                Clause::Emits(effect) => {
                    let traces = self.traces(effect, span)?;
                    specification.emits.push((traces, self.check(CheckKind::Emits, span)));
                }
                Clause::Satisfies(formula) => {
                    let formula = self.temporal_formula(*formula)?;
                    specification.satisfies.push((formula, self.check(CheckKind::Satisfies, span)));
                }
                Clause::Requires(_) | Clause::Ensures(_) | Clause::Raises(_) => {}
            }
        }
        Ok(())
    }

    fn heap_contract(&mut self, contract: &ast::Contract<'a>, ty: Ty) -> Result<HeapContract> {
        let mut state = ClauseState::postcondition(self.draft.variables.next_idx());
        let result = self.names_for(self.result_pattern(contract), ty, &mut Vec::new())?;
        let ensures =
            self.as_data(&mut state, |this| this.conjunction(contract.postconditions()))?;
        let broken = extent(contract.postconditions());
        let broken = broken.map(|span| self.check(CheckKind::HeapEnsures, span));
        Ok(HeapContract { remembered: state.snapshots, result, ensures, broken, leak: None })
    }

    /// What a call here must meet, beyond the checks that are code.
    pub(super) fn call_site(&mut self, contracted: &Contracted<'a>) -> Option<CallSite> {
        let specification = contracted.specification?;
        let requires = extent(contracted.contract.preconditions()).filter(|_| contracted.is_data);
        let requires =
            requires.map(|clause| self.check(CheckKind::HeapRequires(clause), self.here));
        let after = self.draft.specifications[specification].after.iter().map(|each| each.span);
        let after = after.collect_vec().into_iter();
        let after = after.map(|clause| self.check(CheckKind::After(clause), self.here)).collect();
        Some(CallSite { specification, requires, after })
    }
}
