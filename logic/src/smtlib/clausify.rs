//! From a formula over predicates to Horn clauses.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Result;
use crate::{
    Atom, Binder, CheckId, Clause, Diagnostic, Head, Quantifier, Sort, Span, Term, VarSet,
};

/// How many literals the clauses of one assertion may have in all.
const LITERAL_LIMIT: usize = 2_000_000;

/// What an expression means.
#[derive(Clone)]
pub(super) enum Meaning {
    /// It has no predicate and no quantifier.
    Term(Term),
    /// It comes with the number of its levels.
    Formula(Span, Rc<Formula>, usize),
}

/// The connectives above predicates and quantifiers.
pub(super) enum Formula {
    Atom(Atom),
    Not(Meaning),
    And(Vec<Meaning>),
    Or(Vec<Meaning>),
    Ite(Term, Meaning, Meaning),
    /// Its variables are among those of the assertion, where no two binders share one.
    Quantified(Quantifier, Meaning),
}

impl Formula {
    pub(super) fn at(self, span: Span) -> Meaning {
        let below = match &self {
            Self::Atom(_) => 0,
            Self::Not(inner) | Self::Quantified(_, inner) => inner.depth(),
            Self::And(parts) | Self::Or(parts) => {
                parts.iter().map(Meaning::depth).max().unwrap_or(0)
            }
            Self::Ite(_, yes, no) => yes.depth().max(no.depth()),
        };
        Meaning::Formula(span, Rc::new(self), below + 1)
    }
}

impl Meaning {
    pub(super) fn sort(&self) -> &Sort {
        match self {
            Meaning::Term(term) => term.sort(),
            Meaning::Formula(..) => &Sort::Bool,
        }
    }

    pub(super) fn depth(&self) -> usize {
        if let Meaning::Formula(.., depth) = self { *depth } else { 0 }
    }

    pub(super) fn negated(self) -> Meaning {
        match self {
            Meaning::Term(term) => Meaning::Term(term.not()),
            Meaning::Formula(span, ..) => Formula::Not(self).at(span),
        }
    }

    /// The term that it must be.
    pub(super) fn term(self) -> Result<Term> {
        match self {
            Meaning::Term(term) => Ok(term),
            Meaning::Formula(span, ..) => Err(Diagnostic::new(
                span,
                "not a Horn clause: a predicate or quantifier stands inside a term or a condition",
            )),
        }
    }
}

/// An asserted formula.
pub(super) struct Assertion {
    pub(super) span: Span,
    pub(super) formula: Meaning,
    pub(super) variables: Vec<Binder>,
    /// The equations of the variables that name large terms.
    pub(super) definitions: FxHashMap<u32, Term>,
}

/// One way for the assertion to be false, which is one clause.
#[derive(Clone, Default)]
struct Violation {
    constraints: Vec<Term>,
    body: Vec<Atom>,
    heads: Vec<(Span, Atom)>,
}

impl Violation {
    fn extend(&mut self, other: &Violation) {
        self.constraints.extend_from_slice(&other.constraints);
        self.body.extend_from_slice(&other.body);
        self.heads.extend_from_slice(&other.heads);
    }

    fn size(&self) -> usize {
        self.constraints.len() + self.body.len() + self.heads.len()
    }
}

impl Assertion {
    /// Its clauses. Queries take their identity from `new_check`.
    pub(super) fn clauses(&self, mut new_check: impl FnMut() -> CheckId) -> Result<Vec<Clause>> {
        let mut clauses = Vec::new();
        for violation in self.cases(&self.formula, false, &mut { LITERAL_LIMIT })? {
            let Violation { mut constraints, body, heads } = violation;
            let head = match heads.as_slice() {
                [] => Head::False(new_check()),
                [(_, atom)] => Head::Atom(atom.clone()),
                [_, (span, _), ..] => {
                    let message = "not a Horn clause: this is a second predicate in the conclusion \
                                   (one that is negated in the premise counts as such)";
                    return Err(Diagnostic::new(*span, message));
                }
            };
            if !self.definitions.is_empty() {
                let arguments = body.iter().chain(head.atom()).flat_map(|atom| &atom.arguments);
                let needed = self.definitions_for(arguments.chain(&constraints));
                constraints.extend(needed);
            }
            let name = |var: &crate::Var| self.variables[var.id as usize].name.clone();
            clauses.push(Clause::close(&body, &Term::and(constraints), &head, name).0);
        }
        Ok(clauses)
    }

