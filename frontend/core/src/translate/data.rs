//! Builds the values of variants and records, and takes them apart.

use std::rc::Rc;

use hornpipe_logic::Term;

use super::Translator;
use super::layout::Summary;
use super::path::{Path, View};
use super::shapes::Node;
use super::value::{Layout, Value, stored};
use crate::ConstructorId;

/// How many of the latest views are searched. Missing one loses only precision.
const VIEW_LIMIT: usize = 64;

impl Path {
    /// The constructor and the block of `value`, if they are known.
    pub(super) fn view(&self, value: &Value) -> Option<&View> {
        let views = std::iter::successors(self.views.as_deref(), |view| view.earlier.as_deref());
        views.take(VIEW_LIMIT).find(|view| view.value.is_identical(value))
    }

    fn remember(&mut self, value: &Value, constructor: ConstructorId, block: &Value) {
        let (value, block, earlier) = (value.clone(), block.clone(), self.views.take());
        self.views = Some(Rc::new(View { value, constructor, block, earlier }));
    }
}

impl Translator<'_> {
    pub(super) fn is_recursive(&self, node: Node) -> bool {
        self.layouts.families.contains_key(&node)
    }

    pub(super) fn construct(
        &mut self,
        node: Node,
        c: ConstructorId,
        fields: &[Value],
        path: &mut Path,
    ) -> Value {
        let is_mutable = self.layouts.is_mutable(c);
        let address = if is_mutable { self.allocate(node, path) } else { Value::unit() };
        let held = self.layouts.fields(node, c);
        let parts =
            held.iter().zip(fields).map(|(held, v)| held.map_or_else(Value::unit, |_| v.clone()));
        let block: Value = parts.chain([address]).collect();
        for (position, value) in fields.iter().enumerate() {
            if is_mutable && held[position].is_none() {
                self.write(&self.field_cell(node, c, &block, position), value, path);
            }
        }
        if !self.is_recursive(node) {
            let empty = self.placeholder(&self.layouts.of(node));
            let tag = empty[0].map(&mut |_| Term::int(c.index).into());
            return empty.with(&[0], tag).with(&self.layouts.bays[&node].route(c), block);
        }
        let value = match self.layouts.exact.get(&node) {
            Some(datatype) => Term::construct(c.in_logic(*datatype), stored(&block)).into(),
            None => self.summarise(node, c, &block, path),
        };
        path.remember(&value, c, &block);
        value
    }

    fn summarise(&mut self, node: Node, c: ConstructorId, block: &Value, path: &mut Path) -> Value {
        let (layout, family) = (self.layouts.of(node), &self.layouts.families[&node]);
        let routes = self.layouts.children(node, c);
        let children: Vec<_> = routes.iter().map(|(_, route)| block.at(route)).collect();
        let payload =
            routes.iter().fold(block.clone(), |rest, (_, at)| rest.with(at, Value::unit()));
        let sizes = children.iter().map(|child| child[Summary::SIZE].term().clone());
        let size = Term::sum(sizes.chain([Term::int(u8::from(!self.layouts.is_constant(c)))]));

        let mut summary = self.placeholder(&layout).with(&[Summary::SIZE], size.clone().into());
        let tag = summary[Summary::TAG].map(&mut |_| Term::int(c.index).into());
        summary = summary.with(&[Summary::TAG], tag);
        if !summary[Summary::HEADS][c.index].parts().is_empty() {
            summary = summary.with(&[Summary::HEADS, c.index], payload.clone());
        }
        let tables = layout.parts()[Summary::ELEMENTS].parts();
        let own_case = (node, self.layouts.bays[&node].owner(c));
        for (position, (case, table)) in family.cases.iter().zip(tables).enumerate() {
            let Layout::Leaf { sort, .. } = table else { continue };
            let route = [Summary::ELEMENTS, position];
            let inner: Vec<_> = children.iter().map(|child| child.at(&route).expr()).collect();
            let own = (*case == own_case).then_some(&payload);
            let table = match (own, inner.as_slice()) {
                (None, []) => continue,
                (None, [only]) => Value::Relation(only.clone()),
                _ => self.overlay(sort, std::slice::from_ref(&size), own, &inner, path),
            };
            summary = summary.with(&route, table);
        }
        path.remember(&summary, c, block);
        let measures = self.measure(node, &summary, block, path);
        summary.with(&[Summary::MEASURES], measures)
    }

    /// When a value whose datatype is flat or summarised has the constructor `c`.
    pub(super) fn has_constructor(&self, node: Node, value: &Value, c: ConstructorId) -> Term {
        let has_tag =
            |tag: &Value| tag.as_term().map_or(true.into(), |t| t.equals(&Term::int(c.index)));
        if !self.is_recursive(node) {
            return has_tag(&value[0]);
        }
        let size = value[Summary::SIZE].term();
        let fits = if self.layouts.is_constant(c) {
            size.equals(&Term::int(0))
        } else {
            Term::int(1).le(size)
        };
        Term::and([fits, has_tag(&value[Summary::TAG])])
    }

    /// The same for a recursive datatype of more than two constructors. A summary is judged by its
    /// tag alone, and every tag passes the test of some constructor.
    pub(super) fn is_tagged(&self, node: Node, value: &Value, c: ConstructorId) -> Term {
        if let Some(datatype) = self.layouts.exact.get(&node) {
            return value.term().is(c.in_logic(*datatype));
        }
        let (tag, wanted) = (value[Summary::TAG].term(), Term::int(c.index));
        match c.index {
            0 => tag.le(&wanted),
            last if last + 1 == self.flow.shapes.constructors(node).len() => wanted.le(tag),
            _ => tag.equals(&wanted),
        }
    }

    /// The block of `value`, on a path that goes on only if `c` is its constructor.
    pub(super) fn block(
        &mut self,
        node: Node,
        value: &Value,
        c: ConstructorId,
        path: &mut Path,
    ) -> Value {
        if !self.is_recursive(node) {
            return value.at(&self.layouts.bays[&node].route(c)).clone();
        }
        if let Some(view) = path.view(value).filter(|view| view.constructor == c) {
            return view.block.clone();
        }
        let Some(datatype) = self.layouts.exact.get(&node) else {
            return self.open_summary(node, value, c, path);
        };
        let constructor = c.in_logic(*datatype);
        let declared = &constructor.lookup(&self.layouts.datatypes).fields;
        let fields: Vec<_> =
            declared.iter().map(|f| self.unknown_term("part", f.sort.clone(), path)).collect();
        self.assume(value.term().equals(&Term::construct(constructor, fields.clone())), path);
        let block = self.layouts.block(node, c).restore(fields);
        path.remember(value, c, &block);
        block
    }

    /// A block that may be that of any value with this summary.
    fn open_summary(
        &mut self,
        node: Node,
        summary: &Value,
        c: ConstructorId,
        path: &mut Path,
    ) -> Value {
        self.assume(self.has_constructor(node, summary, c), path);
        let mut block = self.payload(node, summary, c, path);
        let children = self.layouts.children(node, c);
        let mut remaining = summary[Summary::SIZE].term().minus(&Term::int(1));
        for (position, (child, route)) in children.iter().enumerate() {
            let layout = self.layouts.of(*child);
            let parts = layout.parts().iter().enumerate().map(|(part, layout)| match part {
                Summary::ELEMENTS => summary[Summary::ELEMENTS].clone(),
                Summary::SIZE if position + 1 == children.len() => remaining.clone().into(),
                _ => self.unknown("part", layout, path),
            });
            let child: Value = parts.collect();
            let size = child[Summary::SIZE].term();
            if children.len() > 1 {
                self.assume(Term::int(0).le(size), path);
            }
            remaining = remaining.minus(size);
            block = block.with(route, child);
        }
        if children.is_empty() && !self.layouts.is_constant(c) {
            self.assume(remaining.equals(&Term::int(0)), path);
        }
        path.remember(summary, c, &block);
        if !self.is_measuring {
            let measures = self.measure(node, summary, &block, path);
            self.assume(measures.agrees_with(&summary[Summary::MEASURES]), path);
        }
        block
    }

    fn payload(&mut self, node: Node, summary: &Value, c: ConstructorId, path: &mut Path) -> Value {
        let layout = self.layouts.payload(node, c);
        let cases = &self.layouts.families[&node].cases;
        let own_case = (node, self.layouts.bays[&node].owner(c));
        let Some(case) = cases.iter().position(|case| *case == own_case) else {
            return self.placeholder(&layout);
        };
        let head = Some(&summary[Summary::HEADS][c.index]).filter(|head| !head.parts().is_empty());
        let table = match (&summary[Summary::ELEMENTS][case], head) {
            (Value::Relation(table), _) if head.is_none() || !self.is_measuring => table,
            (_, Some(head)) => return head.clone(),
            (_, None) => return self.unknown("element", &layout, path),
        };
        let size = [summary[Summary::SIZE].term().clone()];
        // With a choice of cases, that there is a payload at all tells which one this can be.
        let is_telling = cases.iter().filter(|(other, _)| *other == node).count() > 1;
        let payload = self.look_up(table, &size, &layout, is_telling, path);
        self.assume(Term::and(head.map(|head| head.agrees_with(&payload))), path);
        payload
    }

    pub(super) fn field(
        &mut self,
        node: Node,
        c: ConstructorId,
        block: &Value,
        field: usize,
        path: &mut Path,
    ) -> Value {
        if self.program.types[c].fields[field].mutable {
            self.read(&self.field_cell(node, c, block, field), path)
        } else {
            block[field].clone()
        }
    }
}
