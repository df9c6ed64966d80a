//! The numbers that a measure may mention: what an activation can read when it starts.

use std::collections::BTreeSet;

use hornpipe_logic::{Binder, Sort};
use rustc_hash::FxHashMap;

use super::{Recursion, lambda};
use crate::{
    ConstructorId, DataId, ExprId, Origin, Program, Type, TypeId, Types, VarId, free_variables,
};

/// How many tuples and records deep a quantity may lie.
const DEEPEST: usize = 3;
/// The most quantities that come from the variables around a recursion.
const MOST_SURROUNDING: usize = 12;

/// The most of those variables whose definitions are searched for further ones.
const MOST_FOLLOWED: usize = 24;

/// A part of the value of a variable, as a number.
#[derive(Clone, Debug)]
pub(super) struct Quantity {
    pub(super) var: VarId,
    /// The way from the variable to the part, with the type after each step.
    pub(super) route: Vec<(Selector, TypeId)>,
    pub(super) kind: Kind,
    name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Selector {
    /// A component of a tuple.
    Component(usize),
    /// A field of a record.
    Field(ConstructorId, usize),
}

/// How a value is made a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// An integer or a character is one.
    Integer,
    /// A Boolean is 0 or 1.
    Boolean,
    /// The length of an array or a string.
    Length,
    /// The number of blocks that are reached by way of [`is_child`] fields; see [`own_size`].
    Size,
    /// The sum of the sizes of a list's elements. Instrumentation takes it to be 0.
    Weight,
    /// A function that yields data such as a `Seq.t`. It is 0, and only has parts.
    Producer,
}

impl Quantity {
    pub(super) fn binder(&self) -> Binder {
        let sort = if self.kind == Kind::Boolean { Sort::Bool } else { Sort::Int };
        Binder::new(self.name.as_str(), sort)
    }
}

/// Whether a field, or a component of a tuple in one, counts towards the size of a `data`. As `ty`
/// is the type as declared, sizes do not depend on the arguments of `data`. Cells may be cyclic.
pub(super) fn is_child(types: &Types, data: DataId, ty: TypeId) -> bool {
    matches!(types[ty], Type::Data(other, _) if other == data) && !types.cells.contains(&data)
}

/// What a constructor adds to a size: 1 for a block, and 0 for a constant, unless all are constants
/// and so count by their positions.
pub(super) fn own_size(types: &Types, constructor: ConstructorId) -> i64 {
    match is_enumeration(types, constructor.data) {
        true => constructor.index as i64,
        false => i64::from(!types[constructor].fields.is_empty()),
    }
}

/// Whether `ty` mentions a datatype that is declared to hold a function.
fn yields_functions(types: &Types, ty: TypeId) -> bool {
    let holds_function = |data: DataId| {
        let mut fields = types.datatypes[data].constructors.iter().flat_map(|it| &it.fields);
        fields.any(|field| types.contains(field.ty, |part| matches!(part, Type::Arrow(..))))
    };
    types.contains(ty, |part| matches!(part, Type::Data(data, _) if holds_function(*data)))
}

pub(super) fn is_enumeration(types: &Types, data: DataId) -> bool {
    data != DataId::EXN && types.datatypes[data].constructors.iter().all(|it| it.fields.is_empty())
}

/// The quantities of each function of `recursion`: its parameters', then those of what is around.
pub(super) fn of(
    program: &Program,
    types: &mut Types,
    definitions: &FxHashMap<VarId, ExprId>,
    recursion: &Recursion,
) -> Vec<Vec<Quantity>> {
    let mut survey = Survey { types, found: Vec::new() };
    for var in surroundings(program, definitions, recursion) {
        survey.add(var, vec![], program[var].ty, program[var].name.to_string());
    }
    let mut around = std::mem::take(&mut survey.found);
    around.retain(|quantity| quantity.kind != Kind::Producer);
    around.truncate(MOST_SURROUNDING);
    let own = |position| {
        for (number, &var) in recursion.lambda(program, position).0.iter().enumerate() {
            let name = match program[var].origin {
                Origin::User | Origin::Library if &*program[var].name != "_" => {
                    program[var].name.to_string()
                }
                _ => format!("argument{}", number + 1),
            };
            survey.add(var, vec![], program[var].ty, name);
        }
        survey.found.drain(..).chain(around.iter().cloned()).collect()
    };
    (0..recursion.functions.len()).map(own).collect()
}

