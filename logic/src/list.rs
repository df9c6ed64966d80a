//! Lists, and the standard definitions of `@`, `rev` and `length`.

use index_vec::IndexVec;

use crate::{
    Binder, Constructor, ConstructorId, Datatype, DatatypeId, Datatypes, Function, FunctionId, Op,
    Sort, Term, Var,
};

/// The name of the functions that [`List::for_all`] makes.
const FOR_ALL: &str = "List.for_all";

/// A datatype with the shape of a list: a constant, and a pair of an element and the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List {
    /// The constructor of the empty list.
    pub nil: ConstructorId,
    /// The other constructor.
    pub cons: ConstructorId,
    /// The sort of the elements.
    pub element: Sort,
}

/// One end of the order on integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    /// The lower.
    Least,
    /// The upper.
    Greatest,
}

impl Extreme {
    /// Both.
    pub const ALL: [Self; 2] = [Self::Least, Self::Greatest];

    /// Whether `a` is at least as near to this end as `b`.
    pub(crate) fn is_nearer(self, a: &Term, b: &Term) -> Term {
        if self == Self::Least { a.le(b) } else { b.le(a) }
    }

    /// The one that is nearer to this end.
    pub fn of(self, a: &Term, b: &Term) -> Term {
        self.is_nearer(a, b).ite(a, b)
    }
}

impl List {
    /// Adds the lists of `element` to `datatypes`.
    pub fn declare(element: Sort, datatypes: &mut Datatypes) -> Self {
        let datatype = datatypes.next_idx();
        let fields =
            vec![Binder::new("hd", element.clone()), Binder::new("tl", Sort::Data(datatype))];
        let constructors = vec![
            Constructor { name: "[]".into(), fields: Vec::new() },
            Constructor { name: "::".into(), fields },
        ];
        datatypes.push(Datatype { name: "list".into(), constructors });
        let [nil, cons] = [0, 1].map(|index| ConstructorId { datatype, index });
        Self { nil, cons, element }
    }

    /// The first of `datatypes` that is a list of `element`.
    pub fn find(element: &Sort, datatypes: &Datatypes) -> Option<Self> {
        datatypes
            .indices()
            .filter_map(|id| Self::of(id, datatypes))
            .find(|it| it.element == *element)
    }

    /// `datatype` as a list, if it has that shape.
    pub fn of(datatype: DatatypeId, datatypes: &Datatypes) -> Option<Self> {
        let [first, second] = [0, 1].map(|index| ConstructorId { datatype, index });
        let (nil, cons) = match &datatypes[datatype].constructors[..] {
            [constant, _] if constant.fields.is_empty() => (first, second),
            [_, constant] if constant.fields.is_empty() => (second, first),
            _ => return None,
        };
        let [head, tail] = &cons.lookup(datatypes).fields[..] else { return None };
        let sort = Sort::Data(datatype);
        (tail.sort == sort && head.sort != sort).then(|| Self {
            nil,
            cons,
            element: head.sort.clone(),
        })
    }

    /// The sort of the lists.
    pub fn sort(&self) -> Sort {
        Sort::Data(self.nil.datatype)
    }

    /// `[]`
    pub fn empty(&self) -> Term {
        Term::construct(self.nil, Vec::new())
    }

    /// `head :: tail`
    pub fn prepend(&self, head: Term, tail: Term) -> Term {
        Term::construct(self.cons, vec![head, tail])
    }

    /// `@`, which is added to `functions` unless it is there.
    pub fn append(&self, functions: &mut IndexVec<FunctionId, Function>) -> FunctionId {
        let other = Term::var(1, self.sort());
        self.define(
            "@",
            std::slice::from_ref(&other),
            other.clone(),
            functions,
            |id, head, tail| {
                self.prepend(head, Term::app(Op::Call(id), vec![tail, other.clone()], self.sort()))
            },
        )
    }

