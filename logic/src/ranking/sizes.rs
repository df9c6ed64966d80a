//! Replaces data by its size, which is the number of its constructors that have fields.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Graph, Transition};
use crate::{
    Binder, Clause, ConstructorId, Datatypes, Head, Kind, Op, Predicate, Sort, System, Term,
};

impl Graph {
    /// A graph over integers and Booleans alone, without queries, that has a path for each path of
    /// this one. What it cannot express, such as the result of a function, takes any value.
    pub fn by_size(&self) -> Self {
        let System { datatypes, predicates, clauses } = &self.system;
        let predicate = |old: &Predicate| Predicate {
            name: old.name.clone(),
            parameters: old.parameters.iter().map(binder).collect(),
        };
        let rule = |clause: &Clause| {
            let mut sizes = Sizes::new(datatypes, &clause.variables);
            let Clause { body, constraint, head, .. } = clause.map(|term| sizes.term(term));
            let (variables, constraint) = sizes.finish(constraint);
            Clause { variables, body, constraint, head }
        };
        let transition = |old: &Transition| {
            let mut sizes = Sizes::new(datatypes, &old.variables);
            let source = old.source.iter().map(|term| sizes.term(term)).collect();
            let target = old.target.iter().map(|term| sizes.term(term)).collect();
            let body = old.body.iter().map(|atom| atom.map(|term| sizes.term(term))).collect();
            let constraint = sizes.term(&old.constraint);
            let (variables, constraint) = sizes.finish(constraint);
            Transition { source, target, variables, body, constraint, ..*old }
        };
        let rules = clauses.iter().filter(|clause| matches!(clause.head, Head::Atom(_)));
        Self {
            system: System {
                datatypes: Datatypes::new(),
                predicates: predicates.iter().map(predicate).collect(),
                clauses: rules.map(rule).collect(),
            },
            locations: self.locations.iter().map(predicate).collect(),
            transitions: self.transitions.iter().map(transition).collect(),
        }
    }
}

fn scalar(sort: &Sort) -> Sort {
    if *sort == Sort::Bool { Sort::Bool } else { Sort::Int }
}

fn binder(old: &Binder) -> Binder {
    Binder::new(old.name.clone(), scalar(&old.sort))
}

fn is_scalar(term: &Term) -> bool {
    matches!(term.sort(), Sort::Bool | Sort::Int)
}

/// Translates the terms of one clause.
struct Sizes<'a> {
    datatypes: &'a Datatypes,
    variables: Vec<Binder>,
    /// The variables that stand for terms with no translation.
    names: FxHashMap<Term, Term>,
    /// What holds of those variables, whatever the values of the old ones.
    facts: Vec<Term>,
}

impl<'a> Sizes<'a> {
    fn new(datatypes: &'a Datatypes, variables: &[Binder]) -> Self {
        let variables = variables.iter().map(binder).collect();
        Self { datatypes, variables, names: FxHashMap::default(), facts: Vec::new() }
    }

    fn finish(self, constraint: Term) -> (Vec<Binder>, Term) {
        (self.variables, Term::and([constraint].into_iter().chain(self.facts.into_iter().unique())))
    }

    fn term(&mut self, term: &Term) -> Term {
        let sort = scalar(term.sort());
        let translated = match term.kind() {
            Kind::Bool(_) | Kind::Int(_) => return term.clone(),
            Kind::Var(var) => Term::var(var.id, sort),
            Kind::App(Op::Construct(_), fields) => return self.block(fields),
            Kind::App(Op::Is(constructor), value) => self.test(&value[0], *constructor),
            Kind::App(Op::Eq, sides) if !is_scalar(&sides[0]) => self.equation(term, sides),
            Kind::App(Op::Field(constructor, _), value) => {
                self.test(&value[0], *constructor);
                self.name(term)
            }
            Kind::App(Op::Call(_) | Op::Select | Op::Store | Op::ConstArray | Op::Theory(_), _)
            | Kind::Quantified(..) => self.name(term),
            Kind::App(op, operands) => {
                Term::app(op.clone(), operands.iter().map(|part| self.term(part)).collect(), sort)
            }
        };
        self.bounded(term, translated)
    }

    fn bounded(&mut self, term: &Term, translated: Term) -> Term {
        if matches!(term.sort(), Sort::Data(_)) {
            self.facts.push(Term::int(0).le(&translated));
        }
        translated
    }

    fn name(&mut self, term: &Term) -> Term {
        let name = self.names.entry(term.clone()).or_insert_with(|| {
            self.variables.push(Binder::new("part", scalar(term.sort())));
            Term::var(self.variables.len() as u32 - 1, scalar(term.sort()))
        });
        name.clone()
    }

    fn block(&mut self, fields: &[Term]) -> Term {
        let data = fields.iter().filter(|field| matches!(field.sort(), Sort::Data(_)));
        Term::sum(data.map(|field| self.term(field))).plus(&Term::int(!fields.is_empty()))
    }

    /// Whether `value` has this constructor. Its size is related to its fields when first asked.
    fn test(&mut self, value: &Term, constructor: ConstructorId) -> Term {
        let is = |constructor| {
            Term::new(Kind::App(Op::Is(constructor), vec![value.clone()]), Sort::Bool)
        };
        if !self.names.contains_key(&is(constructor)) {
            let all = ConstructorId::all(constructor.datatype, self.datatypes).collect_vec();
            let tests = all.iter().map(|each| self.name(&is(*each))).collect_vec();
            let size = self.term(value);
            for (each, test) in all.into_iter().zip(&tests) {
                let block = self.block(&each.fields_of(value, self.datatypes));
                self.facts.push(test.implies(&size.equals(&block)));
            }
            self.facts.push(Term::or(tests));
        }
        self.name(&is(constructor))
    }

    fn equation(&mut self, equation: &Term, sides: &[Term]) -> Term {
        for (side, other) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
            if let Some((Op::Construct(constructor), [])) = side.as_app() {
                return self.test(other, *constructor);
            }
        }
        let name = self.name(equation);
        if matches!(sides[0].sort(), Sort::Data(_)) {
            let sizes_agree = self.term(&sides[0]).equals(&self.term(&sides[1]));
            self.facts.push(name.implies(&sizes_agree));
        }
        name
    }
}
