//! What the parameters of a predicate do as it recurses.
//!
//! The recursion may keep a parameter, pass on a new value such as an address or a bound, add to
//! it, or build a list round it by `::` and `@`. A segment is derived from that.

use hornpipe_check::entailment::{Literal, solve_for};
use hornpipe_check::hoare::variables;
use hornpipe_logic::heap::{Definitions, Instance, Role, Rule, Shape, ShapeId};
use hornpipe_logic::pointer::Program;
use hornpipe_logic::{Comparison, FunctionId, Int, Linear, List, Op, Relation, Term, Var};
use itertools::Itertools;

/// How the argument of each recursive instance relates to a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Use {
    /// It is the parameter.
    Fixed,
    /// It is some other value, such as the next address or a new bound.
    Threaded,
    /// The parameter is it plus something.
    Sum,
    /// The parameter is a list with it inside, and with more `before` or `after` it.
    Word { before: bool, after: bool },
}

#[derive(Clone, Debug)]
pub(super) struct Profile {
    pub(super) uses: Vec<Use>,
    /// The parameter at which it starts.
    pub(super) head: Option<usize>,
    /// If it is a segment: its empty rule, and the threaded parameter that this equates with each
    /// fixed one that is an end.
    pub(super) segment: Option<(usize, Vec<(usize, usize)>)>,
    /// The numbers that are only bounds, and whether each is an upper one.
    pub(super) bounds: Vec<(usize, bool)>,
    /// Whether two rules differ only by contents.
    pub(super) has_twins: bool,
}

/// Lists of one sort, as products of `::` and `@`.
#[derive(Clone)]
pub(super) struct Words {
    pub(super) list: List,
    append: FunctionId,
}

impl Words {
    pub(super) fn of(role: Role, vocabulary: &Program) -> Option<Self> {
        let Role::Data(datatype) = role else { return None };
        let list = List::of(datatype, &vocabulary.datatypes)?;
        Some(Words { append: list.append(&mut vocabulary.functions.clone()), list })
    }

    pub(super) fn join(&self, first: &Term, second: &Term) -> Term {
        match first.as_app() {
            _ if *second == self.list.empty() => first.clone(),
            Some((Op::Construct(_), [])) => second.clone(),
            Some((Op::Construct(_), [head, tail])) => {
                self.list.prepend(head.clone(), self.join(tail, second))
            }
            _ => Term::app(
                Op::Call(self.append),
                vec![first.clone(), second.clone()],
                self.list.sort(),
            ),
        }
    }

    /// What stands before and after `hole` in `word`.
    pub(super) fn around(&self, word: &Term, hole: &Var) -> Option<(Term, Term)> {
        let inside =
            |part: &Term, other: &Term| self.around(part, hole).filter(|_| !other.mentions(hole));
        match word.as_app() {
            Some((Op::Construct(_), [head, tail])) => inside(tail, head)
                .map(|(before, after)| (self.list.prepend(head.clone(), before), after)),
            Some((Op::Call(id), [first, second])) if *id == self.append => {
                let left = inside(first, second)
                    .map(|(before, after)| (before, self.join(&after, second)));
                left.or_else(|| {
                    inside(second, first).map(|(before, after)| (self.join(first, &before), after))
                })
            }
            _ => (word.as_var() == Some(hole)).then(|| (self.list.empty(), self.list.empty())),
        }
    }
}

/// The position of the only fact of `rule` that mentions `parameter` or `local`, and what it
/// equates `parameter` with, provided that `local` is otherwise just one argument.
pub(super) fn definition(rule: &Rule, parameter: &Term, local: &Var) -> Option<(usize, Term)> {
    let var = parameter.as_var()?;
    let mentions = |term: &Term| term.mentions(var) || term.mentions(local);
    let position = rule.body.pure.iter().position(mentions)?;
    let fact = &rule.body.pure[position];
    let value = match Literal::of(fact).filter(|it| it.equal)?.sides {
        [a, value] | [value, a] if a == parameter => value.clone(),
        _ => solve_for(var, &Comparison::of(fact)?)?,
    };
    let is_alone = rule.body.terms().filter(|term| mentions(term)).count() == 2;
    (is_alone && !value.mentions(var)).then_some((position, value))
}

fn use_in(rule: &Rule, call: &Instance, index: usize, shape: &Shape, vocabulary: &Program) -> Use {
    let role = shape.parameters[index].role;
    let (parameter, argument) = (Term::var(index as u32, role.sort()), &call.arguments[index]);
    if *argument == parameter {
        return Use::Fixed;
    }
    let is_offset = |whole: &Term, part: &Term| {
        let rest = (Linear::of(whole) - Linear::of(part)).to_term();
        role == Role::Number && !rest.any(&mut |it| it == part)
    };
    let is_counted_down = is_offset(argument, &parameter)
        && rule.body.terms().filter(|it| it.any(&mut |it| *it == parameter)).count() == 1;
    let local = argument.as_var().filter(|it| it.id as usize >= shape.parameters.len());
    let defined = local.and_then(|local| {
        let (_, value) = definition(rule, &parameter, local)?;
        let Some(words) = Words::of(role, vocabulary) else {
            return is_offset(&value, argument).then_some(Use::Sum);
        };
        let (before, after) = words.around(&value, local)?;
        Some(Use::Word { before: before != words.list.empty(), after: after != words.list.empty() })
    });
    defined.unwrap_or(if is_counted_down { Use::Sum } else { Use::Threaded })
}

