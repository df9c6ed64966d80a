//! Reads `.mdl` files.

use hornpipe_logic::Diagnostic;
use hornpipe_logic::heap::{Constant, NIL, Snapshot, ValueId};

use super::{Text, lexer, models};

/// Reads a concrete stack and heap. `0`, `false` and `0x0` are nil, and `true` is `1`.
pub fn read_model(text: Text) -> Result<Snapshot, Diagnostic> {
    let mut reader = Reader { text, snapshot: Snapshot::default(), fields: Vec::new() };
    let parsed = models::ModelParser::new().parse(&mut reader, lexer::tokens(text));
    parsed.map_err(|error| text.explain(error))?;
    Ok(reader.snapshot)
}

/// Each method takes the place of a token.
pub(crate) struct Reader<'a> {
    text: Text<'a>,
    snapshot: Snapshot,
    /// Those of the cell that is being read.
    pub(super) fields: Vec<ValueId>,
}

impl Reader<'_> {
    pub(super) fn assign(
        &mut self,
        start: u32,
        end: u32,
        value: ValueId,
    ) -> Result<(), Diagnostic> {
        match self.snapshot.stack.insert(self.text.spelling(start, end).into(), value) {
            Some(_) => Err(self.reject(start, end, "has a value already")),
            None => Ok(()),
        }
    }

    pub(super) fn allocate(&mut self, start: u32, end: u32) -> Result<(), Diagnostic> {
        let address = self.address(start, end)?;
        if !self.snapshot.allocate(address, &self.fields) {
            let why =
                if address == NIL { "is nil, which has no cell" } else { "has a cell already" };
            return Err(self.reject(start, end, why));
        }
        self.fields.clear();
        Ok(())
    }

    pub(super) fn address(&mut self, start: u32, end: u32) -> Result<ValueId, Diagnostic> {
        let address = u64::from_str_radix(self.text.spelling(start + 2, end), 16);
        self.value(start, end, address.ok().map(Constant::Address))
    }

    pub(super) fn number(&mut self, start: u32, end: u32) -> Result<ValueId, Diagnostic> {
        self.value(start, end, self.text.spelling(start, end).parse().ok().map(Constant::Number))
    }

    pub(super) fn named(&mut self, start: u32, end: u32) -> Result<ValueId, Diagnostic> {
        match self.text.spelling(start, end) {
            "nil" | "false" => Ok(NIL),
            "true" => Ok(self.snapshot.value(Constant::Number(1))),
            _ => Err(self.reject(start, end, "is not an address, a number, `true` or `false`")),
        }
    }

    fn value(
        &mut self,
        start: u32,
        end: u32,
        read: Option<Constant>,
    ) -> Result<ValueId, Diagnostic> {
        let constant = read.ok_or_else(|| self.reject(start, end, "does not fit in 64 bits"))?;
        Ok(self.snapshot.value(constant))
    }

    fn reject(&self, start: u32, end: u32, complaint: &str) -> Diagnostic {
        let message = format!("`{}` {complaint}", self.text.spelling(start, end));
        Diagnostic::new(self.text.span(start, end), message)
    }
}
