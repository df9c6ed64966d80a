//! `let rec` on data, as in `let rec ring = { next = ring }`.
//!
//! The blocks are made first, with placeholders in the mutable fields that lead round, and those
//! fields are assigned afterwards.

use hornpipe_core::{Binding, Chooser, ConstructorId, ExprId, ExprKind, VarId};
use itertools::Itertools;

use super::Elaborator;
use crate::infer::UNIT;
use crate::{Result, unsupported};

/// `block.field <- value`, which waits until every block is made.
struct Knot {
    block: VarId,
    constructor: ConstructorId,
    field: usize,
    value: ExprId,
}

impl Elaborator<'_> {
    /// Definitions without recursion that do what these equations do. None is a function.
    pub(super) fn cyclic_values(&mut self, equations: &[(VarId, ExprId)]) -> Result<Vec<Binding>> {
        let group = equations.iter().map(|(var, _)| *var).collect_vec();
        let (mut blocks, mut knots) = (Vec::new(), Vec::new());
        for (var, value) in equations {
            self.untie(*var, *value, &group, &mut blocks, &mut knots)?;
        }
        let mut bindings = Vec::new();
        while !blocks.is_empty() {
            let unmade = blocks.iter().map(|(var, _)| *var).collect_vec();
            let ready = blocks.extract_if(.., |(_, value)| !self.mentions(*value, &unmade));
            let made = bindings.len();
            bindings.extend(ready.map(|(var, value)| Binding::Value(var, value)));
            if bindings.len() == made {
                let span = self.draft.exprs[blocks[0].1].span;
                return Err(unsupported(span, "a cyclic value whose cycle has no mutable field"));
            }
        }
        for Knot { block, constructor, field, value } in knots {
            let assignment = self.at(self.draft.exprs[value].span, |this| {
                let block = this.var(block);
                Ok(this.build(ExprKind::SetField { block, constructor, field, value }, UNIT))
            })?;
            bindings.push(self.statement(assignment));
        }
        Ok(bindings)
    }

    fn mentions(&self, expr: ExprId, variables: &[VarId]) -> bool {
        let is_one =
            |id: ExprId| matches!(self.kind(id), ExprKind::Var(var) if variables.contains(var));
        self.draft.descendants([expr]).into_iter().any(is_one)
    }

    /// Adds the definition of `var` to `blocks`, after those of the blocks inside its value, and of the
    /// parts that are computed, from right to left.
    fn untie(
        &mut self,
        var: VarId,
        value: ExprId,
        group: &[VarId],
        blocks: &mut Vec<(VarId, ExprId)>,
        knots: &mut Vec<Knot>,
    ) -> Result<()> {
        if self.mentions(value, group) {
            let span = self.draft.exprs[value].span;
            let is_plain = self.draft.variables[var].generalised.is_empty();
            let (ExprKind::Construct(constructor, mut fields), true) =
                (self.kind(value).clone(), is_plain)
            else {
                let what =
                    "a recursive definition that is not a function, a record or a constructor";
                return Err(unsupported(span, what));
            };
            for (field, part) in fields.iter_mut().enumerate().rev() {
                let ty = self.type_of(*part);
                let declared = self.draft.types.constructor(constructor).fields.get(field);
                let leads_round = self.mentions(*part, group);
                if leads_round && declared.is_some_and(|it| it.mutable) && !self.computes(*part) {
                    knots.push(Knot { block: var, constructor, field, value: *part });
                    *part = self.build(ExprKind::Choose(Chooser::Placeholder), ty);
                } else if self.computes(*part)
                    || leads_round && !matches!(self.kind(*part), ExprKind::Var(_))
                {
                    let inner = self.temporary("block", ty);
                    self.untie(inner, *part, group, blocks, knots)?;
                    *part = self.var(inner);
                }
            }
            self.draft.exprs[value].kind = ExprKind::Construct(constructor, fields);
        }
        blocks.push((var, value));
        Ok(())
    }
}
