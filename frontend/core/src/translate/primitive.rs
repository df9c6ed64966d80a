//! Arithmetic, strings and the other primitives.

use std::sync::Arc;

use hornpipe_logic::{Sort, Term};

use super::Translator;
use super::path::Path;
use super::shapes::Node;
use super::state::Cell;
use super::value::Value;
use crate::Primitive;

/// Of a longer literal, proofs know only the length.
const SPELLED_OUT_LIMIT: usize = 200;

impl Translator<'_> {
    /// `first` is the node of the first operand.
    pub(super) fn primitive(
        &mut self,
        primitive: Primitive,
        operands: &[Value],
        first: Node,
        result: Node,
        path: &mut Path,
    ) -> Value {
        use Primitive::*;
        let term = |position: usize| operands[position].term();
        let length = |position: usize| operands[position][0].term();
        Value::Term(match primitive {
            Add | Subtract | Multiply | Divide | Remainder => self
                .program
                .integers
                .arithmetic(primitive, term(0), term(1))
                .expect("these are the five"),
            Not => term(0).not(),
            Equal => self.equal(first, &operands[0], &operands[1], path),
            Same => self.same(first, &operands[0], &operands[1], path),
            Less | LessEqual | Greater | GreaterEqual | Compare => {
                self.order(primitive, first, &operands[0], &operands[1], path)
            }
            Identity => return operands[0].clone(),
            ArrayLength | StringLength => length(0).clone(),
            ArrayMake => return self.array_make(result, term(0).clone(), &operands[1], path),
            ArrayGet => return self.read(&Cell::array(first, &operands[0], Some(term(1))), path),
            ArraySet => {
                self.write(&Cell::array(first, &operands[0], Some(term(1))), &operands[2], path);
                return Value::unit();
            }
            StringGet => {
                let byte = self.any_int("char", Some(0), Some(255), path);
                let content = operands[0][1].term();
                if *content.sort() != Sort::Int {
                    self.assume(byte.equals(&content.select(term(1))), path);
                }
                byte
            }
            StringConcat => return self.any_string(length(0).plus(length(1)), path),
            StringMake => return self.any_string(term(0).clone(), path),
            StringSub => return self.any_string(term(2).clone(), path),
            Event | Free => return Value::unit(),
            Opaque(_) | Identical => return self.arbitrary(result, "opaque", path),
        })
    }

    fn any_string(&mut self, length: Term, path: &mut Path) -> Value {
        let content = self.unknown_term("text", self.layouts.text(), path);
        [length.into(), content.into()].into_iter().collect()
    }

    /// Every string has one content that stands for it: its number, or its bytes followed by
    /// zeros. A computed string may have any content, and so that one too.
    pub(super) fn string_literal(&mut self, bytes: &Arc<[u8]>, path: &mut Path) -> Value {
        let length = Term::int(bytes.len());
        let content = match self.layouts.text() {
            Sort::Int => Term::int(self.strings.insert_full(bytes.clone()).0),
            _ if bytes.len() > SPELLED_OUT_LIMIT => return self.any_string(length, path),
            sort => (bytes.iter().enumerate())
                .fold(self.layouts.sample(&sort), |text, (i, byte)| {
                    text.store(&Term::int(i), &Term::int(*byte))
                }),
        };
        [length.into(), content.into()].into_iter().collect()
    }
}
