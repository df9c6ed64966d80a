//! Values as far as they are known, and the terms that stand for the rest.

use std::rc::Rc;

use hornpipe_logic::heap::nil;
use hornpipe_logic::pointer::Operation;
use hornpipe_logic::{self as logic, Name, Term};

use super::Specialiser;
use super::graph::{FieldId, Path};
use super::layout::{Layout, Substitution};
use crate::{ConstructorId, ExprId, Integers, Origin, Type, TypeId, VarId};

/// The size of the largest term that is written out at each use.
pub(super) const LARGEST_TERM: u32 = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Value {
    /// It has no variables.
    pub(super) ty: TypeId,
    pub(super) kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// As the type's layout has it.
    Term(Term),
    /// Of a type whose layout is nothing.
    Unknown,
    /// A tuple, or a known constructor that makes no cell.
    Block(Option<ConstructorId>, Rc<[Value]>),
    /// A mutable part of a block, whose content the [`Path`] has.
    Field(FieldId),
    Closure(Rc<Closure>),
    /// A function among the inputs, which returns any value and does nothing else.
    Harmless,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Closure {
    pub(super) function: ExprId,
    pub(super) types: Substitution,
    /// One for each variable that the function captures.
    pub(super) captured: Vec<Value>,
    /// The arguments that it has had so far.
    pub(super) arguments: Vec<Value>,
}

#[derive(Clone, Default)]
pub(super) struct Environment {
    pub(super) values: im::OrdMap<VarId, Value>,
    pub(super) types: Substitution,
}

/// What the functions in an arbitrary value are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Functions {
    Harmless,
    Unknown,
}

impl Value {
    pub(super) fn of_term(ty: TypeId, term: Term) -> Self {
        Self { ty, kind: Kind::Term(term) }
    }

    pub(super) fn unit(ty: TypeId) -> Self {
        Self { ty, kind: Kind::Block(None, Rc::new([])) }
    }

    pub(super) fn has(&self, test: &impl Fn(&Kind) -> bool) -> bool {
        test(&self.kind)
            || match &self.kind {
                Kind::Block(_, parts) => parts.iter().any(|part| part.has(test)),
                Kind::Closure(it) => it.captured.iter().chain(&it.arguments).any(|it| it.has(test)),
                _ => false,
            }
    }

    pub(super) fn has_function(&self) -> bool {
        self.has(&|kind| matches!(kind, Kind::Closure(_) | Kind::Harmless))
    }

    /// Whether it means the same in every procedure.
    pub(super) fn is_constant(&self) -> bool {
        !self.has(&|kind| match kind {
            Kind::Term(term) => term.fresh_id() > 0,
            other => matches!(other, Kind::Field(_)),
        })
    }

    pub(super) fn instantiate(&self, terms: &[Term]) -> Value {
        let all =
            |values: &[Value]| values.iter().map(|it| it.instantiate(terms)).collect::<Vec<_>>();
        let kind = match &self.kind {
            Kind::Term(term) => Kind::Term(term.instantiate(terms)),
            Kind::Block(constructor, parts) => Kind::Block(*constructor, all(parts).into()),
            Kind::Closure(closure) => Kind::Closure(Rc::new(Closure {
                function: closure.function,
                types: closure.types.clone(),
                captured: all(&closure.captured),
                arguments: all(&closure.arguments),
            })),
            other => other.clone(),
        };
        Value { ty: self.ty, kind }
    }
}

