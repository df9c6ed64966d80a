//! Structural and physical comparison. What the representation cannot tell may go either way.

use hornpipe_logic::{Sort, Term};

use super::Translator;
use super::layout::Summary;
use super::path::Path;
use super::shapes::Node;
use super::value::Value;
use crate::{ConstructorId, DataId, Primitive, Type};

impl Translator<'_> {
    fn either_way(&mut self, path: &mut Path) -> Term {
        self.unknown_term("outcome", Sort::Bool, path)
    }

    /// Whether its values may differ, even from themselves, in ways that their leaves do not show.
    fn hides_content(&self, node: Node) -> bool {
        let types = &self.flow.shapes.types;
        types.contains(self.flow.shapes.type_id(node), |ty| {
            matches!(ty, Type::Float | Type::Data(DataId::EXN, _)) || types.is_mutable(ty)
        })
    }

    pub(super) fn equal(&mut self, node: Node, a: &Value, b: &Value, path: &mut Path) -> Term {
        let shapes = &self.flow.shapes;
        let is_empty = |value: &Value| value[0].term().equals(&Term::int(0));
        match shapes.ty(node) {
            Type::Var(_) | Type::Int | Type::Char | Type::Bool => a.agrees_with(b),
            Type::Float | Type::Arrow(..) => self.either_way(path),
            Type::String => {
                // The lengths are equal too, so either tells. That of a literal tells at once.
                let are_empty = is_empty(if a[0].term().as_int().is_some() { a } else { b });
                Term::and([a[0].agrees_with(&b[0]), Term::or([are_empty, a[1].agrees_with(&b[1])])])
            }
            Type::Array(_) => Term::and([
                a[0].agrees_with(&b[0]),
                Term::or([is_empty(a), is_empty(b), self.either_way(path)]),
            ]),
            Type::Tuple(_) => {
                let parts = shapes.parts(node).into_iter().enumerate();
                Term::and(parts.map(|(i, part)| self.equal(part, &a[i], &b[i], path)))
            }
            Type::Data(..) if !self.is_recursive(node) => {
                self.by_constructor(node, a, b, |this, c| {
                    let fields = this.layouts.fields(node, c).into_iter().enumerate();
                    let [a, b] = [a, b].map(|it| it.at(&this.layouts.bays[&node].route(c)));
                    Term::and(fields.map(|(i, field)| match field {
                        Some(field) => this.equal(field, &a[i], &b[i], path),
                        None => this.either_way(path),
                    }))
                })
            }
            Type::Data(..) if self.hides_content(node) => self.may_be_equal(node, a, b, path),
            Type::Data(..) if self.layouts.exact.contains_key(&node) || a.is_identical(b) => {
                a.agrees_with(b)
            }
            Type::Data(..) => {
                let measures = a[Summary::MEASURES].agrees_with(&b[Summary::MEASURES]);
                let is_constant = Term::or([is_empty(a), is_empty(b)]);
                Term::and([self.may_be_equal(node, a, b, path), Term::or([is_constant, measures])])
            }
        }
    }

    /// For a recursive datatype: exact when either value is a constant constructor.
    fn may_be_equal(&mut self, node: Node, a: &Value, b: &Value, path: &mut Path) -> Term {
        if self.layouts.exact.contains_key(&node) {
            let is_constant = |v: &Value| {
                path.view(v)
                    .is_some_and(|view| self.program.types[view.constructor].fields.is_empty())
            };
            return if is_constant(a) || is_constant(b) {
                a.agrees_with(b)
            } else {
                self.either_way(path)
            };
        }
        let shape = [Summary::SIZE, Summary::TAG].map(|part| a[part].agrees_with(&b[part]));
        let is_constant = [a, b].map(|value| value[Summary::SIZE].term().equals(&Term::int(0)));
        let is_exn = matches!(self.flow.shapes.ty(node), Type::Data(DataId::EXN, _));
        let decided = is_constant.into_iter().filter(|_| !is_exn);
        Term::and(shape.into_iter().chain([Term::or(decided.chain([self.either_way(path)]))]))
    }

    /// Says that two flat values have the same constructor, for which `test` holds.
    fn by_constructor(
        &mut self,
        node: Node,
        a: &Value,
        b: &Value,
        mut test: impl FnMut(&mut Self, ConstructorId) -> Term,
    ) -> Term {
        let cases = self.flow.shapes.constructors(node).map(|c| {
            let both = Term::and([a, b].map(|value| self.has_constructor(node, value, c)));
            both.implies(&test(self, c))
        });
        Term::and([a[0].agrees_with(&b[0])].into_iter().chain(cases))
    }

    /// `a == b`. OCaml leaves it open for immutable blocks.
    pub(super) fn same(&mut self, node: Node, a: &Value, b: &Value, path: &mut Path) -> Term {
        match self.flow.shapes.ty(node) {
            Type::Var(_) | Type::Int | Type::Char | Type::Bool => a.agrees_with(b),
            Type::Tuple(parts) if parts.is_empty() => true.into(),
            Type::Array(_) => {
                let both_empty =
                    Term::and([a, b].map(|array| array[0].term().equals(&Term::int(0))));
                both_empty.ite(&self.either_way(path), &a.agrees_with(b))
            }
            Type::Data(..) if self.is_recursive(node) => self.may_be_equal(node, a, b, path),
            Type::Data(..) => self.by_constructor(node, a, b, |this, c| {
                let [a, b] = [a, b].map(|it| it.at(&this.layouts.bays[&node].route(c)));
                match this.program.types[c].fields.len() {
                    0 => true.into(),
                    address if this.layouts.is_mutable(c) => a[address].agrees_with(&b[address]),
                    _ => this.either_way(path),
                }
            }),
            _ => self.either_way(path),
        }
    }

    pub(super) fn order(
        &mut self,
        primitive: Primitive,
        node: Node,
        a: &Value,
        b: &Value,
        path: &mut Path,
    ) -> Term {
        // With `nan` inside, the operators do not even agree with each other.
        let is_total = !self.hides_content(node);
        let mut less =
            |a, b| if is_total { self.less(node, a, b, path) } else { self.either_way(path) };
        match primitive {
            Primitive::Less => less(a, b),
            Primitive::Greater => less(b, a),
            Primitive::LessEqual => less(b, a).not(),
            Primitive::GreaterEqual => less(a, b).not(),
            _ => {
                let below = less(a, b);
                let equal =
                    if is_total { self.equal(node, a, b, path) } else { self.either_way(path) };
                below.ite(&Term::int(-1), &equal.ite(&Term::int(0), &Term::int(1)))
            }
        }
    }

    fn less(&mut self, node: Node, a: &Value, b: &Value, path: &mut Path) -> Term {
        let shapes = &self.flow.shapes;
        let is_enumeration = || shapes.constructors(node).all(|c| self.layouts.is_constant(c));
        match shapes.ty(node) {
            Type::Var(_) | Type::Int | Type::Char => a.term().lt(b.term()),
            Type::Bool => Term::and([a.term().not(), b.term().clone()]),
            Type::Tuple(_) => {
                let parts = shapes.parts(node).into_iter().enumerate().rev();
                parts.fold(false.into(), |later, (i, part)| {
                    let tie = Term::and([self.equal(part, &a[i], &b[i], path), later]);
                    Term::or([self.less(part, &a[i], &b[i], path), tie])
                })
            }
            Type::Data(..) if is_enumeration() => match (a[0].as_term(), b[0].as_term()) {
                (Some(a), Some(b)) => a.lt(b),
                _ => false.into(),
            },
            _ => Term::and([self.equal(node, a, b, path).not(), self.either_way(path)]),
        }
    }
}
