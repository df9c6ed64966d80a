//! Takes the models of focuses back to the system, and joins them.

use hornpipe_logic::{CheckId, Function, FunctionId, Model, PredicateId, System, Term};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use super::{Focus, Lens};

/// Models of the same rules can be conjoined, unless their functions would clash.
#[derive(Debug, Default)]
pub struct Union {
    plain: Share,
    with_functions: Vec<Share>,
}

/// What one model is made of.
#[derive(Debug, Default)]
struct Share {
    checks: Vec<CheckId>,
    functions: IndexVec<FunctionId, Function>,
    lemmas: Vec<(PredicateId, Term)>,
}

impl Union {
    /// Adds a model of `focus`, and says whether it could: it must be all formulas and functions.
    pub fn add(&mut self, lens: &Lens, focus: &Focus, model: Model) -> bool {
        let Model { functions, formulas, joint, reasons } = model;
        if !joint.is_empty() || reasons.is_some() {
            return false;
        }
        let share = match functions.is_empty() {
            true => &mut self.plain,
            false => self.with_functions.push_mut(Share { functions, ..Share::default() }),
        };
        share.checks.push(focus.check);
        for ((id, kept), formula) in focus.predicates.iter().zip(formulas) {
            let parameters = &lens.index.system.predicates[*id].parameters;
            let variable = |at: &usize| Term::var(*at as u32, parameters[*at].sort.clone());
            share.lemmas.push((*id, formula.instantiate(&kept.iter().map(variable).collect_vec())));
        }
        true
    }

    /// Models of the rules of `system`, each with the checks whose queries it excludes, in order.
    pub fn models(&self, system: &System) -> Vec<(Vec<CheckId>, Model)> {
        let shares = std::iter::once(&self.plain).chain(&self.with_functions);
        shares.filter(|share| !share.checks.is_empty()).map(|share| share.model(system)).collect()
    }
}

impl Share {
    fn model(&self, system: &System) -> (Vec<CheckId>, Model) {
        let mut lemmas = index_vec![Vec::new(); system.predicates.len()];
        self.lemmas.iter().unique().for_each(|(id, lemma)| lemmas[*id].push(lemma.clone()));
        let formulas = lemmas.into_iter().map(Term::and).collect();
        let model = Model { functions: self.functions.clone(), formulas, ..Model::default() };
        (self.checks.iter().copied().sorted().collect(), model)
    }
}
