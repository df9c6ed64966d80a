//! Describes data by integers and Booleans, of which the Horn engine and rankings can speak.
//!
//! A value of a type that does not recurse is described in full, by its constructor and fields. Of
//! any other we keep the size, the constructor, and the results of the program's functions on it.

use std::collections::{BTreeMap, BTreeSet};

use hornpipe_logic::pointer::Program;
use hornpipe_logic::{
    Atom, Binder, ConstructorId, DatatypeId, Datatypes, FunctionId, Int, Kind, List, Op, Sort, Term,
};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// What a variable of an [`Outline`](super::Outline) stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Observer {
    /// This term.
    Value(Term),
    /// The position of the constructor of this term.
    Tag(Term),
    /// The length of this list, or the number of blocks in other recursive data.
    Size(Term),
}

/// A function on lists whose effect on lengths is known.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standard {
    Length,
    /// `@` or `rev`, whose result is as long as its arguments together.
    Rearranges,
}

pub(super) struct Measures<'a> {
    program: &'a Program,
    recursive: BTreeSet<DatatypeId>,
    standard: BTreeMap<FunctionId, Standard>,
    /// The functions from one recursive value to an integer or a Boolean.
    measures: Vec<FunctionId>,
    never_negative: BTreeSet<FunctionId>,
}

fn is_recursive(id: DatatypeId, datatypes: &Datatypes) -> bool {
    let (mut pending, mut seen) = (vec![id], BTreeSet::new());
    while let Some(outer) = pending.pop() {
        let fields = datatypes[outer].constructors.iter().flat_map(|it| &it.fields);
        pending.extend(fields.filter_map(|it| it.sort.datatype()).filter(|it| seen.insert(*it)));
    }
    seen.contains(&id)
}

/// Whether the form of `term` shows that it is not negative, if calls of `functions` are not.
fn is_never_negative(term: &Term, functions: &BTreeSet<FunctionId>) -> bool {
    let all = |parts: &[Term]| parts.iter().all(|part| is_never_negative(part, functions));
    match term.as_app() {
        Some((Op::Add | Op::Mul, parts)) | Some((Op::Ite, [_, parts @ ..])) => all(parts),
        Some((Op::Call(id), _)) => functions.contains(id),
        _ => term.as_int().is_some_and(|value| *value >= Int::ZERO),
    }
}

impl<'a> Measures<'a> {
    pub(super) fn of(program: &'a Program) -> Self {
        let Program { datatypes, functions, .. } = program;
        let recursive: BTreeSet<_> =
            datatypes.indices().filter(|id| is_recursive(*id, datatypes)).collect();
        let (mut standard, mut extended) = (BTreeMap::new(), functions.clone());
        for list in datatypes.indices().filter_map(|id| List::of(id, datatypes)) {
            standard.insert(list.length(&mut extended), Standard::Length);
            standard.insert(list.append(&mut extended), Standard::Rearranges);
            standard.insert(list.rev(&mut extended), Standard::Rearranges);
        }
        let is_measure = |id: &FunctionId| match &functions[*id].parameters[..] {
            [Binder { sort: Sort::Data(data), .. }] if !standard.contains_key(id) => {
                recursive.contains(data) && functions[*id].result.datatype().is_none()
            }
            _ => false,
        };
        let measures = functions.indices().filter(is_measure).collect();
        // The functions are total, so this is an induction over their calls.
        let mut never_negative: BTreeSet<_> = functions.indices().collect();
        while let Some(&id) = (never_negative.iter())
            .find(|id| !is_never_negative(&functions[**id].body, &never_negative))
        {
            never_negative.remove(&id);
        }
        Self { program, recursive, standard, measures, never_negative }
    }