    /// `rev`, which is added to `functions` unless it is there.
    pub fn rev(&self, functions: &mut IndexVec<FunctionId, Function>) -> FunctionId {
        let append = self.append(functions);
        self.define("rev", &[], self.empty(), functions, |id, head, tail| {
            let rest = Term::app(Op::Call(id), vec![tail], self.sort());
            Term::app(Op::Call(append), vec![rest, self.prepend(head, self.empty())], self.sort())
        })
    }

    /// `length`, which is added to `functions` unless it is there.
    pub fn length(&self, functions: &mut IndexVec<FunctionId, Function>) -> FunctionId {
        self.define("length", &[], Term::int(0), functions, |id, _, tail| {
            Term::app(Op::Call(id), vec![tail], Sort::Int).plus(&Term::int(1))
        })
    }

    /// `least` or `greatest`, of integers, which is added to `functions` unless it is there.
    /// It is zero on the empty list.
    pub fn extreme(
        &self,
        end: Extreme,
        functions: &mut IndexVec<FunctionId, Function>,
    ) -> FunctionId {
        let name = if end == Extreme::Least { "least" } else { "greatest" };
        self.define(name, &[], Term::int(0), functions, |id, head, tail| {
            let rest = Term::app(Op::Call(id), vec![tail.clone()], Sort::Int);
            tail.is(self.nil).ite(&head, &end.of(&head, &rest))
        })
    }

    /// The function of a list and of `others` which says that all elements pass `test`, where the one
    /// further variable stands for the element. It is added to `functions` unless it is there.
    pub fn for_all(
        &self,
        test: &Term,
        others: &[Var],
        functions: &mut IndexVec<FunctionId, Function>,
    ) -> FunctionId {
        let own: Vec<_> =
            others.iter().zip(1..).map(|(var, id)| Term::var(id, var.sort.clone())).collect();
        self.define(FOR_ALL, &own, true.into(), functions, |id, head, tail| {
            let place = |var: &Var| others.iter().position(|other| other == var);
            let test =
                test.substitute(&|var| Some(place(var).map_or(&head, |at| &own[at]).clone()));
            Term::and([test, Term::app(Op::Call(id), [&[tail], &own[..]].concat(), Sort::Bool)])
        })
    }

    /// A function of a list and `others`, by cases on the list. An earlier one counts if it is the same.
    fn define(
        &self,
        name: &str,
        others: &[Term],
        if_empty: Term,
        functions: &mut IndexVec<FunctionId, Function>,
        otherwise: impl Fn(FunctionId, Term, Term) -> Term,
    ) -> FunctionId {
        let subject = Term::var(0, self.sort());
        let head = subject.field(self.cons, 0, self.element.clone());
        let tail = subject.field(self.cons, 1, self.sort());
        let body =
            |id| subject.is(self.nil).ite(&if_empty, &otherwise(id, head.clone(), tail.clone()));
        let parameters =
            [&subject].into_iter().chain(others).map(|it| Binder::new("x", it.sort().clone()));
        let parameters: Vec<_> = parameters.collect();
        let is_it = |id: &FunctionId| {
            functions[*id].parameters == parameters && functions[*id].body == body(*id)
        };
        functions.indices().find(is_it).unwrap_or_else(|| {
            let (result, body) = (if_empty.sort().clone(), body(functions.next_idx()));
            functions.push(Function {
                name: name.into(),
                parameters,
                result,
                body,
                property: true.into(),
            })
        })
    }
}

impl Function {
    /// If [`List::for_all`] made it: its test, with `element` and the arguments after the list.
    pub(crate) fn element_test(&self, element: u32, arguments: &[Term]) -> Option<Term> {
        fn fill(term: &Term, element: u32, arguments: &[Term]) -> Term {
            match term.as_app() {
                Some((Op::Field(..), [list])) if list.as_var().is_some_and(|var| var.id == 0) => {
                    Term::var(element, term.sort().clone())
                }
                Some(_) => term.map_operands(|part| fill(part, element, arguments)),
                None => term.instantiate(arguments),
            }
        }
        let step = self.body.disjuncts().last().filter(|_| &*self.name == FOR_ALL)?;
        let (_, test) = step.conjuncts().split_last()?;
        Some(Term::and(test.iter().map(|part| fill(part, element, arguments))))
    }
}
