//! The recursions that plainly end.

use hornpipe_core::{Binding, ExprId, ExprKind, Origin, Pattern, VarId, Variable};
use rustc_hash::FxHashSet;

use super::draft::Draft;

/// Whether a definition adds no endless recursion of its own: it is not recursive, or belongs to
/// the library, or is a loop over a range, or always calls itself on a part of one argument.
pub(super) fn terminates(draft: &Draft, binding: &Binding) -> bool {
    let Binding::Recursive(functions) = binding else { return true };
    let (var, function) = functions[0];
    match (draft.variables[var].origin, &draft.exprs[function].kind) {
        (Origin::Library, _) => true,
        (Origin::Generated, _) => &*draft.variables[var].name != Variable::WHILE,
        (Origin::User, ExprKind::Function(parameters, body)) if functions.len() == 1 => {
            let code = draft.descendants([*body]);
            parameters.iter().enumerate().any(|(position, parameter)| {
                let mut descent = Descent { draft, whole: *parameter, parts: FxHashSet::default() };
                descent.holds(&code, var, position)
            })
        }
        _ => false,
    }
}

struct Descent<'d, 'a> {
    draft: &'d Draft<'a>,
    whole: VarId,
    /// The variables that hold a proper part of `whole`, by way of immutable fields.
    parts: FxHashSet<VarId>,
}

impl Descent<'_, '_> {
    /// Whether each use of `function` in `code` is a call with such a part at `position`.
    fn holds(&mut self, code: &[ExprId], function: VarId, position: usize) -> bool {
        let mut descending = FxHashSet::default();
        for id in code {
            match &self.draft.exprs[*id].kind {
                ExprKind::Match(value, arms) => {
                    arms.iter().for_each(|arm| self.matched(*value, &arm.pattern))
                }
                ExprKind::Apply(head, arguments) => {
                    let is_part = arguments.get(position).is_some_and(|each| self.is_part(*each));
                    descending.extend(is_part.then_some(*head));
                }
                ExprKind::Var(var) if *var == function && !descending.contains(id) => return false,
                _ => {}
            }
        }
        true
    }

    fn is_part(&self, expr: ExprId) -> bool {
        matches!(self.draft.exprs[expr].kind, ExprKind::Var(var) if self.parts.contains(&var))
    }

    fn matched(&mut self, value: ExprId, pattern: &Pattern) {
        match (&self.draft.exprs[value].kind, pattern) {
            (ExprKind::Tuple(values), Pattern::Tuple(patterns)) => {
                values.iter().zip(patterns).for_each(|(value, part)| self.matched(*value, part))
            }
            (ExprKind::Var(var), _) if *var == self.whole => self.note(pattern, false),
            _ if self.is_part(value) => self.note(pattern, true),
            _ => {}
        }
    }

    fn note(&mut self, pattern: &Pattern, is_part: bool) {
        match pattern {
            Pattern::Bind(var, inner) => {
                self.parts.extend(is_part.then_some(*var));
                self.note(inner, is_part);
            }
            Pattern::Tuple(parts) => parts.iter().for_each(|part| self.note(part, true)),
            Pattern::Construct(id, parts) => {
                for (field, part) in self.draft.types.constructor(*id).fields.iter().zip(parts) {
                    if !field.mutable {
                        self.note(part, true);
                    }
                }
            }
            _ => {}
        }
    }
}
