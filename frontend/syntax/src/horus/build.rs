//! Builds the problem from well-sorted syntax, and rejects what is not Horn.

use hornpipe_logic::hochc::{DefiniteClause, Expr, ExprKind, HigherSort, Problem, Symbol};
use hornpipe_logic::{Diagnostic, Int, Span, Term};
use itertools::Itertools;

use super::ast::{self, Arithmetic, Binder, Comparison, ExprKind as Syntax, File, Rule, SortKind};
use super::sorts::Sorting;
use crate::Result;
use crate::ocaml::ast::Name;

struct Builder<'a> {
    sorting: Sorting<'a>,
    problem: Problem,
    /// How many of the symbols are the environment's.
    relations: usize,
}

pub(super) fn problem<'a>(file: &File<'a>, mut sorting: Sorting<'a>) -> Result<Problem> {
    let mut problem =
        Problem { datatypes: std::mem::take(&mut sorting.datatypes), ..Problem::default() };
    for (name, sort) in sorting.symbols.drain(..) {
        problem.declare(if name.is_empty() { "x" } else { name }, sort);
    }
    let mut builder = Builder { sorting, problem, relations: file.environment.len() };
    let clauses: Vec<_> = file.program.iter().map(|rule| builder.rule(*rule)).try_collect()?;
    let goal = builder.expr(file.goal)?;
    let Builder { mut problem, relations, .. } = builder;
    problem.define(&(0..relations).map(Symbol::new).collect_vec(), &clauses);
    problem.goal = Expr::exists(problem.captured(&goal), goal);
    problem.check_sorts().map_err(|error| Diagnostic::new(file.goal.span, error.to_string()))?;
    Ok(problem)
}

fn not_horn<T>(span: Span, why: &str) -> Result<T> {
    Err(Diagnostic::new(span, format!("not a Horn clause: {why}")))
}

impl<'a> Builder<'a> {
    fn symbol(&self, span: Span) -> Symbol {
        Symbol::new(self.sorting.occurrences[&span])
    }

    fn relation(&self, name: Name) -> Result<Symbol> {
        match self.symbol(name.span) {
            symbol if symbol.index() < self.relations => Ok(symbol),
            _ => not_horn(name.span, "its head must be a relation of the environment"),
        }
    }

    fn rule(&mut self, rule: Rule<'a>) -> Result<DefiniteClause> {
        let mut head = match rule {
            Rule::Clause(clause) => clause,
            Rule::Definition(name, value) => {
                let (relation, value) = (self.relation(name)?, self.expr(value)?);
                let (parameters, body) = self.saturate(value);
                return Ok(DefiniteClause { relation, parameters, body });
            }
        };
        let (mut premises, mut arguments) = (Vec::new(), Vec::new());
        let relation = loop {
            head = match *head.kind {
                Syntax::Forall(_, rest) => rest,
                Syntax::Implies(premise, rest) => {
                    premises.push(self.expr(premise)?);
                    rest
                }
                Syntax::Apply(inner, more) => {
                    arguments.splice(..0, more);
                    inner
                }
                Syntax::Name(name) => break self.relation(name)?,
                _ => return not_horn(head.span, "its head must be a relation of the environment"),
            };
        };
        let mut parameters = Vec::new();
        for syntax in arguments {
            let argument = self.expr(*syntax)?;
            let is_new =
                |symbol: &Symbol| symbol.index() >= self.relations && !parameters.contains(symbol);
            parameters.push(match (argument.as_symbol().filter(is_new), argument.kind()) {
                (Some(variable), _) => variable,
                (None, ExprKind::Individual(term)) => {
                    let variable =
                        self.problem.declare("x", HigherSort::First(term.sort().clone()));
                    premises.push(Expr::constraint(
                        Term::var(variable.raw(), term.sort().clone()).equals(term),
                    ));
                    variable
                }
                _ => {
                    return not_horn(
                        syntax.span,
                        "a relation in the head must be a variable of its own",
                    );
                }
            });
        }
        Ok(DefiniteClause { relation, parameters, body: Expr::and(premises) })
    }

    /// Parameters for all that a relation takes, and the formula that it makes of them.
    fn saturate(&mut self, relation: Expr) -> (Vec<Symbol>, Expr) {
        if let ExprKind::Lambda(parameters, body) = relation.kind() {
            return (parameters.clone(), body.clone());
        }
        let sort = self.problem.sort_of(&relation);
        let parameters = sort
            .parameters()
            .iter()
            .map(|sort| self.problem.declare("x", sort.clone()))
            .collect_vec();
        let body = self.problem.call(relation, &parameters);
        (parameters, body)
    }

