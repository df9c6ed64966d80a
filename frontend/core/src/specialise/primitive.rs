//! Arithmetic, events and the other primitives.

use hornpipe_logic::effect::event_name;
use hornpipe_logic::pointer::Operation;
use hornpipe_logic::{CheckId, Term};

use super::compare::Cells;
use super::expression::Outcomes;
use super::graph::Path;
use super::value::{Functions, Value};
use super::{Result, Specialiser};
use crate::{Primitive, TypeId};

impl Specialiser<'_> {
    pub(super) fn primitive(
        &mut self,
        primitive: Primitive,
        operands: &[Value],
        ty: TypeId,
        check: Option<CheckId>,
        mut path: Path,
    ) -> Result<Outcomes> {
        use Primitive::*;
        let (first, last) = (&operands[0], &operands[operands.len() - 1]);
        let value = match primitive {
            Equal => Value::of_term(ty, self.equal(first, last, Cells::ByContent, &mut path)?),
            Identical => Value::of_term(ty, self.equal(first, last, Cells::ByAddress, &mut path)?),
            Same => Value::of_term(ty, self.same(first, last, &mut path)?),
            Less | LessEqual | Greater | GreaterEqual | Compare => {
                self.order(primitive, first, last, ty, &mut path)?
            }
            Free => {
                let access = self.access(first, check)?;
                self.graph.perform(Operation::Free(access), &mut path);
                Value::unit(ty)
            }
            Event => {
                let name = self.flatten(first).remove(0);
                return Ok(self
                    .emit(&name, path)
                    .into_iter()
                    .map(|path| (path, Value::unit(ty)))
                    .collect());
            }
            _ => {
                let terms = self.flatten_all(operands);
                match self.compute(primitive, &terms, &mut path) {
                    Some(term) => Value::of_term(ty, term),
                    None => self.arbitrary(ty, Functions::Unknown, &mut path),
                }
            }
        };
        Ok(vec![(path, value)])
    }

    /// The result, unless it is one of which nothing is known.
    fn compute(&mut self, primitive: Primitive, terms: &[Term], path: &mut Path) -> Option<Term> {
        match primitive {
            Primitive::Not => Some(terms[0].not()),
            Primitive::Identity | Primitive::ArrayLength | Primitive::ArrayMake => {
                terms.first().cloned()
            }
            Primitive::StringLength => Some(match self.spelling(&terms[0]) {
                Some(bytes) => Term::int(bytes.len()),
                None => self.graph.any_natural(path),
            }),
            _ => self.source.integers.arithmetic(primitive, terms.first()?, terms.get(1)?),
        }
    }

    fn spelling(&self, string: &Term) -> Option<&[u8]> {
        let position = usize::try_from(string.as_int()?).ok()?;
        self.strings.get_index(position).map(|bytes| &bytes[..])
    }

    /// A name that is computed is one of the program's literals that a contract could name, or any.
    fn emit(&mut self, name: &Term, path: Path) -> Vec<Path> {
        let mut cases: Vec<_> = match self.spelling(name) {
            Some(bytes) => vec![(true.into(), Some(event_name(bytes)))],
            None => (self.strings.iter().enumerate())
                .filter(|(_, bytes)| {
                    bytes.first().is_some_and(u8::is_ascii_uppercase) && !bytes.contains(&b' ')
                })
                .map(|(number, bytes)| (name.equals(&Term::int(number)), Some(event_name(bytes))))
                .collect(),
        };
        cases.push((Term::or(cases.iter().map(|case| case.0.clone())).not(), None));
        let (conditions, names): (_, Vec<_>) = cases.into_iter().unzip();
        let mut paths = self.graph.cases(conditions, path);
        paths
            .iter_mut()
            .zip(names)
            .for_each(|(path, name)| self.graph.perform(Operation::Emit(name), path));
        paths
    }
}
