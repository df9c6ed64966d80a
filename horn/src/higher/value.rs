//! What symbols stand for while a problem is walked.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use hornpipe_logic::hochc::{Expr, ExprKind, Symbol, Template};
use hornpipe_logic::{Term, VarSet};

use super::analysis::Analysis;

/// The variables in scope, and the relations whose templates are in force.
#[derive(Clone, Default)]
pub(super) struct Env(im::OrdMap<Symbol, Value>);

#[derive(Clone)]
pub(super) enum Value {
    Individual(Term),
    /// A relation that is known by its definition.
    Closure(Rc<Closure>),
    /// A relation that is known by its type alone.
    Typed(Rc<Typed>),
    /// The relation that always holds: the best witness for a monotone existential.
    Top,
}

pub(super) struct Closure {
    pub(super) expr: Expr,
    pub(super) env: Env,
    weight: OnceCell<u32>,
    variables: OnceCell<VarSet>,
}

pub(super) struct Typed {
    pub(super) template: Arc<Template>,
    /// The leading arguments of the template's predicate.
    pub(super) scope: Vec<Term>,
}

impl Env {
    pub(super) fn get(&self, symbol: Symbol) -> Option<&Value> {
        self.0.get(&symbol)
    }

    pub(super) fn insert(&mut self, symbol: Symbol, value: Value) {
        self.0.insert(symbol, value);
    }

    pub(super) fn term(&self, term: &Term) -> Term {
        term.substitute(&|var| match self.get(Symbol::from_raw(var.id)) {
            Some(Value::Individual(term)) => Some(term.clone()),
            _ => unreachable!("the problem is closed and well-sorted"),
        })
    }

    pub(super) fn value(&self, expr: &Expr) -> Value {
        match expr.kind() {
            ExprKind::Individual(term) => Value::Individual(self.term(term)),
            ExprKind::Symbol(symbol) if let Some(value) = self.get(*symbol) => value.clone(),
            _ => Value::closure(expr.clone(), self.clone()),
        }
    }
}

impl Value {
    pub(super) fn closure(expr: Expr, env: Env) -> Self {
        let (weight, variables) = Default::default();
        Self::Closure(Rc::new(Closure { expr, env, weight, variables }))
    }

    pub(super) fn typed(template: Arc<Template>, scope: Vec<Term>) -> Self {
        Self::Typed(Rc::new(Typed { template, scope }))
    }

    /// Roughly how much code each use of the value copies.
    pub(super) fn weight(&self, analysis: &Analysis) -> u32 {
        let Self::Closure(closure) = self else { return 0 };
        *closure.weight.get_or_init(|| {
            let copied = closure.expr.free().iter().map(|symbol| match closure.env.get(*symbol) {
                Some(value) => value.weight(analysis),
                None => analysis.weight(*symbol),
            });
            copied.fold(closure.expr.size(), u32::saturating_add)
        })
    }

    /// Adds the clause variables on which the value depends.
    pub(super) fn collect_vars(&self, found: &mut VarSet) {
        match self {
            Self::Individual(term) => term.collect_vars(found),
            Self::Typed(typed) => typed.scope.iter().for_each(|term| term.collect_vars(found)),
            Self::Closure(closure) => {
                let variables = closure.variables.get_or_init(|| {
                    let mut variables = VarSet::default();
                    let captured = closure.expr.free().iter().filter_map(|s| closure.env.get(*s));
                    captured.for_each(|value| value.collect_vars(&mut variables));
                    variables
                });
                found.extend(variables.iter().cloned());
            }
            Self::Top => {}
        }
    }
}