    /// A translation of terms over `variables`. The first new variables describe these, in order.
    pub(super) fn over(&self, variables: &[Binder]) -> Translation<'_> {
        let (observers, binders, facts, opened) = Default::default();
        let mut translation =
            Translation { measures: self, observers, binders, facts, opened, is_opening: false };
        for (variable, binder) in Binder::vars(variables, 0).iter().zip(variables) {
            for observer in self.observers(variable) {
                translation.name(observer, &binder.name);
            }
        }
        translation
    }

    fn list(&self, value: &Term) -> Option<List> {
        List::of(value.sort().datatype()?, &self.program.datatypes)
    }

    fn recurses(&self, value: &Term) -> bool {
        value.sort().datatype().is_some_and(|id| self.recursive.contains(&id))
    }

    /// Each constructor that `value` may have, with the fields that it then has.
    fn cases(&self, value: &Term) -> Vec<(ConstructorId, Vec<Term>)> {
        let datatypes = &self.program.datatypes;
        let all =
            value.sort().datatype().into_iter().flat_map(|id| ConstructorId::all(id, datatypes));
        all.map(|constructor| (constructor, constructor.fields_of(value, datatypes))).collect()
    }

    fn observers(&self, value: &Term) -> Vec<Observer> {
        if value.sort().datatype().is_none() {
            return vec![Observer::Value(value.clone())];
        }
        let mut all =
            Vec::from_iter(self.list(value).is_none().then(|| Observer::Tag(value.clone())));
        if self.recurses(value) {
            all.push(Observer::Size(value.clone()));
            for (id, function) in self.measures.iter().map(|id| (id, &self.program.functions[*id]))
            {
                if function.parameters[0].sort == *value.sort() {
                    let call =
                        Term::app(Op::Call(*id), vec![value.clone()], function.result.clone());
                    all.push(Observer::Value(call));
                }
            }
        } else {
            let fields = self.cases(value).into_iter().flat_map(|(_, fields)| fields);
            all.extend(fields.flat_map(|field| self.observers(&field)));
        }
        all
    }
}

/// Translates the terms of one path. What it cannot express becomes a variable.
pub(super) struct Translation<'a> {
    measures: &'a Measures<'a>,
    observers: IndexSet<Observer, FxBuildHasher>,
    binders: Vec<Binder>,
    facts: Vec<Term>,
    /// The recursive values that have been related to their fields.
    opened: FxHashSet<Term>,
    is_opening: bool,
}

