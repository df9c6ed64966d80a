//! Which types are cells: those that `free` takes, and those that some `|->` describes.

use hornpipe_core::{CheckKind, DataId};
use hornpipe_logic::{Diagnostic, Span};

use super::Elaborator;
use crate::infer::{Meaning, Shape, Ty, UNIT};
use crate::ocaml::ast::Label;
use crate::{Result, unsupported};

/// A reason for a type to be one of cells.
pub(super) struct CellType {
    ty: Ty,
    span: Span,
    is_freed: bool,
}

impl Elaborator<'_> {
    /// Takes in `external free : ty`.
    pub(super) fn declare_free(&mut self, ty: Ty, arity: usize) -> Result<()> {
        match self.types().shape(ty) {
            Shape::Arrow(Label::None, cell, result)
                if arity == 1 && self.types().unify(result, UNIT).is_ok() =>
            {
                self.freed(cell);
                Ok(())
            }
            _ => self.error("the external `free` must have a type such as `node -> unit`"),
        }
    }

    pub(super) fn freed(&mut self, ty: Ty) {
        self.cell_types.push(CellType { ty, span: self.here, is_freed: true });
    }

    pub(super) fn described(&mut self, ty: Ty) {
        self.cell_types.push(CellType { ty, span: self.here, is_freed: false });
    }

    /// Whether the values of a declared type can be cells. Terms must be free to build the others.
    fn can_be_cell(&self, id: DataId) -> bool {
        matches!(self.draft.types.declarations[id].meaning, Meaning::Data)
            && ![DataId::LIST, DataId::EXN, self.library.constructor("None").data].contains(&id)
            && self.library.owner(id).is_none()
    }

    /// Whether this is a type of cells by what has been read so far, or an option of one.
    pub(super) fn is_link(&mut self, ty: Ty) -> bool {
        let Shape::Named(id, arguments) = self.types().shape(ty) else { return false };
        if id == self.library.constructor("None").data {
            return self.is_link(arguments[0]);
        }
        let types = &mut self.draft.types;
        let mut shapes = self.cell_types.iter().map(|reason| types.shape(reason.ty));
        shapes.any(|shape| matches!(shape, Shape::Named(cell, _) if cell == id))
    }

    /// Once all types are known, lists those of cells and, if there is a `free`, checks for leaks.
    pub(super) fn settle_cells(&mut self) -> Result<()> {
        let reasons = std::mem::take(&mut self.cell_types);
        if reasons.is_empty() {
            return Ok(());
        }
        let has_free = reasons.iter().any(|reason| reason.is_freed);
        if has_free {
            for (id, span) in std::mem::take(&mut self.leak_checks) {
                let leak = Some(self.check(CheckKind::Leak, span));
                self.draft.specifications[id].heap.iter_mut().for_each(|heap| heap.leak = leak);
            }
        }
        let mut pending: Vec<_> = reasons.iter().map(|reason| (reason.ty, reason.span)).collect();
        let mut uses = self.generalised_uses();
        pending.reverse();
        while let Some((ty, span)) = pending.pop() {
            let ty = self.types().expand(ty);
            match self.types().shape(ty) {
                Shape::Named(id, _) if self.can_be_cell(id) => self.draft.cells.push(id),
                // The parameter of a functor that is not applied.
                Shape::Named(id, _)
                    if matches!(self.draft.types.declarations[id].meaning, Meaning::Abstract) => {}
                Shape::Unknown(_) => {}
                Shape::Rigid => pending.extend(self.instances_of(ty, &mut uses)),
                _ => {
                    let [ty] = self.types().show([ty]);
                    let message = format!(
                        "a value of type `{ty}` cannot be a cell: only a record or a variant of the \
                         program can"
                    );
                    return Err(Diagnostic::new(span, message));
                }
            }
        }
        // The copy would be a leak that is not the program's.
        match self.copies.iter().find(|(id, _)| has_free && self.draft.cells.contains(id)) {
            Some((_, span)) => Err(unsupported(*span, "an `old` that copies a cell")),
            None => Ok(()),
        }
    }
}
