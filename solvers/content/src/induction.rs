//! Lemmas for where rewriting is blocked, proved by structural induction.

use hornpipe_logic::{Binder, ConstructorId, Datatypes, Instance, Law, Lemma, Sort, Term};
use hornpipe_rewrite::lists::{Blockage, Conjecture, Conjectures, Rule, conjectures};
use itertools::Itertools;

use crate::prover::{Prover, Stage, Task};

/// Stands for a lemma in its own proof, which may prove others before it gets its position.
const OWN: Law = Law::Lemma(usize::MAX);

/// What the proof of a lemma may assume.
pub(crate) struct Hypotheses {
    lemma: Lemma,
    /// A disjunction over the constructors of the variables of the induction.
    pub(crate) cases: Term,
    /// These give the lemma on parts of those variables.
    pub(crate) rules: Vec<Rule>,
}

impl Hypotheses {
    fn new(conjecture: &Conjecture, datatypes: &Datatypes) -> Self {
        let Conjecture { variables, triggers, formula, order } = conjecture;
        let first = variables.len() as u32;
        let mut arguments = Binder::vars(variables, first);
        let mut rules = Vec::new();
        for subject in order {
            let Some(position) = subject.as_var().map(|var| var.id as usize) else { continue };
            let children = parts(subject, datatypes);
            let grandchildren = children.iter().flat_map(|child| parts(child, datatypes));
            for part in children.iter().cloned().chain(grandchildren) {
                arguments[position] = part;
                let instance = Instance { law: OWN, arguments: arguments.clone() };
                let trigger = triggers[0].instantiate(&arguments);
                rules.push(Rule::new(&[trigger], instance, formula.instantiate(&arguments), first));
            }
            arguments[position] = subject.clone();
        }
        let tests =
            order.iter().map(|it| constructors(it, datatypes).into_iter().map(|c| it.is(c)));
        let lemma = Lemma {
            variables: variables.clone(),
            formula: formula.clone(),
            order: order.iter().filter_map(Term::as_var).cloned().collect(),
            instances: Vec::new(),
        };
        Self { lemma, cases: Term::or(tests.multi_cartesian_product().map(Term::and)), rules }
    }

    /// What `instance` says, if it is one of them.
    pub(crate) fn formula(&self, instance: &Instance) -> Option<Term> {
        (instance.law == OWN).then(|| self.lemma.hypothesis(&instance.arguments))
    }
}

fn constructors(subject: &Term, datatypes: &Datatypes) -> Vec<ConstructorId> {
    match subject.sort() {
        Sort::Data(id) => ConstructorId::all(*id, datatypes).collect(),
        _ => Vec::new(),
    }
}

/// The fields of `subject` that have its own sort.
fn parts(subject: &Term, datatypes: &Datatypes) -> Vec<Term> {
    let fields = constructors(subject, datatypes)
        .into_iter()
        .flat_map(|it| it.fields_of(subject, datatypes));
    fields.filter(|field| field.sort() == subject.sort()).collect()
}

impl Prover<'_> {
    /// Adds the lemmas for `blockage` that can be proved.
    pub(crate) fn unblock(&mut self, blockage: Blockage) {
        let Conjectures { equation, facts } = conjectures(self.signature, blockage);
        let is_removed = equation.is_some_and(|equation| self.establish(&equation));
        if !is_removed || matches!(blockage, Blockage::Call(_)) {
            facts.iter().for_each(|fact| _ = self.establish(fact));
        }
    }

    fn establish(&mut self, conjecture: &Conjecture) -> bool {
        let hypotheses = Hypotheses::new(conjecture, &self.signature.datatypes);
        let goals = std::slice::from_ref(&conjecture.formula);
        let task = Task { facts: &true.into(), goals, hints: &[], stage: Stage::UnfoldAgain };
        let mut sifted = self.sift(task, Some(&hypotheses));
        if sifted.proved.is_empty() {
            return false;
        }
        let law = Law::Lemma(self.lemmas.len());
        sifted.instances.iter_mut().filter(|it| it.law == OWN).for_each(|it| it.law = law);
        self.lemmas.push(Lemma { instances: sifted.instances, ..hypotheses.lemma });
        let instance = Instance { law, arguments: Binder::vars(&conjecture.variables, 0) };
        self.rules.push(Rule::new(&conjecture.triggers, instance, conjecture.formula.clone(), 0));
        true
    }
}
