//! The terms of higher-order logic that definite clauses and goals are made of.

use std::sync::Arc;

use itertools::Itertools;

use super::Symbol;
use crate::{CheckId, Term};

/// A formula, a relation or an individual. Relations occur only positively.
#[derive(Clone, Debug)]
pub struct Expr(Arc<Node>);

#[derive(Debug)]
struct Node {
    kind: ExprKind,
    free: Vec<Symbol>,
    size: u32,
}

/// The top of an [`Expr`].
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A first-order term, as an argument.
    Individual(Term),
    /// A first-order formula without quantifiers.
    Constraint(Term),
    /// Truth, labelled with the check whose failure it stands for.
    Fail(CheckId),
    /// A relation, or a variable that ranges over relations.
    Symbol(Symbol),
    /// An application, which may be partial.
    Apply(Expr, Vec<Expr>),
    /// The relation over some parameters that a formula defines.
    Lambda(Vec<Symbol>, Expr),
    /// A conjunction, with its constraint first.
    And(Vec<Expr>),
    /// A disjunction.
    Or(Vec<Expr>),
    /// An existential formula.
    Exists(Vec<Symbol>, Expr),
}

impl ExprKind {
    /// The expressions directly inside.
    pub fn children(&self) -> impl Iterator<Item = &Expr> {
        let (first, rest): (_, &[Expr]) = match self {
            Self::Individual(_) | Self::Constraint(_) | Self::Fail(_) | Self::Symbol(_) => {
                (None, &[])
            }
            Self::Apply(head, arguments) => (Some(head), arguments),
            Self::Lambda(_, body) | Self::Exists(_, body) => (Some(body), &[]),
            Self::And(parts) | Self::Or(parts) => (None, parts),
        };
        first.into_iter().chain(rest)
    }
}

impl Expr {
    fn new(kind: ExprKind) -> Self {
        let mut free: Vec<_> = match &kind {
            ExprKind::Individual(term) | ExprKind::Constraint(term) => {
                term.vars().iter().map(|var| Symbol::from_raw(var.id)).collect()
            }
            ExprKind::Symbol(symbol) => vec![*symbol],
            _ => kind.children().flat_map(|child| child.free()).copied().collect(),
        };
        free.sort();
        free.dedup();
        if let ExprKind::Lambda(bound, _) | ExprKind::Exists(bound, _) = &kind {
            let bound = bound.iter().sorted().collect_vec();
            free.retain(|symbol| bound.binary_search(&symbol).is_err());
        }
        let size = kind.children().fold(1u32, |size, child| size.saturating_add(child.size()));
        Self(Arc::new(Node { kind, free, size }))
    }

    /// The top of the expression.
    pub fn kind(&self) -> &ExprKind {
        &self.0.kind
    }

    /// Its free variables and the relations that it mentions, in increasing order.
    pub fn free(&self) -> &[Symbol] {
        &self.0.free
    }

    /// Whether `symbol` is free in it.
    pub fn mentions(&self, symbol: Symbol) -> bool {
        self.free().binary_search(&symbol).is_ok()
    }

    /// The number of its nodes, with a first-order term counted as one.
    pub fn size(&self) -> u32 {
        self.0.size
    }

    /// The symbol that it consists of, whether of a relation or of an individual.
    pub fn as_symbol(&self) -> Option<Symbol> {
        match self.kind() {
            ExprKind::Symbol(symbol) => Some(*symbol),
            ExprKind::Individual(term) => term.as_var().map(|var| Symbol::from_raw(var.id)),
            _ => None,
        }
    }

