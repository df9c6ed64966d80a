//! What was found, for people to read.

use hornpipe_logic::blocks::Site;
use hornpipe_logic::pointer::{ProcedureId, Program};
use hornpipe_logic::{Datatypes, Notation, Term};

use crate::Contents;

impl Contents {
    /// What holds at a site of a procedure, where `results` stand for what an exit passes.
    ///
    /// It is over the procedure's variables, and calls the functions of the model. The value at the
    /// call of parameter `i`, if that has been assigned since, is the `i`th variable after those.
    pub fn formula(
        &self,
        program: &Program,
        id: ProcedureId,
        site: Site,
        results: &[Term],
    ) -> Option<Term> {
        let (procedure, (cut, current)) = (&program.procedures[id], self.sites.get(&(id, site))?);
        let arguments = (0..procedure.arity).map(|at| match procedure.variable(at) {
            var if current.contains(&var) => {
                Term::var(var.id + procedure.variables.len() as u32, var.sort)
            }
            var => var.into(),
        });
        let state =
            arguments.chain(current.iter().cloned().map(Term::from)).chain(results.iter().cloned());
        Some(self.model.formulas.get(*cut)?.instantiate(&state.collect::<Vec<_>>()))
    }

    /// The lemmas that were proved by induction, in the syntax of contracts.
    pub fn lemmas(&self, datatypes: &Datatypes) -> Vec<String> {
        let variables: Vec<_> = ('a'..='z').map(String::from).collect();
        let notation =
            Notation { variables: &variables, datatypes, functions: &self.model.functions };
        let lemmas = self.model.reasons.iter().flat_map(|reasons| &reasons.lemmas);
        lemmas.map(|lemma| notation.show(&lemma.formula)).collect()
    }
}
