//! Replaces a list that an arm puts together again by the list that it took apart.
//!
//! In `x :: y :: rest -> sorted (y :: rest)`, the argument is then plainly a part of the list, so
//! the function is a measure, and all that is known of that part still holds of it.

use rustc_hash::FxHashMap;

use crate::{DataId, ExprId, ExprKind, Origin, Pattern, Program, VarId, Variable};

/// The variables of a head and a tail.
type Cons = (VarId, VarId);

pub(super) fn reuse_matched_lists(mut program: Program) -> Program {
    let mut rebuilt = FxHashMap::<Cons, Vec<ExprId>>::default();
    for (id, expr) in program.exprs.iter_enumerated() {
        if let ExprKind::Construct(constructor, fields) = &expr.kind
            && let (DataId::LIST, &[head, tail]) = (constructor.data, fields.as_slice())
            && let (ExprKind::Var(head), ExprKind::Var(tail)) =
                (&program[head].kind, &program[tail].kind)
        {
            rebuilt.entry((*head, *tail)).or_default().push(id);
        }
    }
    let mut replaced = Vec::new();
    for expr in &mut program.exprs {
        let ExprKind::Match(_, arms) = &mut expr.kind else { continue };
        for arm in arms {
            name_lists(&mut arm.pattern, &mut |cons| {
                let uses = rebuilt.remove(&cons)?;
                let tail = program.variables[cons.1].clone();
                let list = program.variables.push(Variable { origin: Origin::Generated, ..tail });
                replaced.extend(uses.into_iter().map(|expr| (expr, list)));
                Some(list)
            });
        }
    }
    for (expr, list) in replaced {
        program.exprs[expr].kind = ExprKind::Var(list);
    }
    program
}

/// Binds each `head :: tail` to the variable that `name` gives for it, outside or-patterns.
fn name_lists(pattern: &mut Pattern, name: &mut impl FnMut(Cons) -> Option<VarId>) {
    match pattern {
        Pattern::Bind(_, inner) => name_lists(inner, name),
        Pattern::Tuple(parts) | Pattern::Construct(_, parts) => {
            parts.iter_mut().for_each(|part| name_lists(part, name));
        }
        _ => {}
    }
    if let Pattern::Construct(constructor, parts) = pattern
        && let (DataId::LIST, [Pattern::Bind(head, _), Pattern::Bind(tail, _)]) =
            (constructor.data, parts.as_slice())
        && let Some(list) = name((*head, *tail))
    {
        *pattern = Pattern::Bind(list, Box::new(pattern.clone()));
    }
}
