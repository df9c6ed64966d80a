//! Replaces selectors and divisions, which Spacer rejects, by variables and their constraints.

use hornpipe_logic::{Binder, Clause, ConstructorId, Datatypes, Op, Sort, Term, simplify_formula};
use rustc_hash::FxHashMap;

use crate::draft::Draft;

/// Names the results of operators in one clause.
struct Naming {
    variables: Vec<Binder>,
    constraints: Vec<Term>,
    /// The variables for the fields of a value, or for the quotient and remainder of a division.
    results: FxHashMap<(Option<ConstructorId>, Vec<Term>), Vec<Term>>,
}

impl Naming {
    /// The clause with each term that `name` has a result for replaced, innermost first.
    fn apply(
        clause: &Clause,
        applies: impl Fn(&Term) -> bool,
        name: impl Fn(&mut Naming, &Term) -> Option<Term>,
    ) -> Option<Clause> {
        fn walk(term: &Term, change: &mut impl FnMut(&Term) -> Option<Term>) -> Term {
            let term = term.map_operands(|operand| walk(operand, change));
            change(&term).unwrap_or(term)
        }
        clause.terms().find(|term| term.any(&mut |part| applies(part)))?;
        let variables = clause.variables.clone();
        let mut naming =
            Naming { variables, constraints: Vec::new(), results: FxHashMap::default() };
        let clause =
            clause.map(|t| walk(t, &mut |t| if applies(t) { name(&mut naming, t) } else { None }));
        let constraint = Term::and(naming.constraints.into_iter().chain([clause.constraint]));
        Some(Clause { variables: naming.variables, constraint, ..clause })
    }

    fn results(
        &mut self,
        key: (Option<ConstructorId>, Vec<Term>),
        binders: &[Binder],
        constraint: impl FnOnce(&[Term]) -> Term,
    ) -> &[Term] {
        self.results.entry(key).or_insert_with(|| {
            let results = Binder::vars(binders, self.variables.len() as u32);
            self.variables.extend_from_slice(binders);
            self.constraints.push(constraint(&results));
            results
        })
    }

    fn field(&mut self, term: &Term, datatypes: &Datatypes) -> Option<Term> {
        let (Op::Field(constructor, index), [value]) = term.as_app()? else { return None };
        let constraint = |fields: &[Term]| {
            let built = value.equals(&Term::construct(*constructor, fields.to_vec()));
            match datatypes[constructor.datatype].constructors.len() {
                1 => built,
                _ => value.is(*constructor).implies(&built),
            }
        };
        let key = (Some(*constructor), vec![value.clone()]);
        Some(
            self.results(key, &constructor.lookup(datatypes).fields, constraint)[*index as usize]
                .clone(),
        )
    }

    fn division(&mut self, term: &Term) -> Option<Term> {
        let (op, operands @ [dividend, divisor]) = term.as_app()? else { return None };
        let zero = Term::int(0);
        let constraint = |results: &[Term]| {
            let (quotient, remainder) = (&results[0], &results[1]);
            let defined = Term::and([
                dividend.equals(&divisor.times(quotient).plus(remainder)),
                zero.le(remainder),
                Term::or([remainder.lt(divisor), remainder.lt(&divisor.negated())]),
            ]);
            Term::or([divisor.equals(&zero), defined])
        };
        let binders = ["quotient", "remainder"].map(|name| Binder::new(name, Sort::Int));
        Some(
            self.results((None, operands.to_vec()), &binders, constraint)
                [usize::from(*op == Op::Mod)]
            .clone(),
        )
    }
}

impl Draft {
    /// Turns each selector into an equation with a constructor.
    pub(crate) fn expand_selectors(&mut self) {
        let datatypes = self.datatypes().clone();
        let applies = |term: &Term| matches!(term.as_app(), Some((Op::Field(..), _)));
        self.rewrite(|clause| {
            Naming::apply(clause, applies, |naming, term| naming.field(term, &datatypes))
        });
    }

    /// Turns each division by anything but a nonzero constant into a quotient and a remainder.
    /// Their equation is left unsolved, which keeps the product in one place.
    pub(crate) fn expand_divisions(&mut self) {
        let applies = |term: &Term| match term.as_app() {
            Some((Op::Div | Op::Mod, [_, divisor])) => divisor.as_int().is_none_or(|d| d.is_zero()),
            _ => false,
        };
        for rule in &mut self.rules {
            if let Some(mut clause) = Naming::apply(&rule.clause, applies, Naming::division) {
                clause.constraint = simplify_formula(&clause.constraint);
                rule.clause = clause;
            }
        }
    }
}
