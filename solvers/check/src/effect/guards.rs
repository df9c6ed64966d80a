//! Questions about guards. Only those that comparing bounds does not settle go to Z3.

use std::time::Instant;

use hornpipe_logic::effect::{Substitution, conjoin, plainly_implies};
use hornpipe_logic::{Datatypes, Kind, Quantifier, Sort, Term, Var};
use hornpipe_smt::eliminate_quantifiers;
use itertools::Itertools;

use crate::entailment::{Arithmetic, exists};

/// Decides formulas of Presburger arithmetic.
pub struct Guards {
    arithmetic: Arithmetic,
    deadline: Instant,
}

impl Guards {
    /// It decides nothing hard after `deadline`.
    pub fn new(deadline: Instant) -> Self {
        Self { arithmetic: Arithmetic::new(deadline), deadline }
    }

    /// Whether the deadline has passed.
    pub fn is_late(&self) -> bool {
        self.arithmetic.is_late()
    }

    /// Whether `premise` is sure to imply `conclusion`.
    pub fn implies(&self, premise: &Term, conclusion: &Term) -> bool {
        let is_settled = premise.as_bool() == Some(false) || conclusion.as_bool() == Some(true);
        if is_settled || premise == conclusion {
            return true;
        }
        let [premise, conclusion] = [premise, conclusion].map(|it| self.without_quantifiers(it));
        plainly_implies(&premise, &conclusion)
            || self.arithmetic.refutes(&conjoin([premise, conclusion.not()]))
    }

    /// Values of the integer and Boolean `vars` at which `formula` can hold, if any are found.
    pub fn model(&self, formula: &Term, vars: &[Var]) -> Option<Substitution> {
        let number = |var: &Var| Term::from(var.clone()).to_number();
        let formula = conjoin([self.without_quantifiers(formula)]);
        let numbers = self.arithmetic.model(&formula, &vars.iter().map(number).collect_vec())?;
        let values = vars.iter().zip(numbers).map(|(var, number)| match var.sort {
            Sort::Bool => (var.clone(), number.is_one().into()),
            _ => (var.clone(), Term::int(number)),
        });
        Some(values.collect())
    }

    /// An equivalent formula, without the quantifiers that can be eliminated in time.
    pub fn without_quantifiers(&self, formula: &Term) -> Term {
        let Kind::Quantified(quantifier, bound, body) = formula.kind() else {
            return formula.map_operands(|operand| self.without_quantifiers(operand));
        };
        let body = self.without_quantifiers(body);
        let simpler = match quantifier {
            Quantifier::Exists => exists(bound, body.conjuncts().to_vec()),
            Quantifier::Forall => {
                exists(bound, body.disjuncts().iter().map(Term::not).collect()).not()
            }
        };
        eliminate_quantifiers(&Datatypes::new(), &simpler, self.deadline).unwrap_or(simpler)
    }
}
