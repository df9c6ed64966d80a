//! Collects first-order predicates and clauses.

use hornpipe_logic::{
    Atom, Binder, Clause, Datatypes, Head, Name, Predicate, PredicateId, Sort, System, Term, Var,
    VarSet,
};

use super::context::Context;

pub(super) struct Clauses {
    pub(super) system: System,
    /// Variables are numbered across all clauses until one is closed.
    names: Vec<Name>,
}

impl Clauses {
    pub(super) fn new(datatypes: Datatypes) -> Self {
        Self { system: System { datatypes, ..System::default() }, names: Vec::new() }
    }

    pub(super) fn variable(&mut self, name: Name, sort: Sort) -> Term {
        let variable = Term::var(self.variable_count(), sort);
        self.names.push(name);
        variable
    }

    pub(super) fn variable_count(&self) -> u32 {
        self.names.len() as u32
    }

    pub(super) fn binder(&self, var: &Var) -> Binder {
        Binder { name: self.names[var.id as usize].clone(), sort: var.sort.clone() }
    }

    pub(super) fn predicate(&mut self, name: &str, parameters: Vec<Binder>) -> PredicateId {
        self.system.predicates.push(Predicate { name: name.into(), parameters })
    }

    pub(super) fn require(&mut self, context: &Context, head: Head) {
        if head.atom().is_some_and(|atom| context.atoms.contains(atom)) {
            return;
        }
        let constraint = Term::and(context.constraints().cloned());
        let name = |var: &Var| self.names[var.id as usize].clone();
        let (clause, _) = Clause::close(&context.atoms, &constraint, &head, name);
        self.system.clauses.push(clause);
    }

    /// A short context that says the same of `kept` as the disjunction of `contexts`.
    pub(super) fn join(&mut self, contexts: &[Context], kept: VarSet) -> Context {
        let parameters = kept.iter().map(|var| self.binder(var)).collect();
        let predicate = self.predicate("reach", parameters);
        let atom = Atom { predicate, arguments: kept.into_iter().map(Term::from).collect() };
        for context in contexts {
            self.require(context, Head::Atom(atom.clone()));
        }
        Context::default().with(atom)
    }
}