/// The variables from outside that it reads, itself or through the functions that it names.
fn surroundings(
    program: &Program,
    definitions: &FxHashMap<VarId, ExprId>,
    recursion: &Recursion,
) -> Vec<VarId> {
    let mut found: Vec<_> = recursion.functions.iter().map(|function| function.0).collect();
    let mut seen: BTreeSet<_> = found.iter().copied().collect();
    let mut next = 0;
    while let Some(var) =
        found.get(next).filter(|_| next < recursion.functions.len() + MOST_FOLLOWED)
    {
        let function = definitions.get(var).filter(|value| lambda(program, **value).is_some());
        let free = function.into_iter().flat_map(|function| free_variables(program, *function));
        found.extend(free.filter(|var| seen.insert(*var)).collect::<Vec<_>>());
        next += 1;
    }
    found.retain(|var| program[*var].generalised.is_empty());
    found
}

struct Survey<'a> {
    types: &'a mut Types,
    found: Vec<Quantity>,
}

impl Survey<'_> {
    fn add(&mut self, var: VarId, route: Vec<(Selector, TypeId)>, ty: TypeId, name: String) {
        let mut parts = Vec::new();
        let kind = match self.types[ty].clone() {
            Type::Int | Type::Char => Some((Kind::Integer, name.clone())),
            Type::Bool => Some((Kind::Boolean, name.clone())),
            Type::Array(_) | Type::String => Some((Kind::Length, format!("length {name}"))),
            Type::Arrow(..) => {
                yields_functions(self.types, ty).then(|| (Kind::Producer, name.clone()))
            }
            Type::Tuple(components) => {
                let part = |(i, ty)| (Selector::Component(i), ty, format!("{name}.{}", i + 1));
                parts.extend(components.into_iter().enumerate().map(part));
                None
            }
            Type::Data(data, arguments) => {
                let is_record = self.types.datatypes[data].constructors.len() == 1;
                if is_record {
                    parts = self.fields(ConstructorId { data, index: 0 }, &arguments, &name);
                }
                let is_it = |ty: &Type| matches!(ty, Type::Data(other, _) if *other == data);
                let recurs = parts.iter().any(|part| self.types.contains(part.1, is_it));
                if data == DataId::LIST && matches!(self.types[arguments[0]], Type::Data(..)) {
                    let (route, name) = (route.clone(), format!("total_size {name}"));
                    self.found.push(Quantity { var, route, kind: Kind::Weight, name });
                }
                let word = match data {
                    DataId::LIST => "length",
                    _ if is_enumeration(self.types, data) => "position",
                    _ => "size",
                };
                (recurs || !is_record).then(|| (Kind::Size, format!("{word} {name}")))
            }
            Type::Var(_) | Type::Float => None,
        };
        self.found.extend(kind.map(|(kind, name)| Quantity {
            var,
            route: route.clone(),
            kind,
            name,
        }));
        for (selector, ty, name) in parts.into_iter().filter(|_| route.len() < DEEPEST) {
            self.add(var, [&route[..], &[(selector, ty)]].concat(), ty, name);
        }
    }

    fn fields(
        &mut self,
        record: ConstructorId,
        arguments: &[TypeId],
        name: &str,
    ) -> Vec<(Selector, TypeId, String)> {
        let field_types = self.types.field_types(record, arguments);
        let part = |(i, ty): (usize, TypeId)| {
            let name = match self.types[record].fields[i].label.as_deref() {
                Some("contents") => format!("!{name}"),
                Some(label) => format!("{name}.{label}"),
                None => format!("{name}.{}", i + 1),
            };
            (Selector::Field(record, i), ty, name)
        };
        field_types.into_iter().enumerate().map(part).collect()
    }
}
