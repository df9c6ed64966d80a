//! Refuses the structural comparisons that the core language cannot stand for: those that may
//! meet a function, where OCaml raises, or the inexact model of a library type.

use hornpipe_core::Primitive::{Compare, Equal, Greater, GreaterEqual, Less, LessEqual};
use hornpipe_core::{ExprId, ExprKind, VarId};
use hornpipe_logic::Span;
use rustc_hash::FxHashMap;

use super::Elaborator;
use crate::infer::{Shape, Ty};
use crate::{Result, unsupported};

impl Elaborator<'_> {
    /// A type variable that is compared passes the question on to each of its instances.
    pub(super) fn check_comparisons(&mut self) -> Result<()> {
        let mut compared = Vec::new();
        let mut uses: FxHashMap<Ty, Vec<(ExprId, VarId)>> = FxHashMap::default();
        for (id, expr) in self.draft.exprs.iter_enumerated() {
            match &expr.kind {
                ExprKind::Primitive(
                    Equal | Less | LessEqual | Greater | GreaterEqual | Compare,
                    operands,
                ) => {
                    let written = operands
                        .iter()
                        .find(|each| matches!(self.kind(**each), ExprKind::Construct(..)));
                    self.compared_parts(*written.unwrap_or(&operands[0]), expr.span, &mut compared);
                }
                ExprKind::Var(var) => {
                    for variable in &self.draft.variables[*var].generalised {
                        uses.entry(Ty::new(variable.index())).or_default().push((id, *var));
                    }
                }
                _ => {}
            }
        }
        compared.reverse();
        while let Some((ty, span)) = compared.pop() {
            self.check_comparable(ty, span)?;
            for variable in self.draft.types.parts(ty) {
                for (reference, var) in uses.remove(&variable).unwrap_or_default() {
                    compared.push((
                        self.instance_of(variable, var, reference),
                        self.draft.exprs[reference].span,
                    ));
                }
            }
        }
        Ok(())
    }

    /// A comparison with `Number n` looks no further than `n`, whatever other constructors hold.
    fn compared_parts(&self, operand: ExprId, span: Span, compared: &mut Vec<(Ty, Span)>) {
        match self.kind(operand) {
            ExprKind::Construct(_, fields) => {
                fields.iter().for_each(|field| self.compared_parts(*field, span, compared))
            }
            ExprKind::Literal(_) => {}
            _ => compared.push((self.type_of(operand), span)),
        }
    }

    /// What a reference to `var` puts for one of its generalised variables.
    fn instance_of(&mut self, variable: Ty, var: VarId, reference: ExprId) -> Ty {
        let (scheme, used) = (self.scheme_of(var), self.type_of(reference));
        let types = self.types();
        let arguments = types.fresh_many(scheme.variables.len());
        let instance = types.substitute(scheme.ty, scheme.variables, &arguments);
        let fits = types.unify(instance, used).is_ok();
        debug_assert!(fits, "a reference has an instance of its variable's type");
        types.substitute(variable, scheme.variables, &arguments)
    }

    fn check_comparable(&self, ty: Ty, span: Span) -> Result<()> {
        for shape in self.draft.types.reachable(ty) {
            let what = match shape {
                Shape::Arrow(..) => "functions".to_owned(),
                Shape::Named(id, _) if self.library.is_inexact(id) => {
                    format!("values of the type `{}`", self.draft.types.declarations[id].name)
                }
                _ => continue,
            };
            // Only a library functor's argument can bring such a type into the library's own text.
            let span = if super::library::holds(span) { self.here } else { span };
            return Err(unsupported(
                span,
                &format!("a structural comparison that may reach {what}"),
            ));
        }
        Ok(())
    }
}
