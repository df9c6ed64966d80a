//! What must be valid for a model to prove a system. The checker and certificates share this.

use std::borrow::Cow;
use std::ops::Range;

use index_vec::IndexVec;
use itertools::{Itertools, iproduct};

use crate::{
    Atom, Binder, CheckId, Clause, ClauseId, ConstructorId, Datatypes, Function, FunctionId, Head,
    Joint, Kind, Law, Model, Op, Reasons, Sort, System, Term,
};

/// A clause that must be valid when its predicates mean the formulas of the model.
pub struct Condition<'a> {
    /// What it establishes.
    pub subject: Subject,
    /// The clause.
    pub clause: Cow<'a, Clause>,
    /// It may use the properties of this many functions, which earlier conditions establish.
    pub proved_properties: usize,
}

/// What a [`Condition`] establishes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// One case of the property of a function.
    Property(FunctionId),
    /// One case of the joint fact at this position.
    Joint(usize),
    /// The lemma at this position.
    Lemma(usize),
    /// A clause of the system.
    Clause(ClauseId),
}

/// A function's parameters when the first is built by one constructor.
pub struct Case {
    /// The parameters, then the fields of the constructor.
    pub variables: Vec<Binder>,
    /// The arguments of the function.
    pub arguments: Vec<Term>,
    /// The fields, on which it may recurse.
    pub fields: Vec<Term>,
}

impl Function {
    /// Whether it calls the functions from `first` on only on fields of its first parameter.
    pub fn is_structural(&self, first: FunctionId, datatypes: &Datatypes) -> bool {
        self.cases(datatypes).iter().all(|case| {
            self.body.instantiate(&case.arguments).calls().iter().all(|(callee, arguments)| {
                *callee < first
                    || arguments.first().is_some_and(|value| case.fields.contains(value))
            })
        })
    }

    /// A case for each constructor of its first parameter, or a single one if that has none.
    pub fn cases(&self, datatypes: &Datatypes) -> Vec<Case> {
        let arguments = Binder::vars(&self.parameters, 0);
        let Some(Sort::Data(datatype)) = self.parameters.first().map(|first| &first.sort) else {
            return vec![Case {
                variables: self.parameters.clone(),
                arguments,
                fields: Vec::new(),
            }];
        };
        let case = |constructor: ConstructorId| {
            let binders = &constructor.lookup(datatypes).fields;
            let fields = Binder::vars(binders, arguments.len() as u32);
            let mut arguments = arguments.clone();
            arguments[0] = Term::construct(constructor, fields.clone());
            Case { variables: [&self.parameters[..], binders].concat(), arguments, fields }
        };
        ConstructorId::all(*datatype, datatypes).map(case).collect()
    }
}

impl Joint {
    /// The variables of its formula.
    pub fn parameters(&self, system: &System) -> Vec<Binder> {
        self.predicates.iter().flat_map(|id| system.predicates[*id].parameters.clone()).collect()
    }

    fn at(&self, first: &Atom, second: &Atom) -> Option<Term> {
        let arguments = || [&first.arguments[..], &second.arguments].concat();
        (self.predicates == [first.predicate, second.predicate])
            .then(|| self.formula.instantiate(&arguments()))
    }
}

impl Term {
    /// The term with each call on a constructor replaced by the function's definition.
    pub fn unfold(&self, functions: &IndexVec<FunctionId, Function>) -> Term {
        if let Kind::Quantified(quantifier, bound, body) = self.kind() {
            return Term::quantified(*quantifier, bound.clone(), body.unfold(functions));
        }
        let term = self.map_operands(|operand| operand.unfold(functions));
        match term.as_app() {
            Some((Op::Call(id), arguments @ [first, ..]))
                if matches!(first.as_app(), Some((Op::Construct(_), _))) =>
            {
                functions[*id].body.instantiate(arguments).unfold(functions)
            }
            _ => term,
        }
    }

    /// The calls in it, each with its arguments.
    pub fn calls(&self) -> Vec<(FunctionId, Vec<Term>)> {
        let mut calls = Vec::new();
        self.visit(&mut |term| {
            if let Some((Op::Call(function), arguments)) = term.as_app() {
                calls.push((*function, arguments.to_vec()));
            }
        });
        calls
    }
}

impl Model {
    /// The formula that `atom` stands for.
    pub fn meaning(&self, atom: &Atom) -> Term {
        self.formulas[atom.predicate].instantiate(&atom.arguments)
    }

    /// The functions, in runs that call only themselves and earlier runs.
    pub fn groups(&self) -> Vec<Range<usize>> {
        let last_callee = |f: &Function| f.body.calls().iter().map(|call| call.0.index()).max();
        groups(self.functions.iter().map(|function| last_callee(function).unwrap_or(0)))
    }