    fn definitions_for<'t>(&self, terms: impl Iterator<Item = &'t Term>) -> Vec<Term> {
        let (mut vars, mut needed, mut next) = (VarSet::default(), Vec::new(), 0);
        terms.for_each(|term| term.collect_vars(&mut vars));
        while let Some(var) = vars.get_index(next) {
            if let Some(equation) = self.definitions.get(&var.id) {
                equation.collect_vars(&mut vars);
                needed.push(equation.clone());
            }
            next += 1;
        }
        needed
    }

    /// The ways for `meaning` to have the value `truth`.
    fn cases(&self, meaning: &Meaning, truth: bool, budget: &mut usize) -> Result<Vec<Violation>> {
        self.spend(1, budget)?;
        let (span, formula) = match meaning {
            Meaning::Term(term) if term.as_bool() == Some(!truth) => return Ok(Vec::new()),
            Meaning::Term(term) => {
                let constraints = vec![if truth { term.clone() } else { term.not() }];
                return Ok(vec![Violation { constraints, ..Violation::default() }]);
            }
            Meaning::Formula(span, formula, _) => (*span, &**formula),
        };
        match (formula, truth) {
            (Formula::Atom(atom), true) => {
                Ok(vec![Violation { body: vec![atom.clone()], ..Violation::default() }])
            }
            (Formula::Atom(atom), false) => {
                Ok(vec![Violation { heads: vec![(span, atom.clone())], ..Violation::default() }])
            }
            (Formula::Not(inner), _) => self.cases(inner, !truth, budget),
            (Formula::And(parts), true) | (Formula::Or(parts), false) => {
                self.product(parts, truth, budget)
            }
            (Formula::And(parts), false) | (Formula::Or(parts), true) => {
                let mut cases = Vec::new();
                for part in parts {
                    cases.extend(self.cases(part, truth, budget)?);
                }
                Ok(cases)
            }
            (Formula::Ite(test, yes, no), _) => {
                let mut cases = Vec::new();
                for (guard, branch) in [(test.clone(), yes), (test.not(), no)] {
                    for mut case in self.cases(branch, truth, budget)? {
                        case.constraints.push(guard.clone());
                        cases.push(case);
                    }
                }
                Ok(cases)
            }
            (Formula::Quantified(Quantifier::Exists, body), true)
            | (Formula::Quantified(Quantifier::Forall, body), false) => {
                self.cases(body, truth, budget)
            }
            (Formula::Quantified(..), _) => Err(Diagnostic::new(
                span,
                "not a Horn clause: this quantifier is universal in a premise \
                 or existential in a conclusion",
            )),
        }
    }

    fn product(
        &self,
        parts: &[Meaning],
        truth: bool,
        budget: &mut usize,
    ) -> Result<Vec<Violation>> {
        let mut product = vec![Violation::default()];
        for part in parts {
            let cases = self.cases(part, truth, budget)?;
            let earlier = std::mem::take(&mut product);
            for (number, prefix) in earlier.into_iter().enumerate() {
                let copied = prefix.size() * cases.len().saturating_sub(1);
                let added = cases.iter().map(Violation::size).sum::<usize>();
                self.spend(copied + if number > 0 { added } else { 0 }, budget)?;
                for (mut joined, case) in itertools::repeat_n(prefix, cases.len()).zip(&cases) {
                    joined.extend(case);
                    product.push(joined);
                }
            }
        }
        Ok(product)
    }

    fn spend(&self, amount: usize, budget: &mut usize) -> Result<()> {
        *budget = budget.checked_sub(amount).ok_or_else(|| {
            let message = format!(
                "this assertion has more than {LITERAL_LIMIT} literals as clauses; \
                 name its disjunctions with predicates"
            );
            Diagnostic::new(self.span, message)
        })?;
        Ok(())
    }
}