impl Translation<'_> {
    pub(super) fn variables(&self) -> &[Binder] {
        &self.binders
    }

    /// What each variable stands for.
    pub(super) fn observers(&self) -> impl Iterator<Item = &Observer> {
        self.observers.iter()
    }

    /// What holds of the variables, whatever the values that they describe.
    pub(super) fn facts(&self) -> Term {
        Term::and(self.facts.iter().cloned())
    }

    pub(super) fn atom(&mut self, atom: &Atom) -> Atom {
        let measures = self.measures;
        let observers = atom.arguments.iter().flat_map(|value| measures.observers(value));
        Atom {
            predicate: atom.predicate,
            arguments: observers.map(|it| self.observe(&it)).collect(),
        }
    }

    /// The translation of an integer or a Boolean.
    pub(super) fn scalar(&mut self, term: &Term) -> Term {
        let term = lift_conditions(term);
        let measures = self.measures;
        match term.as_app() {
            _ if matches!(term.kind(), Kind::Bool(_) | Kind::Int(_)) => return term,
            Some((Op::Is(constructor), [value])) => return self.test(value, *constructor),
            Some((Op::Eq, [a, b])) if a.sort().datatype().is_some() => return self.equal(a, b),
            Some((Op::Field(..), [value])) => self.open(value),
            Some((Op::Call(id), [value]))
                if measures.standard.get(id) == Some(&Standard::Length) =>
            {
                return self.size(value);
            }
            Some((Op::Call(id), [value]))
                if measures.measures.contains(id)
                    && matches!(value.as_app(), Some((Op::Construct(_), _))) =>
            {
                let body = &measures.program.functions[*id].body;
                return self.scalar(&body.instantiate(std::slice::from_ref(value)));
            }
            None | Some((Op::Call(_) | Op::Select | Op::Theory(_), _)) => {}
            Some(_) => return term.map_operands(|operand| self.scalar(operand)),
        }
        self.name(Observer::Value(term), "part")
    }

    fn observe(&mut self, observer: &Observer) -> Term {
        match observer {
            Observer::Value(term) => self.scalar(term),
            Observer::Tag(value) => self.tag(value),
            Observer::Size(value) => self.size(value),
        }
    }

    fn name(&mut self, observer: Observer, name: &str) -> Term {
        let sort = if let Observer::Value(term) = &observer { term.sort() } else { &Sort::Int };
        let (id, is_new) = self.observers.insert_full(observer.clone());
        let variable = Term::var(id as u32, sort.clone());
        if is_new {
            self.binders.push(Binder::new(name, sort.clone()));
            let is_natural = match &observer {
                Observer::Value(term) => is_never_negative(term, &self.measures.never_negative),
                Observer::Size(_) => true,
                Observer::Tag(value) => {
                    self.facts.push(variable.lt(&Term::int(self.measures.cases(value).len())));
                    true
                }
            };
            self.facts.extend(is_natural.then(|| Term::int(0).le(&variable)));
        }
        variable
    }

    fn tag(&mut self, value: &Term) -> Term {
        let value = lift_conditions(value);
        match value.as_app() {
            Some((Op::Construct(constructor), _)) => Term::int(constructor.index),
            Some((Op::Ite, [test, a, b])) => self.scalar(test).ite(&self.tag(a), &self.tag(b)),
            _ => self.name(Observer::Tag(value), "tag"),
        }
    }

    fn size(&mut self, value: &Term) -> Term {
        let (value, measures) = (lift_conditions(value), self.measures);
        match value.as_app() {
            Some((Op::Construct(_), fields)) => {
                let counted = fields.iter().skip(measures.list(&value).is_some().into());
                let sizes = counted.filter(|it| measures.recurses(it)).map(|it| self.size(it));
                return Term::sum(sizes).plus(&Term::int(!fields.is_empty()));
            }
            Some((Op::Call(id), lists)) if measures.standard.contains_key(id) => {
                return Term::sum(lists.iter().map(|list| self.size(list)));
            }
            Some((Op::Ite, [test, a, b])) => {
                return self.scalar(test).ite(&self.size(a), &self.size(b));
            }
            Some((Op::Field(..), [whole])) => self.open(whole),
            _ => {}
        }
        self.name(Observer::Size(value), "size")
    }

    fn test(&mut self, value: &Term, constructor: ConstructorId) -> Term {
        self.open(value);
        match self.measures.list(value) {
            Some(list) if list.nil == constructor => self.size(value).le(&Term::int(0)),
            Some(_) => Term::int(1).le(&self.size(value)),
            None => self.tag(value).equals(&Term::int(constructor.index)),
        }
    }

    fn equal(&mut self, a: &Term, b: &Term) -> Term {
        let measures = self.measures;
        for (side, other) in [(a, b), (b, a)] {
            if let Some((Op::Construct(constant), [])) = side.as_app() {
                return self.scalar(&other.is(*constant));
            }
        }
        if measures.recurses(a) {
            let holds = self.name(Observer::Value(a.equals(b)), "equal");
            return Term::and([holds, self.agree(a, b)]);
        }
        let cases = measures.cases(a).into_iter().zip(measures.cases(b));
        let same = cases.map(|((constructor, left), (_, right))| {
            let fields = left.iter().zip(&right).map(|(a, b)| a.equals(b));
            Term::and([a.is(constructor), b.is(constructor)].into_iter().chain(fields))
        });
        self.scalar(&Term::or(same))
    }

    /// That two recursive values have the same description.
    fn agree(&mut self, a: &Term, b: &Term) -> Term {
        let pairs = self.measures.observers(a).into_iter().zip_eq(self.measures.observers(b));
        Term::and(pairs.map(|(a, b)| self.observe(&a).equals(&self.observe(&b))))
    }

    /// Relates a recursive value to its fields, but not those to theirs.
    fn open(&mut self, value: &Term) {
        if self.is_opening || !self.measures.recurses(value) || !self.opened.insert(value.clone()) {
            return;
        }
        self.is_opening = true;
        for (constructor, fields) in self.measures.cases(value) {
            let rebuilt = Term::construct(constructor, fields);
            let fact = self.test(value, constructor).implies(&self.agree(value, &rebuilt));
            self.facts.push(fact);
        }
        self.is_opening = false;
    }
}

/// Moves a conditional out of the value that `term` inspects.
fn lift_conditions(term: &Term) -> Term {
    let Some((op @ (Op::Is(_) | Op::Field(..) | Op::Call(_)), [value])) = term.as_app() else {
        return term.clone();
    };
    let apply = |value: &Term| Term::app(op.clone(), vec![value.clone()], term.sort().clone());
    let value = lift_conditions(value);
    match value.as_app() {
        Some((Op::Ite, [test, a, b])) => test.ite(&apply(a), &apply(b)),
        _ => apply(&value),
    }
}
