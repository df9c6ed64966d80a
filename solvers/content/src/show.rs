//! What was found, in the syntax of contracts.

use hornpipe_logic::blocks::{Blocks, Site};
use hornpipe_logic::pointer::{ProcedureId, Program};
use hornpipe_logic::{Datatypes, Notation, Op, Term};
use hornpipe_rewrite::lists::Signature;

use crate::Contents;

impl Contents {
    /// What holds at a site of `program`, unless nothing needs to.
    ///
    /// `names` has one for each variable of the procedure, and `results` one for each value that
    /// an exit passes. A parameter that has been assigned since the call is written `old x`.
    pub fn formula(
        &self,
        program: &Program,
        (procedure, site): (ProcedureId, Site),
        names: &[String],
        results: &[String],
    ) -> Option<String> {
        let blocks = Blocks::of(program).ok()?;
        let id = blocks.at(procedure, site)?;
        let formula = self.model.formulas.get(id).filter(|it| it.as_bool() != Some(true))?;
        let current = &blocks.cuts[id].current;
        let arguments =
            names.iter().take(program.procedures[procedure].arity).zip(0..).map(|(name, id)| {
                if current.iter().any(|var| var.id == id) {
                    format!("old {name}")
                } else {
                    name.clone()
                }
            });
        let current = current.iter().filter_map(|var| names.get(var.id as usize));
        let names = arguments.chain(current.chain(results).cloned()).collect();
        Some(self.show(&program.datatypes, names, formula))
    }

    /// The lemmas that were proved by induction.
    pub fn lemmas(&self, datatypes: &Datatypes) -> Vec<String> {
        let lemmas = self.model.reasons.iter().flat_map(|reasons| &reasons.lemmas);
        let names = |count| ('a'..='z').take(count).map(String::from).collect();
        lemmas.map(|it| self.show(datatypes, names(it.variables.len()), &it.formula)).collect()
    }

    /// `formula`, so that it can stand beside `&&`.
    fn show(&self, datatypes: &Datatypes, mut names: Vec<String>, formula: &Term) -> String {
        names.extend((names.len()..formula.fresh_id() as usize).map(|id| format!("z{id}")));
        let formula = self.name_uniformities(datatypes, &mut names, formula);
        Notation { variables: &names, datatypes, functions: &self.model.functions }
            .conjunct(&formula)
    }

    /// Replaces each call of a function that tests all elements by a variable that spells it out.
    fn name_uniformities(
        &self,
        datatypes: &Datatypes,
        names: &mut Vec<String>,
        term: &Term,
    ) -> Term {
        let term = term.map_operands(|part| self.name_uniformities(datatypes, names, part));
        let functions = &self.model.functions;
        let Some((Op::Call(id), arguments @ [list, ..])) = term.as_app() else { return term };
        let Some(test) = Signature::element_test(&functions[*id]) else { return term };
        let element = names.len() as u32;
        names.push("e".into());
        let test = test.substitute(&|var| match var.id {
            0 => Some(Term::var(element, var.sort.clone())),
            id => arguments.get(id as usize).cloned(),
        });
        let notation = Notation { variables: names, datatypes, functions };
        let list = if list.size() == 1 {
            notation.show(list)
        } else {
            format!("({})", notation.show(list))
        };
        names.push(format!("List.for_all (fun e -> {}) {list}", notation.show(&test)));
        Term::var(element + 1, term.sort().clone())
    }
}