    /// The conditions under which this model, if well formed, shows `system` to be satisfiable.
    pub fn conditions<'a>(&'a self, system: &'a System) -> impl Iterator<Item = Condition<'a>> {
        let proved_properties = self.functions.len();
        let properties =
            self.groups().into_iter().flat_map(|g| self.induction(g, &system.datatypes));
        let joint = self.joint.iter().enumerate().flat_map(move |(position, joint)| {
            let [first, second] = joint.predicates.map(|predicate| {
                let concludes =
                    |c: &&Clause| c.head.atom().is_some_and(|a| a.predicate == predicate);
                system.clauses.iter().filter(concludes).collect_vec()
            });
            iproduct!(first, second).map(move |(first, second)| Condition {
                subject: Subject::Joint(position),
                clause: Cow::Owned(self.joint_step(joint, first, second)),
                proved_properties,
            })
        });
        let clauses = system.clauses.iter_enumerated().map(move |(id, clause)| {
            let mut clause = Cow::Borrowed(clause);
            if !self.joint.is_empty() {
                let known = self.joint_facts(iproduct!(&clause.body, &clause.body));
                clause.to_mut().constraint = Term::and([clause.constraint.clone(), known]);
            }
            if let Some(Reasons { lemmas, clauses }) = &self.reasons {
                let used = clauses[id].iter().map(|it| it.formula(&self.functions.raw, lemmas));
                clause.to_mut().constraint = Term::and(used.chain([clause.constraint.clone()]));
            }
            Condition { subject: Subject::Clause(id), clause, proved_properties }
        });
        properties.chain(self.lemma_steps()).chain(joint).chain(clauses)
    }

    /// Each lemma follows from its instances, of which those of itself hold only of earlier values.
    fn lemma_steps(&self) -> impl Iterator<Item = Condition<'_>> {
        let lemmas = self.reasons.as_ref().map_or(&[][..], |reasons| &reasons.lemmas);
        lemmas.iter().enumerate().map(move |(position, lemma)| {
            let used = lemma.instances.iter().map(|instance| match instance.law {
                Law::Lemma(own) if own == position => lemma.hypothesis(&instance.arguments),
                _ => instance.formula(&self.functions.raw, lemmas),
            });
            let step =
                denial(lemma.variables.clone(), Vec::new(), used.chain([lemma.formula.not()]));
            let (subject, proved_properties) = (Subject::Lemma(position), self.functions.len());
            Condition { subject, clause: Cow::Owned(step), proved_properties }
        })
    }

    /// The steps of a structural induction, which assumes the properties of the recursive calls.
    fn induction<'a>(&self, group: Range<usize>, datatypes: &Datatypes) -> Vec<Condition<'a>> {
        let mut conditions = Vec::new();
        for id in group.clone().map(FunctionId::new) {
            let function = &self.functions[id];
            for Case { variables, arguments, fields } in function.cases(datatypes) {
                let calls = function.body.instantiate(&arguments).calls();
                let smaller = calls.iter().filter(|(callee, arguments)| {
                    group.contains(&callee.index())
                        && arguments.first().is_some_and(|a| fields.contains(a))
                });
                let assumed =
                    smaller.map(|(f, args)| self.functions[*f].property.instantiate(args));
                let denied = function.property.instantiate(&arguments).not();
                if denied.as_bool() != Some(false) {
                    conditions.push(Condition {
                        subject: Subject::Property(id),
                        clause: Cow::Owned(denial(variables, Vec::new(), assumed.chain([denied]))),
                        proved_properties: group.start,
                    });
                }
            }
        }
        conditions
    }

    /// One step of an induction over the multiset of the heights of two derivations, which end in
    /// the given clauses. It assumes the joint facts of each pair in which a conclusion has given
    /// way to premises of its own clause.
    fn joint_step(&self, joint: &Joint, first: &Clause, second: &Clause) -> Clause {
        let mut variables = Vec::new();
        let (first, second) = (first.append_to(&mut variables), second.append_to(&mut variables));
        let premises = first.body.iter().chain(&second.body);
        let mixed = iproduct!(first.head.atom(), &second.body)
            .chain(iproduct!(second.head.atom(), &first.body))
            .flat_map(|(a, b)| [(a, b), (b, a)]);
        let assumed = self.joint_facts(iproduct!(premises.clone(), premises).chain(mixed));
        let claim = first.head.atom().zip(second.head.atom()).and_then(|(a, b)| joint.at(a, b));
        let atoms = first.atoms().chain(second.atoms()).cloned().collect();
        let known = [first.constraint.clone(), second.constraint.clone(), assumed];
        denial(variables, atoms, known.into_iter().chain(claim.map(|claim| claim.not())))
    }

    fn joint_facts<'a>(&self, pairs: impl Iterator<Item = (&'a Atom, &'a Atom)>) -> Term {
        Term::and(iproduct!(pairs, &self.joint).filter_map(|((a, b), joint)| joint.at(a, b)))
    }
}

fn denial(variables: Vec<Binder>, body: Vec<Atom>, facts: impl Iterator<Item = Term>) -> Clause {
    Clause { variables, body, constraint: Term::and(facts), head: Head::False(CheckId::new(0)) }
}

/// Splits the positions of `reach` into the shortest runs such that none reaches a later run.
pub(crate) fn groups(reach: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let (mut groups, mut start, mut furthest) = (Vec::new(), 0, 0);
    for (index, reach) in reach.enumerate() {
        furthest = furthest.max(reach);
        if furthest <= index {
            groups.push(start..index + 1);
            start = index + 1;
        }
    }
    groups
}
