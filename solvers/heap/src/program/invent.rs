//! Predicates that a program may need though nobody wrote them.
//!
//! A kind of cell that no predicate describes gets a tree over all its links, with its size, or for
//! a chain with the list of its numbers. A list of cells gets one too, as distinct cells that hold
//! anything.

use hornpipe_check::hoare::{roles, variables};
use hornpipe_logic::heap::{
    Cell, Heap, Instance, Record, RecordId, Role, Rule, Shape, ShapeId, Slot, nil, variable,
};
use hornpipe_logic::pointer::Program;
use hornpipe_logic::{List, Sort, Term};
use itertools::Itertools;

use super::profile::{Profile, Use, Words, definition};

/// Adds to the `vocabulary` of `program` a tree for each kind of cell that no rule has, a predicate
/// for each kind of list of cells that has none, and then a segment for each recursive predicate
/// that is not one.
pub(super) fn invent(vocabulary: &mut Program, program: &Program) {
    // Sizes are said to be natural only where that is of use, as every fold then owes it.
    let counts_events = program.procedures.iter().any(|it| it.temporal.is_some());
    for record in vocabulary.definitions.undescribed() {
        let tree = tree(vocabulary, record, counts_events);
        vocabulary.definitions.shapes.extend(tree);
    }
    let described = program.definitions.shapes.iter().flat_map(|it| roles(&it.parameters));
    let described = described.collect_vec();
    let used = program.procedures.iter().flat_map(|it| roles(&it.variables)).unique();
    for role in used.filter(|role| !described.contains(role)) {
        let cells = cells_of_list(vocabulary, role);
        vocabulary.definitions.shapes.extend(cells);
    }
    for id in vocabulary.definitions.shapes.indices() {
        let segment = segment(vocabulary, id);
        vocabulary.definitions.shapes.extend(segment);
    }
}

/// Nil, or a cell whose every link leads to the same. Its content is the list of the first number
/// in each cell if the cells form a chain, and otherwise how many they are.
fn tree(vocabulary: &Program, record: RecordId, counts_events: bool) -> Option<Shape> {
    let (kind, shape) =
        (&vocabulary.definitions.records[record], vocabulary.definitions.shapes.next_idx());
    let fields = variables(&kind.fields, 2);
    let having =
        |role| roles(&kind.fields).positions(move |it| it == role).map(|at| fields[at].clone());
    let links = Some(having(Role::Location).collect_vec()).filter(|it| !it.is_empty())?;
    let list = List::find(&Sort::Int, &vocabulary.datatypes).filter(|_| links.len() == 1);
    let listed = list.zip(having(Role::Number).next());
    let content = match &listed {
        Some((list, _)) => Slot::new("s", Role::Data(list.nil.datatype)),
        None => Slot::new("size", Role::Number),
    };
    let inner = vec![content.clone(); links.len()];
    let below = variables(&inner, 2 + fields.len());
    let (nothing, all) = match listed {
        Some((list, number)) => (list.empty(), list.prepend(number, below[0].clone())),
        None => (Term::int(0), Term::sum(below.iter().cloned().chain([Term::int(1)]))),
    };
    let (root, whole) = (variable(0), Term::var(1, content.role.sort()));
    let instance =
        |(link, content)| Instance { shape, arguments: vec![link, content], label: None };
    let empty = Heap { pure: vec![root.equals(&nil()), whole.equals(&nothing)], ..Heap::default() };
    let sizes = below.iter().filter(|_| counts_events && content.role == Role::Number);
    let full = Heap {
        exists: Vec::new(),
        pure: [whole.equals(&all)].into_iter().chain(sizes.map(|it| Term::int(0).le(it))).collect(),
        cells: vec![Cell { address: root, record, fields }],
        instances: links.into_iter().zip(below).map(instance).collect(),
    };
    let link = kind.fields.iter().find(|field| field.role == Role::Location)?;
    let locals = [kind.fields.clone(), inner].concat();
    Some(Shape {
        name: name_of(kind).into(),
        parameters: vec![link.renamed("x"), content],
        rules: vec![Rule { locals: Vec::new(), body: empty }, Rule { locals, body: full }],
    })
}

