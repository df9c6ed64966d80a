//! Between program form and clause form.

use super::{Expr, ExprKind, Problem, Symbol};

/// `body => relation parameters`. The body's other free variables are universal.
#[derive(Clone, Debug)]
pub struct DefiniteClause {
    /// The relation that it concludes.
    pub relation: Symbol,
    /// Distinct variables, one for each of the relation's parameters.
    pub parameters: Vec<Symbol>,
    /// Its premise.
    pub body: Expr,
}

impl Problem {
    /// Defines each of `relations` as the least one that satisfies its clauses.
    pub fn define(&mut self, relations: &[Symbol], clauses: &[DefiniteClause]) {
        self.relations.extend(relations.iter().map(|relation| (*relation, Expr::or([]))));
        let mut cases = vec![Vec::new(); self.relations.len()];
        for clause in clauses {
            if let Some(position) = self.relations.get_index_of(&clause.relation) {
                cases[position].push(clause);
            }
        }
        for relation in relations {
            let cases = self.relations.get_index_of(relation).map_or(&[][..], |at| &cases[at]);
            let sorts = self.symbols[*relation].sort.parameters().to_vec();
            let mut parameters = Vec::new();
            for (position, sort) in sorts.into_iter().enumerate() {
                let written =
                    cases.first().map(|clause| &self.symbols[clause.parameters[position]]);
                let name = written.map_or_else(|| "x".into(), |written| written.name.clone());
                parameters.push(self.declare(name, sort));
            }
            let body = Expr::or(cases.iter().map(|clause| {
                let mut local = self.captured(&clause.body);
                local.retain(|symbol| !clause.parameters.contains(symbol));
                Expr::exists(local, clause.body.clone()).rename(&|symbol| {
                    Some(parameters[clause.parameters.iter().position(|p| *p == symbol)?])
                })
            }));
            self.relations.insert(*relation, Expr::lambda(parameters, body));
        }
    }

    /// An equivalent problem with no lambda inside a definition or the goal, and no formula as
    /// an argument. Its [clauses](Self::clauses) are in the fragment that Horus reads.
    pub fn lift_lambdas(&self) -> Problem {
        let mut lifted = self.clone();
        for (relation, definition) in &self.relations {
            let (parameters, body) = definition.unfold();
            let body = lifted.lift_formula(body, &self.symbols[*relation].name);
            lifted.relations.insert(*relation, Expr::lambda(parameters.to_vec(), body));
        }
        lifted.goal = lifted.lift_formula(&self.goal, "top");
        lifted
    }

    fn lift_formula(&mut self, formula: &Expr, owner: &str) -> Expr {
        let ExprKind::Apply(head, arguments) = formula.kind() else {
            return formula.map_children(|part| self.lift_formula(part, owner));
        };
        if let (([name], body), [value]) = (head.unfold(), arguments.as_slice())
            && let ExprKind::Individual(term) = value.kind()
        {
            let equation = crate::Term::var(name.raw(), term.sort().clone()).equals(term);
            let body = Expr::and([Expr::constraint(equation), self.lift_formula(body, owner)]);
            return Expr::exists(vec![*name], body);
        }
        formula.map_children(|part| self.lift_argument(part, owner))
    }

    fn lift_argument(&mut self, argument: &Expr, owner: &str) -> Expr {
        if let ExprKind::Individual(_) | ExprKind::Symbol(_) | ExprKind::Apply(..) = argument.kind()
        {
            return self.lift_formula(argument, owner);
        }
        let (own, body) = argument.unfold();
        let captured = self.captured(argument);
        let parameters = [captured.as_slice(), own].concat();
        let relation = self.declare(format!("{owner}_k"), self.sort_over(&parameters));
        let body = self.lift_formula(body, owner);
        self.relations.insert(relation, Expr::lambda(parameters, body));
        self.call(Expr::symbol(relation), &captured)
    }

    /// The definitions as clauses, one for each outermost disjunct.
    pub fn clauses(&self) -> impl Iterator<Item = DefiniteClause> {
        self.relations.iter().flat_map(|(relation, definition)| {
            let (parameters, body) = definition.unfold();
            let cases = match body.kind() {
                ExprKind::Or(cases) => cases,
                _ => std::slice::from_ref(body),
            };
            cases.iter().filter(|case| case.as_bool() != Some(false)).map(|case| DefiniteClause {
                relation: *relation,
                parameters: parameters.to_vec(),
                body: case.clone(),
            })
        })
    }
}