fn common(first: Use, second: Use) -> Use {
    match (first, second) {
        (Use::Word { before, after }, Use::Word { before: more, after: later }) => {
            Use::Word { before: before || more, after: after || later }
        }
        (Use::Fixed, other) | (other, Use::Fixed) => other,
        _ if first == second => first,
        _ => Use::Threaded,
    }
}

/// A parameter that is the address of a cell in some rule, or the head of another instance.
fn head(definitions: &Definitions, id: ShapeId, seen: &mut Vec<ShapeId>) -> Option<usize> {
    if seen.contains(&id) {
        return None;
    }
    seen.push(id);
    let shape = &definitions.shapes[id];
    let parameter = |rule: &Rule, term: &Term| {
        let equations = rule.body.pure.iter().filter_map(Literal::of).filter(|it| it.equal);
        let aliases = equations.filter(|it| it.sides.contains(&term)).flat_map(|it| it.sides);
        let mut vars = [term].into_iter().chain(aliases).filter_map(Term::as_var);
        vars.find(|it| (it.id as usize) < shape.parameters.len()).map(|it| it.id as usize)
    };
    let mut rules = shape.rules.iter();
    let of_cells = rules
        .clone()
        .flat_map(|rule| rule.body.cells.iter().filter_map(|it| parameter(rule, &it.address)));
    of_cells.min().or_else(|| {
        rules.find_map(|rule| {
            let mut instances = rule.body.instances.iter();
            instances
                .find_map(|it| parameter(rule, &it.arguments[head(definitions, it.shape, seen)?]))
        })
    })
}

/// The position of an empty rule, and the ends that it relates, if one leads to cells.
fn segment(shape: &Shape, uses: &[Use]) -> Option<(usize, Vec<(usize, usize)>)> {
    let empty = shape.rules.iter().position(|it| it.body.atoms() == 0 && it.locals.is_empty())?;
    let ends = shape.rules[empty].body.pure.iter().filter_map(|fact| {
        let (a, b) = fact.vars().iter().map(|var| var.id as usize).collect_tuple()?;
        [(a, b), (b, a)]
            .into_iter()
            .find(|(a, b)| (uses[*a], uses[*b]) == (Use::Threaded, Use::Fixed))
    });
    let ends = ends.sorted().collect_vec();
    ends.iter().any(|(source, _)| shape.parameters[*source].role.is_link()).then_some((empty, ends))
}

/// Whether a parameter is only ever an upper bound, or only a lower one.
fn bound(id: ShapeId, shape: &Shape, index: usize, parameter: &Term) -> Option<bool> {
    let var = parameter.as_var().filter(|_| shape.parameters[index].role == Role::Number)?;
    let mut signs = Vec::new();
    for Rule { body, .. } in &shape.rules {
        let facts = body.pure.iter().filter(|fact| fact.mentions(var)).collect_vec();
        let passed =
            body.instances.iter().filter(|it| it.shape == id && it.arguments[index] == *parameter);
        if body.terms().filter(|term| term.mentions(var)).count() != facts.len() + passed.count() {
            return None;
        }
        for fact in facts.into_iter().flat_map(Term::conjuncts).filter(|it| it.mentions(var)) {
            let comparison = Comparison::of(fact).filter(|it| it.relation() == Relation::Le)?;
            signs.push(*comparison.form().coefficient(parameter)? < Int::ZERO);
        }
    }
    signs.into_iter().all_equal_value().ok()
}

impl Profile {
    pub(super) fn of(id: ShapeId, vocabulary: &Program) -> Profile {
        let shape = &vocabulary.definitions.shapes[id];
        let calls = shape.rules.iter().flat_map(|rule| {
            rule.body.instances.iter().filter(|it| it.shape == id).map(move |call| (rule, call))
        });
        let use_of = |index| {
            calls
                .clone()
                .map(|(rule, call)| use_in(rule, call, index, shape, vocabulary))
                .fold(Use::Fixed, common)
        };
        let uses = (0..shape.parameters.len()).map(use_of).collect_vec();
        let is_walked = |index: &usize| {
            uses[*index] == Use::Threaded && shape.parameters[*index].role.is_link()
        };
        let parameters = variables(&shape.parameters, 0).into_iter().enumerate();
        let outline = |rule: &Rule| {
            let records = rule.body.cells.iter().map(|it| it.record).collect_vec();
            (records, rule.body.instances.iter().map(|it| it.shape).collect_vec())
        };
        Profile {
            head: head(&vocabulary.definitions, id, &mut Vec::new())
                .or((0..uses.len()).find(is_walked)),
            segment: segment(shape, &uses),
            bounds: parameters
                .filter_map(|(at, it)| Some((at, bound(id, shape, at, &it)?)))
                .collect(),
            has_twins: !shape.rules.iter().map(outline).all_unique(),
            uses,
        }
    }

    /// Whether it recurses at the far end, so that unfolding never comes to its head.
    pub(super) fn grows_backwards(&self) -> bool {
        self.uses.contains(&Use::Threaded)
            && self.head.is_some_and(|head| self.uses[head] == Use::Fixed)
    }

    /// The parameters at which a segment ends.
    pub(super) fn ends(&self) -> &[(usize, usize)] {
        self.segment.as_ref().map_or(&[], |(_, ends)| ends)
    }
}
