//! Values that stand for every value of a type, and values that stand for none.

use hornpipe_logic::hochc::{Expr, HigherSort};
use hornpipe_logic::{Sort, Term};

use super::Translator;
use super::layout::Summary;
use super::path::{Exit, Path};

use super::shapes::Node;
use super::value::{Layout, Value};
use crate::{ConstructorId, Integers, Type};

impl Translator<'_> {
    /// Fills the room that a layout has for something that is not there.
    pub(super) fn placeholder(&mut self, layout: &Layout) -> Value {
        layout.fill(&mut |_, sort| match sort {
            HigherSort::First(sort) => self.layouts.sample(sort).into(),
            HigherSort::Relation(sorts) => {
                let parameters = sorts.iter().map(|sort| self.problem.declare("x", sort.clone()));
                Value::Relation(Expr::lambda(parameters.collect(), Expr::or([])))
            }
        })
    }

    /// Any integer from `low` to `high`. A bound that is missing is that of `int`, if it has one.
    pub(super) fn any_int(
        &mut self,
        name: &str,
        low: Option<i64>,
        high: Option<i64>,
        path: &mut Path,
    ) -> Term {
        let wraps = self.program.integers == Integers::Wrapping;
        let value = self.unknown_term(name, Sort::Int, path);
        let above = low.or(wraps.then_some(Integers::MIN)).map(|low| Term::int(low).le(&value));
        let below = high.or(wraps.then_some(Integers::MAX)).map(|high| value.le(&Term::int(high)));
        self.assume(Term::and(above.into_iter().chain(below)), path);
        value
    }

    /// Any value of the node's type.
    pub(super) fn arbitrary(&mut self, node: Node, name: &str, path: &mut Path) -> Value {
        let (shapes, layout) = (&self.flow.shapes, self.layouts.of(node));
        if shapes.is_region(node) && !self.effects.is_addressed(node) {
            let state = self.arbitrary_state(node, path.store[&node].clone(), path);
            path.store.insert(node, state);
        }
        match shapes.ty(node) {
            Type::Var(_) | Type::Int => self.any_int(name, None, None, path).into(),
            Type::Char => self.any_int(name, Some(0), Some(255), path).into(),
            Type::Bool | Type::Float => self.unknown(name, &layout, path),
            Type::String | Type::Array(_) => {
                let length = self.any_int(&format!("{name}_length"), Some(0), None, path);
                [length.into(), self.unknown(name, &layout.parts()[1], path)].into_iter().collect()
            }
            Type::Tuple(_) => {
                shapes.parts(node).into_iter().map(|p| self.arbitrary(p, name, path)).collect()
            }
            Type::Arrow(..) => {
                let convention = self.effects.convention(self.flow, node);
                let (parameters, body) =
                    self.procedure(&convention, std::iter::repeat("x"), |this, _, mut path| {
                        vec![Exit {
                            value: this.arbitrary(convention.result, "r", &mut path),
                            path,
                        }]
                    });
                self.define(name, parameters, body, path)
            }
            Type::Data(..) if self.layouts.exact.contains_key(&node) => {
                self.unknown(name, &layout, path)
            }
            Type::Data(..) if self.is_recursive(node) => self.arbitrary_summary(node, name, path),
            Type::Data(..) => {
                let last = shapes.constructors(node).len() as i64 - 1;
                let tag = (last != 0)
                    .then(|| self.any_int(&format!("{name}_tag"), Some(0), Some(last), path));
                let owners = self.layouts.bays[&node].owners.iter();
                let blocks = owners.map(|c| self.arbitrary_payload(node, *c, name, path));
                [Value::optional(tag), blocks.collect()].into_iter().collect()
            }
        }
    }

    fn arbitrary_summary(&mut self, node: Node, name: &str, path: &mut Path) -> Value {
        let (layout, family) = (self.layouts.of(node), &self.layouts.families[&node]);
        let parts = layout.parts().iter().enumerate().map(|(part, layout)| match part {
            Summary::SIZE => self.any_int(&format!("{name}_length"), Some(0), None, path).into(),
            Summary::ELEMENTS => (family.cases.iter().zip(layout.parts()))
                .map(|(&(node, c), table)| match table {
                    Layout::Leaf { sort, .. } => self.arbitrary_table(sort, path, |this, path| {
                        this.arbitrary_payload(node, c, "element", path)
                    }),
                    Layout::Group(_) => Value::unit(),
                })
                .collect(),
            _ => self.unknown(name, layout, path),
        });
        parts.collect()
    }

    /// Any block, without the children that it has if its datatype is recursive.
    fn arbitrary_payload(
        &mut self,
        node: Node,
        c: ConstructorId,
        name: &str,
        path: &mut Path,
    ) -> Value {
        let fields = self.layouts.fields(node, c).into_iter();
        let mut parts: Vec<_> = fields
            .map(|field| {
                field
                    .map_or_else(Value::unit, |field| self.arbitrary_field(node, field, name, path))
            })
            .collect();
        let address = Layout::int_if(
            self.layouts.is_mutable(c) && self.effects.is_addressed(node),
            "address",
        );
        parts.push(self.unknown(name, &address, path));
        parts.into_iter().collect()
    }

    fn arbitrary_field(&mut self, owner: Node, field: Node, name: &str, path: &mut Path) -> Value {
        match self.layouts.families.get(&owner) {
            Some(family) if family.datatypes.contains(&field) => Value::unit(),
            Some(family) if family.nodes.contains(&field) => {
                let parts = self.flow.shapes.parts(field).into_iter();
                parts.map(|part| self.arbitrary_field(owner, part, name, path)).collect()
            }
            _ => self.arbitrary(field, name, path),
        }
    }

    /// The relational table that holds, at every index, whatever `content` may be.
    pub(super) fn arbitrary_table(
        &mut self,
        sort: &HigherSort,
        path: &mut Path,
        content: impl FnOnce(&mut Self, &mut Path) -> Value,
    ) -> Value {
        let parameters = self.table_parameters(sort);
        let mut inner = self.start();
        let body = inner.point;
        let content = content(self, &mut inner);
        self.jump(parameters[parameters.len() - 1], &content, &inner);
        self.define("elements", parameters, body, path)
    }
}
