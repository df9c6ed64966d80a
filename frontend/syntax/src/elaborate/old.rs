//! `old t`: the value that a term had before the call.

use hornpipe_core::{Binding, CheckKind, ExprId, ExprKind, Origin, Pattern, Primitive, VarId};

use super::Elaborator;
use super::draft::{arm, binder};
use super::interference::{Role, Term};
use crate::infer::{ARRAY, EXN, Shape, Ty};
use crate::ocaml::ast;
use crate::{Result, unsupported};

impl<'a> Elaborator<'a> {
    /// The value that `syntax` had before the call.
    pub(super) fn old(&mut self, syntax: ast::Expr<'a>) -> Result<ExprId> {
        let Some(first_late) =
            self.context.clause.as_mut().and_then(|state| state.first_late.take())
        else {
            return self.error("`old` can only be used in `ensures`, and not inside another");
        };
        let (start, first_own) = (self.draft.exprs.next_idx(), self.draft.variables.next_idx());
        let (term, raises) = self.observe(|this| this.infer(syntax));
        self.context.clause.iter_mut().for_each(|state| state.first_late = Some(first_late));
        let term = term?;
        let mut free: Vec<_> = self.draft.uses(start, self.draft.exprs.next_idx()).collect();
        free.retain(|(_, var)| {
            *var < first_own && self.draft.variables[*var].origin != Origin::Library
        });

        let mut snapshots = Vec::new();
        // In a heap contract a cell stands for its address, which does not change.
        let is_address = self.context.inside_data && self.is_link(self.type_of(term));
        let value = if free.iter().all(|(_, var)| *var < first_late)
            && (is_address || !self.draft.types.is_mutable(self.type_of(term)))
        {
            let calls = self.draft.exprs[start..]
                .iter()
                .any(|expr| matches!(expr.kind, ExprKind::Apply(..)));
            self.uncopied.extend((!is_address).then_some((self.type_of(term), self.here)));
            self.terms.push(Term { code: term, span: self.here, role: Role::Remembered });
            self.evaluated_before(term, raises || calls, &mut snapshots)
        } else {
            // The term must wait for its variables, so it reads copies of what can change.
            let tells_copies = self.tells_copies(start);
            for (reference, var) in free {
                let ty = self.type_of(reference);
                if self.draft.types.is_mutable(ty) || self.draft.types.holds_function(ty) {
                    if tells_copies {
                        return Err(unsupported(
                            self.here,
                            "`==` under an `old` that reads copies",
                        ));
                    }
                    let copy = self.shallow_copy(var, ty, var < first_late)?;
                    self.draft.exprs[reference].kind =
                        ExprKind::Var(self.hold("old", copy, &mut snapshots));
                } else if var < first_late {
                    self.uncopied.push((ty, self.here));
                }
            }
            term
        };
        if let Some(state) = &mut self.context.clause {
            state.snapshots.extend(snapshots);
        }
        Ok(value)
    }

    /// Whether the expressions from `start` on may compare physically.
    fn tells_copies(&self, start: ExprId) -> bool {
        let origins = self.library.origins();
        self.draft.exprs[start..].iter().any(|expr| match &expr.kind {
            ExprKind::Primitive(primitive, _) => *primitive == Primitive::Same,
            ExprKind::Var(var) => origins
                .get(var)
                .is_some_and(|of| ["memq", "assq"].iter().any(|it| of.name.contains(it))),
            _ => false,
        })
    }

    /// A type that had nothing mutable may gain it later, or where its variables are instantiated.
    pub(super) fn check_uncopied(&mut self) -> Result<()> {
        let uncopied = std::mem::take(&mut self.uncopied);
        let instances = self.with_instances(uncopied);
        match instances.into_iter().find(|(ty, _)| self.draft.types.is_mutable(*ty)) {
            Some((_, span)) => {
                Err(unsupported(span, "`old` of a mutable value whose type was a type variable"))
            }
            None => Ok(()),
        }
    }

    /// If `term` is `partial`, its failure is kept until its value is used, as a guard may avoid that.
    fn evaluated_before(
        &mut self,
        term: ExprId,
        partial: bool,
        snapshots: &mut Vec<Binding>,
    ) -> ExprId {
        if !partial {
            return self.share("old", term, snapshots);
        }
        let ty = self.type_of(term);
        let [ok, error] = ["Ok", "Error"].map(|name| self.library.constructor(name));
        let outcome = self.draft.types.named(ok.data, &[ty, EXN]);
        let [caught, kept] = [(); 2].map(|()| self.temporary("exception", EXN));
        let (exception, returned) = (self.var(caught), self.construct("Ok", vec![term], outcome));
        let handler = arm(binder(caught), self.construct("Error", vec![exception], outcome));
        let attempt = self.build(ExprKind::Try(returned, vec![handler]), outcome);
        let (attempt, value) = (self.share("old", attempt, snapshots), self.temporary("old", ty));
        let raise = ExprKind::Raise(self.var(kept), self.blame(CheckKind::Raise, &[]));
        let arms = vec![
            arm(Pattern::Construct(ok, vec![binder(value)]), self.var(value)),
            arm(Pattern::Construct(error, vec![binder(kept)]), self.build(raise, ty)),
        ];
        self.match_with(attempt, arms)
    }

    /// A copy of an array or record whose parts cannot change, if it exists `before` the call.
    fn shallow_copy(&mut self, var: VarId, ty: Ty, before: bool) -> Result<ExprId> {
        let value = self.build(ExprKind::Var(var), ty);
        if let Shape::Named(id, arguments) = self.types().shape(ty)
            && before
            && !self.draft.types.holds_function(ty)
        {
            if id == ARRAY && !self.draft.types.is_mutable(arguments[0]) {
                self.uncopied.push((arguments[0], self.here));
                return self.call_library("Array", "copy", &[value]);
            }
            if let [record] = self.draft.types.declarations[id].constructors[..] {
                let types = self.types().field_types(record, arguments);
                if !types.iter().any(|ty| self.draft.types.is_mutable(*ty)) {
                    self.uncopied.extend(types.iter().map(|ty| (*ty, self.here)));
                    self.copies.extend((!self.context.inside_data).then_some((id, self.here)));
                    let read =
                        |(field, ty)| self.build(ExprKind::GetField(value, record.id, field), ty);
                    let fields = types.into_iter().enumerate().map(read).collect();
                    return Ok(self.build(ExprKind::Construct(record.id, fields), ty));
                }
            }
        }
        let what =
            format!("an `old` that needs a deep copy of `{}`", self.draft.variables[var].name);
        Err(unsupported(self.here, &what))
    }
}
