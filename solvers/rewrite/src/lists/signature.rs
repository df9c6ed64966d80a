//! The functions of a problem, and the standard ones that its proof may need besides.

use hornpipe_logic::{
    Binder, Comparison, Datatypes, Extreme, Function, FunctionId, Linear, List, Model, Op,
    Relation, Sort, Term, Value, Var, descent,
};
use index_vec::IndexVec;
use itertools::Itertools;

/// The most choices of arguments that are tried for one function.
const CALL_LIMIT: usize = 4000;

/// Datatypes, and functions on them.
pub struct Signature {
    /// The datatypes.
    pub datatypes: Datatypes,
    /// The functions that were given, and then those that were added.
    pub functions: IndexVec<FunctionId, Function>,
    /// The functions that terms are made up from: those in use, and `@`, `rev` and `length`.
    pub vocabulary: Vec<FunctionId>,
    lists: Vec<Lists>,
    /// The parameters that each function recurses on. A function that may not be total has nothing.
    descents: IndexVec<FunctionId, Option<Vec<usize>>>,
    /// For each function, formulas over its parameters which say that a test of its definition
    /// comes out alike on all the elements of a list.
    uniformities: IndexVec<FunctionId, Vec<Term>>,
}

/// A type of lists, with its standard functions.
#[derive(Clone)]
pub struct Lists {
    /// The type.
    pub list: List,
    /// `@`
    pub append: FunctionId,
    /// `rev`
    pub rev: FunctionId,
    /// `length`
    pub length: FunctionId,
    /// `least` and `greatest`, if the elements are integers.
    pub extremes: Vec<(Extreme, FunctionId)>,
}

impl Lists {
    /// The concatenation of `parts`, which are lists or elements.
    pub fn concatenate(&self, parts: &[Term]) -> Term {
        let empty = self.list.empty();
        parts.iter().rfold(empty.clone(), |rest, part| match part {
            _ if *part.sort() == self.list.element => self.list.prepend(part.clone(), rest),
            _ if rest == empty => part.clone(),
            _ => Term::app(Op::Call(self.append), vec![part.clone(), rest], self.list.sort()),
        })
    }

    /// `subject = []`
    pub fn is_empty(&self, subject: &Term) -> Term {
        subject.is(self.list.nil)
    }

    /// The element of `subject` that is nearest to `end`, if they are integers.
    pub fn extreme(&self, end: Extreme, subject: &Term) -> Option<Term> {
        let (_, id) = self.extremes.iter().find(|(other, _)| *other == end)?;
        Some(Term::app(Op::Call(*id), vec![subject.clone()], Sort::Int))
    }
}

