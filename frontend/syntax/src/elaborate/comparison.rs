//! Comparison, at every type that it is used at. The core language cannot stand for one
//! that may meet a function, where OCaml raises, or the model of a library type.

use hornpipe_core::Primitive::{self, Compare, Equal, Greater, GreaterEqual, Less, LessEqual};
use hornpipe_core::{DataId, ExprId, ExprKind, VarId};
use hornpipe_logic::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Elaborator;
use crate::infer::{INT, Shape, Ty};
use crate::{Result, unsupported};

/// For each type variable, the references to the variables that generalise it.
type Uses = FxHashMap<Ty, Vec<(ExprId, VarId)>>;

pub(crate) fn is_comparison(primitive: Primitive) -> bool {
    matches!(primitive, Equal | Less | LessEqual | Greater | GreaterEqual | Compare)
}

impl Elaborator<'_> {
    pub(super) fn check_comparisons(&mut self) -> Result<()> {
        let (mut compared, mut identified, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        let origins = self.library.origins();
        for expr in &self.draft.exprs {
            match &expr.kind {
                ExprKind::Primitive(primitive, operands) if is_comparison(*primitive) => {
                    let written = operands
                        .iter()
                        .find(|each| matches!(self.kind(**each), ExprKind::Construct(..)));
                    self.compared_parts(*written.unwrap_or(&operands[0]), expr.span, &mut compared);
                }
                ExprKind::Primitive(Primitive::Same, operands) => {
                    identified.push((self.type_of(operands[0]), expr.span))
                }
                ExprKind::Var(var)
                    if origins
                        .get(var)
                        .is_some_and(|of| (of.module, of.name) == ("Hashtbl", "add")) =>
                {
                    keys.push((expr.ty, expr.span))
                }
                _ => {}
            }
        }
        let mut admitted = FxHashSet::default();
        for (ty, span) in self.with_instances(compared) {
            self.check_comparable(ty, span, &mut admitted)?;
        }
        for (ty, span) in self.with_instances(identified) {
            // Here a lazy value is a cell, which OCaml may replace by its result.
            if let Shape::Named(id, _) = self.types().shape(ty)
                && self.library.owner(id) == Some("Lazy")
            {
                return Err(unsupported(self.users_place(span), "`==` on lazy values"));
            }
        }
        keys.iter_mut().for_each(|(ty, _)| *ty = self.types().uncurry(*ty).0[1].1);
        // A key that changes stays where its old hash put it.
        match self.with_instances(keys).into_iter().find(|(ty, _)| self.draft.types.is_mutable(*ty))
        {
            Some((_, span)) => {
                Err(unsupported(self.users_place(span), "a hash table with mutable keys"))
            }
            None => Ok(()),
        }
    }

    /// The library looks things up by `compare a b = 0`. That is `a = b`, which proofs prefer,
    /// unless it may meet `nan` or a cyclic value.
    pub(super) fn settle_lookups(&mut self) {
        let lookups = std::mem::take(&mut self.lookups);
        let compared = lookups.iter().map(|(_, [a, _])| (self.type_of(*a), self.here)).collect();
        let instances = self.with_instances(compared);
        let types = &self.draft.types;
        if instances.iter().any(|(ty, _)| types.holds_float(*ty) || types.is_mutable(*ty)) {
            for (lookup, operands) in lookups {
                self.replace(lookup, |this, _| {
                    let (order, zero) = (this.primitive(Compare, &operands, INT), this.int(0));
                    this.test(Equal, order, zero)
                });
            }
        }
    }

    /// These types, and what is put for their variables at each place that instantiates one.
    pub(super) fn with_instances(&mut self, mut pending: Vec<(Ty, Span)>) -> Vec<(Ty, Span)> {
        if pending.is_empty() {
            return pending;
        }
        let (mut uses, mut found) = (self.generalised_uses(), Vec::new());
        pending.reverse();
        while let Some((ty, span)) = pending.pop() {
            found.push((ty, span));
            for variable in self.draft.types.parts(ty) {
                pending.extend(self.instances_of(variable, &mut uses));
            }
        }
        found
    }

    pub(super) fn generalised_uses(&self) -> Uses {
        let mut uses = Uses::default();
        for (id, var) in self.draft.uses(ExprId::new(0), self.draft.exprs.next_idx()) {
            for variable in &self.draft.variables[var].generalised {
                uses.entry(Ty::new(variable.index())).or_default().push((id, var));
            }
        }
        uses
    }

    /// What each of the `uses` of a type variable puts for it, and where. They are then used up.
    pub(super) fn instances_of(&mut self, variable: Ty, uses: &mut Uses) -> Vec<(Ty, Span)> {
        let instance = |(reference, var)| {
            (self.instance_of(variable, var, reference), self.draft.exprs[reference].span)
        };
        uses.remove(&variable).unwrap_or_default().into_iter().map(instance).collect()
    }

    /// Only a library functor's argument can bring a user's type into the library's own text.
    fn users_place(&self, span: Span) -> Span {
        if super::library::holds(span) { self.here } else { span }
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

    fn check_comparable(&self, ty: Ty, span: Span, admitted: &mut FxHashSet<DataId>) -> Result<()> {
        for shape in self.draft.types.newly_reachable(ty, admitted) {
            let what = match shape {
                Shape::Arrow(..) => "functions".to_owned(),
                Shape::Named(id, _)
                    if self.library.owner(id).is_some_and(|name| name != "Stack") =>
                {
                    format!("values of the type `{}`", self.draft.types.declarations[id].name)
                }
                _ => continue,
            };
            return Err(unsupported(
                self.users_place(span),
                &format!("a structural comparison that may reach {what}"),
            ));
        }
        Ok(())
    }
}