/// The distinct cells of a list with `role`, whatever they hold.
fn cells_of_list(vocabulary: &Program, role: Role) -> Option<Shape> {
    let Role::Holder(datatype, record) = role else { return None };
    let (list, kind) =
        (List::of(datatype, &vocabulary.datatypes)?, &vocabulary.definitions.records[record]);
    let slots = [Slot::new("l", role), Slot::new("t", role), Slot::new("c", Role::Location)];
    let (whole, rest, address) = variables(&slots, 0).into_iter().collect_tuple()?;
    let empty = Heap { pure: vec![whole.equals(&list.empty())], ..Heap::default() };
    let shape = vocabulary.definitions.shapes.next_idx();
    let full = Heap {
        exists: Vec::new(),
        pure: vec![whole.equals(&list.prepend(address.clone(), rest.clone()))],
        cells: vec![Cell { address, record, fields: variables(&kind.fields, slots.len()) }],
        instances: vec![Instance { shape, arguments: vec![rest], label: None }],
    };
    let locals = [&slots[1..], &kind.fields].concat();
    Some(Shape {
        name: format!("{}_in_list", name_of(kind)).into(),
        parameters: slots[..1].to_vec(),
        rules: vec![Rule { locals: Vec::new(), body: empty }, Rule { locals, body: full }],
    })
}

fn name_of(kind: &Record) -> String {
    format!("{}_cells", kind.name.to_lowercase()).trim_start_matches('_').into()
}

/// The predicate with a hole where one of its recursive instances would be.
///
/// A threaded parameter gets a second one, for its value at the hole. A sum or a list counts only
/// what is outside the hole, and a list that goes on after it gets a second one for that part.
fn segment(vocabulary: &Program, whole: ShapeId) -> Option<Shape> {
    let (shape, profile) = (&vocabulary.definitions.shapes[whole], Profile::of(whole, vocabulary));
    let head = profile.head.filter(|head| profile.uses[*head] == Use::Threaded);
    if head.is_none() || profile.segment.is_some() {
        return None;
    }
    let is_doubled =
        |it: &Use| matches!(it, Use::Threaded | Use::Word { before: true, after: true });
    let doubled = profile.uses.iter().positions(is_doubled).collect_vec();
    let second = |index: &usize| {
        let first = &shape.parameters[*index];
        first.renamed(format!("{}_end", first.name))
    };
    let parameters =
        shape.parameters.iter().cloned().chain(doubled.iter().map(second)).collect_vec();
    let hole = Hole { vocabulary, profile: &profile, parameters: &parameters, doubled: &doubled };
    let steps = shape.rules.iter().flat_map(|rule| {
        rule.body.instances.iter().positions(|it| it.shape == whole).map(|at| hole.step(rule, at))
    });
    let rules = [Some(hole.empty())].into_iter().chain(steps).collect::<Option<_>>()?;
    Some(Shape { name: format!("{}_segment", shape.name).into(), parameters, rules })
}

struct Hole<'a> {
    vocabulary: &'a Program,
    profile: &'a Profile,
    parameters: &'a [Slot],
    /// The parameter of the whole that each further one is the second of.
    doubled: &'a [usize],
}

impl Hole<'_> {
    fn empty(&self) -> Rule {
        let (uses, values) = (&self.profile.uses, variables(self.parameters, 0));
        let firsts = (0..uses.len()).chain(self.doubled.iter().copied());
        let pure = firsts.enumerate().filter_map(|(index, first)| match uses[first] {
            Use::Threaded if index != first => Some(values[first].equals(&values[index])),
            Use::Sum => Some(values[index].equals(&Term::int(0))),
            Use::Word { .. } => Some(
                values[index]
                    .equals(&Words::of(self.parameters[index].role, self.vocabulary)?.list.empty()),
            ),
            Use::Fixed | Use::Threaded => None,
        });
        Rule { locals: Vec::new(), body: Heap { pure: pure.collect(), ..Heap::default() } }
    }

    /// `rule`, with the hole somewhere in its instance at position `at`.
    fn step(&self, rule: &Rule, at: usize) -> Option<Rule> {
        let (arity, values) = (self.profile.uses.len(), variables(self.parameters, 0));
        let moved = [&values[..arity], &variables(&rule.locals, values.len())].concat();
        let mut step =
            Rule { locals: rule.locals.clone(), body: rule.body.map(|it| it.instantiate(&moved)) };
        for (&first, second) in self.doubled.iter().zip(&values[arity..]) {
            let inner = step.body.instances[at].arguments[first].clone();
            let argument = if self.profile.uses[first] == Use::Threaded || inner == values[first] {
                second.clone()
            } else {
                let slot = &self.parameters[first];
                let words = Words::of(slot.role, self.vocabulary)?;
                let (position, word) = definition(&step, &values[first], inner.as_var()?)?;
                let (before, after) = words.around(&word, inner.as_var()?)?;
                let rest = Term::var((values.len() + step.locals.len()) as u32, slot.role.sort());
                step.locals.push(slot.clone());
                step.body.pure[position] = values[first].equals(&words.join(&before, &inner));
                step.body.pure.push(second.equals(&words.join(&rest, &after)));
                rest
            };
            step.body.instances[at].arguments.push(argument);
        }
        step.body.instances[at].shape = self.vocabulary.definitions.shapes.next_idx();
        Some(step)
    }
}
