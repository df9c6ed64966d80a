//! Keeps contracts from changing what a program does, and guards from changing what is matched.

use hornpipe_core::{Arm, Chooser, ExprId, ExprKind};
use hornpipe_logic::{Diagnostic, Span};

use super::Elaborator;
use super::behaviour::Functions;
use super::matching::cells_read;
use crate::infer::{BOOL, UNIT};
use crate::{Result, unsupported};

/// Code that comes from a contract.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub code: ExprId,
    pub span: Span,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It selects an entry's arguments.
    Assumed,
    /// It is a statement that breaks the contract or does nothing.
    Checked,
    /// It is evaluated before the call, for `old`.
    Remembered,
    /// It belongs to a specification or a predicate.
    Data,
}

/// Refuses the terms that could leave a trace. Returns the checks that may not end.
pub(super) fn check_terms(functions: &Functions, terms: &[Term]) -> Result<Vec<ExprId>> {
    let mut endless = Vec::new();
    for &Term { code, span, role } in terms {
        let behaviour = functions.evaluating(code);
        if behaviour.chooses || !behaviour.writes.is_empty() {
            let message = "a contract cannot assign or choose, nor call a function that may";
            return Err(Diagnostic::new(span, message));
        }
        if behaviour.acts {
            let message = "a contract cannot emit or free, nor call a function that may";
            return Err(Diagnostic::new(span, message));
        }
        match role {
            Role::Checked if behaviour.may_not_end => endless.push(code),
            Role::Remembered if behaviour.may_not_end => {
                return Err(unsupported(span, "`old` around a term that may not end"));
            }
            _ => {}
        }
    }
    Ok(endless)
}

/// OCaml does not say when a pattern reads a mutable field, so no guard may assign one that is read.
pub(super) fn check_guards(functions: &Functions) -> Result<()> {
    let draft = functions.draft;
    for id in &functions.live {
        let (ExprKind::Match(_, arms) | ExprKind::Try(_, arms)) = &draft.exprs[*id].kind else {
            continue;
        };
        let mut read = Vec::new();
        arms.iter().for_each(|Arm { pattern, .. }| cells_read(&draft.types, pattern, &mut read));
        for guard in arms.iter().filter_map(|arm| arm.guard).filter(|_| !read.is_empty()) {
            if functions.evaluating(guard).writes.iter().any(|cell| read.contains(cell)) {
                let what = "a guard that may assign what a pattern of its match reads";
                return Err(unsupported(draft.exprs[guard].span, what));
            }
        }
    }
    Ok(())
}

impl Elaborator<'_> {
    /// Moves a check to a branch of its own, which then ends. The program goes on along the other
    /// branch, so the check cannot hide a later failure by running for ever.
    pub(super) fn set_aside(&mut self, check: ExprId) {
        self.replace(check, |this, check| {
            let (check, discard) = (this.statement(check), this.build(ExprKind::Discard, UNIT));
            let (aside, unit) = (this.let_in(vec![check], discard), this.unit());
            let chosen = this.build(ExprKind::Choose(Chooser::Aside), BOOL);
            this.if_else(chosen, aside, unit)
        });
    }
}