impl Signature {
    /// The signature of a problem that is made of `terms`.
    pub fn new<'a>(
        datatypes: &Datatypes,
        functions: &IndexVec<FunctionId, Function>,
        terms: impl Iterator<Item = &'a Term>,
    ) -> Self {
        let mut used = terms.flat_map(Term::calls).map(|call| call.0).unique().collect_vec();
        let mut next = 0;
        while let Some(&id) = used.get(next) {
            let callees = functions[id].body.calls().into_iter().map(|call| call.0).unique();
            used.extend(callees.filter(|callee| !used.contains(callee)).collect_vec());
            next += 1;
        }
        let mut functions = functions.clone();
        let lists =
            datatypes.indices().filter_map(|id| List::of(id, datatypes)).map(|list| Lists {
                append: list.append(&mut functions),
                rev: list.rev(&mut functions),
                length: list.length(&mut functions),
                extremes: (Extreme::ALL.into_iter().filter(|_| list.element == Sort::Int))
                    .map(|end| (end, list.extreme(end, &mut functions)))
                    .collect(),
                list,
            });
        let lists = lists.collect_vec();
        let groups = Model { functions: functions.clone(), ..Model::default() }.groups();
        let descents = groups
            .into_iter()
            .flat_map(|group| vec![descent(&functions.raw, group.clone(), datatypes); group.len()]);
        let descents: IndexVec<FunctionId, _> = descents.collect();
        let standard = lists.iter().flat_map(|it| [it.append, it.rev, it.length]);
        let vocabulary = standard.chain(used.iter().copied()).unique();
        let mut this = Self {
            datatypes: datatypes.clone(),
            vocabulary: vocabulary.filter(|id| descents[*id].is_some()).collect(),
            uniformities: vec![Vec::new(); functions.len()].into(),
            functions,
            lists,
            descents,
        };
        for id in used {
            this.uniformities[id] = this.find_uniformities(id);
        }
        this
    }

    /// The type of lists that `sort` is.
    pub fn lists(&self, sort: &Sort) -> Option<&Lists> {
        self.lists.iter().find(|it| it.list.sort() == *sort)
    }

    /// All the types of lists.
    pub fn all_lists(&self) -> &[Lists] {
        &self.lists
    }

    /// Whether a function is the `@` of some lists.
    pub fn is_append(&self, id: FunctionId) -> bool {
        self.lists.iter().any(|it| it.append == id)
    }

    /// The positions of the parameters that a function recurses on, if it is total.
    pub fn descent(&self, id: FunctionId) -> Option<&[usize]> {
        self.descents[id].as_deref()
    }

    /// A call.
    pub fn call(&self, id: FunctionId, arguments: Vec<Term>) -> Term {
        self.functions[id].call(id, arguments)
    }

    /// The calls of a function on terms from `pool` that have no two arguments alike.
    pub fn calls(&self, id: FunctionId, pool: &[Term]) -> Vec<Term> {
        let fitting =
            |it: &Binder| pool.iter().filter(|term| *term.sort() == it.sort).collect_vec();
        let choices = self.functions[id].parameters.iter().map(fitting).multi_cartesian_product();
        let choices = choices.take(CALL_LIMIT).filter(|arguments| arguments.iter().all_unique());
        choices.map(|arguments| self.call(id, arguments.into_iter().cloned().collect())).collect()
    }

    /// The value of `term` when variable number `i` is `values[i]`.
    pub fn evaluate(&self, term: &Term, values: &[Value]) -> Option<Value> {
        self.evaluate_with(term, &|var| values.get(var.id as usize).cloned())
    }

    /// The value of `term`, if what is known of its variables decides it.
    pub fn evaluate_with(
        &self,
        term: &Term,
        value_of: &impl Fn(&Var) -> Option<Value>,
    ) -> Option<Value> {
        term.evaluate_calling(value_of, &|id, arguments| {
            self.descent(id)?;
            self.evaluate(&self.functions[id].body, arguments)
        })
    }

    /// Whether `formula` is true when variable number `i` is `values[i]`.
    pub fn holds(&self, formula: &Term, values: &[Value]) -> bool {
        self.evaluate(formula, values) == Some(Value::Bool(true))
    }

    /// A formula which says that `test` holds when `element` is any element of the list `subject`.
    ///
    /// A bound on the elements is one on an extreme. Any other test gets a function of its own.
    pub fn every(&mut self, subject: &Term, element: &Term, test: &Term) -> Option<Term> {
        let lists = self.lists(subject.sort())?.clone();
        if let Some(bound) = Comparison::of(test).filter(|it| it.relation() == Relation::Le)
            && let Some(factor) = bound.form().coefficient(element)
            && !bound.form().without(element).to_term().any(&mut |part| part == element)
        {
            let end = if factor.signum().is_one() { Extreme::Greatest } else { Extreme::Least };
            let worst = Linear::of(&lists.extreme(end, subject)?) * factor;
            let bound = Comparison::new(bound.form().without(element) + worst, Relation::Le);
            return Some(Term::or([lists.is_empty(subject), bound.to_term()]));
        }
        let first = test.fresh_id();
        let test = test.replace(element, &Term::var(first, element.sort().clone()));
        let others = test.vars().into_iter().filter(|var| var.id < first).collect_vec();
        let id = lists.list.for_all(&test, &others, &mut self.functions);
        self.descents.resize(self.functions.len(), Some(vec![0]));
        self.uniformities.resize(self.functions.len(), Vec::new());
        let others = others.into_iter().map(Term::from);
        Some(self.call(id, [subject.clone()].into_iter().chain(others).collect()))
    }

    pub(super) fn uniformities(&self, id: FunctionId) -> &[Term] {
        &self.uniformities[id]
    }

    fn find_uniformities(&mut self, id: FunctionId) -> Vec<Term> {
        let function = self.functions[id].clone();
        let mut found = Vec::new();
        for subject in Binder::vars(&function.parameters, 0) {
            let Some(Lists { list, .. }) = self.lists(subject.sort()) else { continue };
            let head = subject.field(list.cons, 0, list.element.clone());
            for test in atoms(&function.body) {
                let rest = test.replace(&head, &Term::var(test.fresh_id(), head.sort().clone()));
                if rest != test && rest.vars().iter().all(|var| !matches!(var.sort, Sort::Data(_)))
                {
                    found.extend(
                        [test.not(), test].iter().filter_map(|it| self.every(&subject, &head, it)),
                    );
                }
            }
        }
        found
    }
}

/// The formulas in `term` that are not made by connectives from others.
pub fn atoms(term: &Term) -> Vec<Term> {
    let operands = term.as_app().map_or(&[][..], |app| app.1);
    let is_connective = operands.first().is_some_and(|first| *first.sort() == Sort::Bool);
    if *term.sort() == Sort::Bool && !is_connective && term.as_bool().is_none() {
        return vec![term.clone()];
    }
    operands.iter().flat_map(atoms).unique().collect()
}