    fn exprs(&mut self, exprs: &[ast::Expr<'a>]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(*expr)).collect()
    }

    fn expr(&mut self, expr: ast::Expr<'a>) -> Result<Expr> {
        Ok(match *expr.kind {
            Syntax::Name(name) => self.problem.mention(self.symbol(name.span)),
            Syntax::Number(digits) => {
                let value: Int = digits.parse().expect("the lexer reads only digits");
                Expr::individual(Term::int(value))
            }
            Syntax::Function(name, operands) => Expr::individual(self.function(name, operands)?),
            Syntax::Negative(a) => Expr::individual(self.term(a)?.negated()),
            Syntax::Arithmetic(a, operator, b) => {
                let operation = match operator {
                    Arithmetic::Plus => Term::plus,
                    Arithmetic::Minus => Term::minus,
                    Arithmetic::Times => Term::times,
                };
                Expr::individual(operation(&self.term(a)?, &self.term(b)?))
            }
            Syntax::Truth(value) => Expr::constraint(value.into()),
            Syntax::Comparison(a, comparison, b) => {
                let (a, b) = (self.term(a)?, self.term(b)?);
                Expr::constraint(match comparison {
                    Comparison::Equal => a.equals(&b),
                    Comparison::Unequal => a.equals(&b).not(),
                    Comparison::Less => a.lt(&b),
                    Comparison::LessEqual => a.le(&b),
                    Comparison::Greater => b.lt(&a),
                    Comparison::GreaterEqual => b.le(&a),
                })
            }
            Syntax::Apply(head, arguments) => self.expr(head)?.apply(self.exprs(arguments)?),
            Syntax::Not(a) => self.negation(a)?,
            Syntax::Implies(a, b) => Expr::or([self.negation(a)?, self.expr(b)?]),
            Syntax::And(parts) => Expr::and(self.exprs(parts)?),
            Syntax::Or(parts) => Expr::or(self.exprs(parts)?),
            Syntax::Forall(..) => {
                return not_horn(expr.span, "`A` can only bind the variables of a whole clause");
            }
            Syntax::Exists(binders, body) => {
                let body = self.expr(body)?;
                binders.iter().try_rfold(body, |body, binder| self.exists(*binder, body))?
            }
            Syntax::Lambda(binders, body) => {
                let value = self.expr(body)?;
                if let ExprKind::Individual(_) = value.kind() {
                    return not_horn(body.span, "the body of a lambda must be a formula");
                }
                let (more, body) = self.saturate(value);
                Expr::lambda(
                    binders.iter().map(|(name, _)| self.symbol(name.span)).chain(more).collect(),
                    body,
                )
            }
        })
    }

    fn term(&mut self, expr: ast::Expr<'a>) -> Result<Term> {
        match self.expr(expr)?.kind() {
            ExprKind::Individual(term) => Ok(term.clone()),
            _ => not_horn(expr.span, "a relation cannot be compared or stored"),
        }
    }

    fn negation(&mut self, expr: ast::Expr<'a>) -> Result<Expr> {
        match self.expr(expr)?.kind() {
            ExprKind::Constraint(formula) => Ok(Expr::constraint(formula.not())),
            _ => not_horn(expr.span, "a relation or a quantifier occurs negatively"),
        }
    }

    fn function(&mut self, name: Name<'a>, operands: &[ast::Expr<'a>]) -> Result<Term> {
        let operands: Vec<_> = operands.iter().map(|operand| self.term(*operand)).try_collect()?;
        Ok(match (self.sorting.constructors.get(name.text), name.text) {
            (Some(constructor), _) => Term::construct(*constructor, operands),
            (None, "select") => operands[0].select(&operands[1]),
            (None, "store") => operands[0].store(&operands[1], &operands[2]),
            (None, _) => Term::const_array(self.sorting.indices[&name.span].clone(), &operands[0]),
        })
    }

    /// Relations occur positively, so one that is bounded from above may as well be its bound.
    fn exists(&mut self, (name, mut sort): Binder<'a>, body: Expr) -> Result<Expr> {
        let (variable, mut parameters) = (self.symbol(name.span), Vec::new());
        while let Some(whole @ ast::Sort { kind: &SortKind::Arrow(parameter, _, to), .. }) = sort {
            parameters.push(self.symbol(ast::parameter(parameter, whole).span));
            sort = Some(to);
        }
        Ok(match sort.map(|sort| *sort.kind) {
            Some(SortKind::Bool(Some(bound))) => {
                Expr::bind(variable, Expr::lambda(parameters, self.expr(bound)?), body)
            }
            _ => Expr::exists(vec![variable], body),
        })
    }
}
