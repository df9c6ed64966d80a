//! Patterns and constructors, which relate the sizes of data.

use hornpipe_logic::{Sort, Term};

use super::Evaluator;
use super::value::Value;
use crate::termination::quantity::{Kind, Selector, is_child, is_enumeration, own_size};
use crate::{ConstructorId, DataId, Literal, Pattern, Type, TypeId};

impl Evaluator<'_> {
    /// Binds the variables of `pattern`, and gives the condition under which it matches.
    pub(super) fn matches(&mut self, pattern: &Pattern, value: &Value, ty: TypeId) -> Term {
        match (pattern, self.types[ty].clone()) {
            (Pattern::Any, _) => true.into(),
            (Pattern::Bind(var, inner), _) => {
                self.values.insert(*var, value.clone());
                self.matches(inner, value, ty)
            }
            (Pattern::Literal(Literal::Int(constant)), _) => {
                self.number(value, Kind::Integer).equals(&Term::int(*constant))
            }
            (Pattern::Literal(Literal::Bool(constant)), _) => {
                self.number(value, Kind::Boolean).equals(&(*constant).into())
            }
            (Pattern::Tuple(patterns), Type::Tuple(types)) => {
                let component = |(position, (pattern, ty))| {
                    let part = self.select(value, Selector::Component(position), ty);
                    self.matches(pattern, &part, ty)
                };
                Term::and(patterns.iter().zip(types).enumerate().map(component))
            }
            (Pattern::Construct(constructor, patterns), Type::Data(_, arguments)) => {
                self.matches_block(*constructor, patterns, value, &arguments)
            }
            (Pattern::Or(left, right), _) => {
                let first = self.matches(left, value, ty);
                let bound =
                    left.variables().into_iter().map(|var| (var, self.values[&var].clone()));
                let bound: Vec<_> = bound.collect();
                let second = self.matches(right, value, ty);
                for (var, earlier) in bound {
                    let merged = self.merge(&first, &earlier, &self.values[&var].clone());
                    self.values.insert(var, merged);
                }
                Term::or([first, second])
            }
            _ => {
                for var in pattern.variables() {
                    let any = self.any(self.program[var].ty, None);
                    self.values.insert(var, any);
                }
                self.variable(Sort::Bool)
            }
        }
    }

    fn matches_block(
        &mut self,
        constructor: ConstructorId,
        patterns: &[Pattern],
        value: &Value,
        arguments: &[TypeId],
    ) -> Term {
        let types = self.types.field_types(constructor, arguments);
        let field = |(position, ty): (usize, &TypeId)| {
            self.select(value, Selector::Field(constructor, position), *ty)
        };
        let mut fields: Vec<_> = types.iter().enumerate().map(field).collect();
        let size = self.number(value, Kind::Size);
        if is_enumeration(self.types, constructor.data) {
            return size.equals(&self.size(constructor, &[]));
        }
        let all = &self.types.datatypes[constructor.data].constructors;
        let alike = all.iter().filter(|other| other.fields.is_empty() == fields.is_empty()).count();
        // The size tells a constant from a block. Exceptions are open to further constructors.
        let mut test = match all.len() {
            1 => true.into(),
            _ => size.le(&Term::int(0)).equals(&fields.is_empty().into()),
        };
        if alike > 1 || constructor.data == DataId::EXN {
            test = Term::and([test, self.variable(Sort::Bool)]);
        }
        let built = self.size(constructor, &fields);
        self.define(&test, &size, &built);
        if let (Some(weight), [_, tail]) = (&value.weight, &mut fields[..]) {
            tail.weight = Some(self.number(&Value::default(), Kind::Weight));
            let built = self.weight(&fields);
            self.define(&test, weight, &built);
        }
        let parts = patterns.iter().zip(&fields).zip(types);
        let inner = parts.map(|((pattern, field), ty)| self.matches(pattern, field, ty));
        Term::and([test].into_iter().chain(inner))
    }

    /// Notes that `size` is `built` if `test` holds here. Off this path the terms may mean nothing.
    fn define(&mut self, test: &Term, size: &Term, built: &Term) {
        let here = self.named(Term::and(self.path.iter().chain([test]).cloned()));
        self.facts.push(here.implies(&size.equals(built)));
    }

    /// The weight of a list with these fields.
    pub(super) fn weight(&mut self, fields: &[Value]) -> Term {
        let [head, tail] = fields else { return Term::int(0) };
        let weight = self.number(head, Kind::Size).plus(&self.number(tail, Kind::Weight));
        self.named(weight)
    }

    /// The size of what `constructor` builds from `fields`.
    pub(super) fn size(&mut self, constructor: ConstructorId, fields: &[Value]) -> Term {
        let declared = self.types[constructor].fields.clone();
        let immutable = declared.iter().zip(fields).filter(|(field, _)| !field.mutable);
        let mut pending: Vec<_> =
            immutable.map(|(field, value)| (field.ty, value.clone())).collect();
        let mut sizes = vec![Term::int(own_size(self.types, constructor))];
        while let Some((ty, value)) = pending.pop() {
            if is_child(self.types, constructor.data, ty) {
                sizes.push(self.number(&value, Kind::Size));
            } else if let Type::Tuple(components) = &self.types[ty] {
                let part = |position| value.parts.get(position).cloned().unwrap_or_default();
                pending.extend(components.iter().enumerate().map(|(i, ty)| (*ty, part(i))));
            }
        }
        self.named(Term::sum(sizes))
    }
}