    /// Whether the two are the same symbol, or copies of one expression.
    pub fn is_identical(&self, other: &Expr) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || self.as_symbol().is_some_and(|symbol| other.as_symbol() == Some(symbol))
    }

    /// The truth value that it has whatever its symbols mean, where that is plain to see.
    pub fn as_bool(&self) -> Option<bool> {
        match self.kind() {
            ExprKind::Constraint(term) => term.as_bool(),
            _ => None,
        }
    }

    /// Its parameters and body. A formula has no parameters and is its own body.
    pub fn unfold(&self) -> (&[Symbol], &Expr) {
        match self.kind() {
            ExprKind::Lambda(parameters, body) => (parameters, body),
            _ => (&[], self),
        }
    }

    /// Visits it and all that is inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.kind().children().for_each(|child| child.walk(visit));
    }

    /// A first-order argument.
    pub fn individual(term: Term) -> Self {
        Self::new(ExprKind::Individual(term))
    }

    /// A first-order formula.
    pub fn constraint(formula: Term) -> Self {
        Self::new(ExprKind::Constraint(formula))
    }

    /// The failure of `check`.
    pub fn fail(check: CheckId) -> Self {
        Self::new(ExprKind::Fail(check))
    }

    /// A symbol of relational sort.
    pub fn symbol(symbol: Symbol) -> Self {
        Self::new(ExprKind::Symbol(symbol))
    }

    /// This relation, applied to some or all of its arguments.
    pub fn apply(&self, arguments: impl IntoIterator<Item = Expr>) -> Self {
        let (head, mut all) = match self.kind() {
            ExprKind::Apply(head, earlier) => (head, earlier.clone()),
            _ => (self, Vec::new()),
        };
        all.extend(arguments);
        if all.is_empty() { self.clone() } else { Self::new(ExprKind::Apply(head.clone(), all)) }
    }

    /// The relation over `parameters` that the formula `body` defines.
    pub fn lambda(parameters: Vec<Symbol>, body: Expr) -> Self {
        if parameters.is_empty() { body } else { Self::new(ExprKind::Lambda(parameters, body)) }
    }

    /// The formula `body`, with `name` standing for `value`.
    pub fn bind(name: Symbol, value: Expr, body: Expr) -> Self {
        if body.mentions(name) { Self::lambda(vec![name], body).apply([value]) } else { body }
    }

    /// An existential formula, without the variables that `body` does not use.
    pub fn exists(mut bound: Vec<Symbol>, body: Expr) -> Self {
        bound.retain(|symbol| body.mentions(*symbol));
        match body.kind() {
            _ if bound.is_empty() => body,
            ExprKind::Exists(inner, body) => {
                bound.extend(inner);
                Self::new(ExprKind::Exists(bound, body.clone()))
            }
            _ => Self::new(ExprKind::Exists(bound, body)),
        }
    }

    /// The conjunction.
    pub fn and(parts: impl IntoIterator<Item = Expr>) -> Self {
        Self::connect(true, parts)
    }

    /// The disjunction.
    pub fn or(parts: impl IntoIterator<Item = Expr>) -> Self {
        Self::connect(false, parts)
    }

    /// Flattens a conjunction or disjunction, and merges its constraints into one.
    fn connect(conjunction: bool, parts: impl IntoIterator<Item = Expr>) -> Self {
        let (mut constraints, mut rest) = (Vec::new(), Vec::new());
        for part in parts {
            let flat = match (part.kind(), conjunction) {
                (ExprKind::And(inner), true) | (ExprKind::Or(inner), false) => inner,
                _ => std::slice::from_ref(&part),
            };
            for part in flat {
                match part.kind() {
                    ExprKind::Constraint(term) => constraints.push(term.clone()),
                    _ => rest.push(part.clone()),
                }
            }
        }
        let merged = if conjunction { Term::and(constraints) } else { Term::or(constraints) };
        match merged.as_bool() {
            _ if rest.is_empty() => return Self::constraint(merged),
            Some(value) if value != conjunction => return Self::constraint(merged),
            Some(_) => {}
            None => rest.insert(0, Self::constraint(merged)),
        }
        match rest.as_slice() {
            [only] => only.clone(),
            _ if conjunction => Self::new(ExprKind::And(rest)),
            _ => Self::new(ExprKind::Or(rest)),
        }
    }

    /// Rebuilds it from changed children.
    pub fn map_children(&self, mut change: impl FnMut(&Expr) -> Expr) -> Self {
        match self.kind() {
            ExprKind::Individual(_)
            | ExprKind::Constraint(_)
            | ExprKind::Fail(_)
            | ExprKind::Symbol(_) => self.clone(),
            ExprKind::Apply(head, arguments) => change(head).apply(arguments.iter().map(change)),
            ExprKind::Lambda(parameters, body) => Self::lambda(parameters.clone(), change(body)),
            ExprKind::And(parts) => Self::and(parts.iter().map(change)),
            ExprKind::Or(parts) => Self::or(parts.iter().map(change)),
            ExprKind::Exists(bound, body) => Self::exists(bound.clone(), change(body)),
        }
    }

    /// Renames symbols. Neither the old nor the new ones may be bound inside it.
    pub fn rename(&self, renaming: &impl Fn(Symbol) -> Option<Symbol>) -> Self {
        let in_term = |term: &Term| {
            term.substitute(&|var| {
                Some(Term::var(renaming(Symbol::from_raw(var.id))?.raw(), var.sort.clone()))
            })
        };
        match self.kind() {
            ExprKind::Individual(term) => Self::individual(in_term(term)),
            ExprKind::Constraint(term) => Self::constraint(in_term(term)),
            ExprKind::Symbol(symbol) => Self::symbol(renaming(*symbol).unwrap_or(*symbol)),
            _ => self.map_children(|child| child.rename(renaming)),
        }
    }
}