impl Specialiser<'_> {
    /// The terms that hold `value`, as its layout has them. What they leave out is lost track of.
    pub(super) fn flatten(&mut self, value: &Value) -> Vec<Term> {
        match &value.kind {
            Kind::Term(term) => vec![term.clone()],
            Kind::Unknown => Vec::new(),
            Kind::Closure(_) | Kind::Harmless => match self.layouts.of(value.ty) {
                Layout::Data(datatype) => vec![self.store(value, datatype)],
                _ => Vec::new(),
            },
            Kind::Field(field) => {
                self.forget(self.graph.fields[*field].site);
                Vec::new()
            }
            Kind::Block(constructor, parts) => {
                let terms = self.flatten_all(parts);
                match (self.layouts.of(value.ty), constructor) {
                    (Layout::Nothing, _) => Vec::new(),
                    (Layout::Link(..), _) if parts.is_empty() => vec![nil()],
                    (Layout::Data(datatype), Some(constructor)) => {
                        vec![Term::construct(constructor.in_logic(datatype), terms)]
                    }
                    _ => terms,
                }
            }
        }
    }

    pub(super) fn flatten_all(&mut self, values: &[Value]) -> Vec<Term> {
        values.iter().flat_map(|value| self.flatten(value)).collect()
    }

    /// The value of type `ty` that the next of `terms` hold.
    pub(super) fn assemble(&mut self, ty: TypeId, terms: &mut impl Iterator<Item = Term>) -> Value {
        let kind = match self.layouts.of(ty) {
            Layout::Nothing => Kind::Unknown,
            Layout::Product(constructor, parts) => {
                Kind::Block(constructor, parts.iter().map(|it| self.assemble(*it, terms)).collect())
            }
            _ => Kind::Term(terms.next().expect("a layout has as many terms as roles")),
        };
        Value { ty, kind }
    }

    /// `value` with no more known of it than of any of its type.
    pub(super) fn dynamic(&mut self, value: &Value) -> Value {
        let terms = self.flatten(value);
        self.assemble(value.ty, &mut terms.into_iter())
    }

    /// A value of type `ty` in new variables, and those.
    pub(super) fn fresh(&mut self, ty: TypeId) -> (Value, Vec<logic::Var>) {
        let slots = self.layouts.slots(ty, &Name::default()).into_iter();
        let vars: Vec<_> = slots.map(|slot| self.graph.variable(slot)).collect();
        (self.assemble(ty, &mut vars.iter().cloned().map(Term::from)), vars)
    }

    pub(super) fn arbitrary(&mut self, ty: TypeId, functions: Functions, path: &mut Path) -> Value {
        let (value, vars) = self.fresh(ty);
        // Even with no variable, this shows that the value is not exact.
        self.graph.perform(Operation::Choose(vars), path);
        self.graph.assume(self.in_range(&value), path);
        if functions == Functions::Harmless { self.harmless(value) } else { value }
    }

    fn harmless(&self, value: Value) -> Value {
        let kind = match value.kind {
            _ if matches!(self.layouts.types[value.ty], Type::Arrow(..)) => Kind::Harmless,
            Kind::Block(constructor, parts) => {
                Kind::Block(constructor, parts.iter().map(|it| self.harmless(it.clone())).collect())
            }
            other => other,
        };
        Value { kind, ..value }
    }

    /// What the type of `value` says of its terms.
    pub(super) fn in_range(&self, value: &Value) -> Term {
        let between = |low: i64, term: &Term, high: i64| {
            Term::and([Term::int(low).le(term), term.le(&Term::int(high))])
        };
        match (&value.kind, &self.layouts.types[value.ty]) {
            (Kind::Block(_, parts), _) => Term::and(parts.iter().map(|part| self.in_range(part))),
            (Kind::Term(term), Type::Char) => between(0, term, 255),
            (Kind::Term(term), Type::Array(_)) => Term::int(0).le(term),
            (Kind::Term(term), Type::Int) if self.source.integers == Integers::Wrapping => {
                between(Integers::MIN, term, Integers::MAX)
            }
            (Kind::Term(term), _) if self.layouts.is_never_nil(value.ty) => {
                term.equals(&nil()).not()
            }
            _ => true.into(),
        }
    }

    /// Puts a large term in a variable, as one that is used twice would double at each step.
    pub(super) fn keep_small(&mut self, value: &mut Value, path: &mut Path) {
        if let Kind::Term(term) = &value.kind
            && term.size() > LARGEST_TERM
        {
            let (small, mut vars) = self.fresh(value.ty);
            self.graph.perform(Operation::Assign(vec![(vars.remove(0), term.clone())]), path);
            *value = small;
        }
    }

    /// Binds `var`, and names after it what has no name yet.
    pub(super) fn bind(&mut self, var: VarId, value: Value, environment: &mut Environment) {
        if self.source[var].origin == Origin::User {
            self.name(&value, value.ty, &self.source[var].name);
        }
        environment.values.insert(var, value);
    }

    /// Gives `name`, which has type `ty`, to the variables and fields of `value` that have none.
    fn name(&mut self, value: &Value, ty: TypeId, name: &str) {
        match &value.kind {
            Kind::Term(term) if let Some(var) = term.as_var() => {
                let slot = &mut self.graph.variables[var.id as usize];
                if slot.name.is_empty() {
                    (slot.name, slot.spelling) = (name.into(), self.layouts.spelling(ty));
                }
            }
            Kind::Field(field) if self.graph.fields[*field].name.is_empty() => {
                self.graph.fields[*field].name = name.into();
            }
            Kind::Block(_, parts) if let [only] = &parts[..] => {
                let is_link = matches!(self.layouts.of(ty), Layout::Link(..));
                self.name(only, if is_link { ty } else { only.ty }, name);
            }
            Kind::Block(_, parts) => {
                for (part, position) in parts.iter().zip(1..) {
                    self.name(part, part.ty, &format!("{name}.{position}"));
                }
            }
            _ => {}
        }
    }
}
