//! A formula with holes, so that code in direct style can write continuation-passing style.
//!
//! The formula says that a run from here can fail. A hole is a point that the run has reached;
//! one that stays open is a run that ends well.

use hornpipe_logic::Term;
use hornpipe_logic::hochc::{Expr, ExprKind, Symbol};
use index_vec::IndexVec;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

index_vec::define_index_type! {
    pub(super) struct Point = u32;
}

#[derive(Default)]
pub(super) enum Step {
    #[default]
    Open,
    Assume(Term, Point),
    Exists(Symbol, Point),
    Bind(Symbol, Operand, Point),
    If(Term, Point, Point),
    /// Alternatives. Where they are merged again, no two hold of the same values.
    Fork(Vec<Point>),
    Apply(Expr, Vec<Operand>),
    /// Binds the symbols to what a table holds. Without `keep`, only if they have a use.
    LookUp {
        table: Expr,
        symbols: Vec<Symbol>,
        keep: bool,
        next: Point,
    },
}

pub(super) enum Operand {
    Done(Expr),
    Lambda(Vec<Symbol>, Point),
}

#[derive(Default)]
pub(super) struct Formula {
    steps: IndexVec<Point, Step>,
}

/// Several holes, described as one.
pub(super) struct Merged {
    /// The variables that are introduced on the way, each with its definition if it has one.
    pub(super) introduced: IndexMap<Symbol, Option<Expr>, FxBuildHasher>,
    /// When one of the holes is reached.
    pub(super) condition: Term,
    /// What is at hand there.
    pub(super) terms: Vec<Term>,
}

impl Formula {
    pub(super) fn hole(&mut self) -> Point {
        self.steps.push(Step::Open)
    }

    pub(super) fn close(&mut self, hole: Point, step: Step) {
        self.steps[hole] = step;
    }

    /// Fills `hole` with a step that leads to a new one, and moves there.
    pub(super) fn advance(&mut self, hole: &mut Point, step: impl FnOnce(Point) -> Step) {
        let next = self.hole();
        self.steps[std::mem::replace(hole, next)] = step(next);
    }

    /// Puts a step before what is already at `point`.
    pub(super) fn insert(&mut self, point: Point, step: impl FnOnce(Point) -> Step) {
        let existing = std::mem::take(&mut self.steps[point]);
        let moved = self.steps.push(existing);
        self.steps[point] = step(moved);
    }

    /// Describes `holes`, each with some terms, if `from` leads to them all without a call.
    pub(super) fn merge(
        &self,
        from: Point,
        mut holes: FxHashMap<Point, Vec<Term>>,
    ) -> Option<Merged> {
        let mut introduced = IndexMap::default();
        let (condition, terms) = self.summarise(from, &mut holes, &mut introduced)?;
        holes.is_empty().then_some(Merged { introduced, condition, terms })
    }

    fn summarise(
        &self,
        point: Point,
        holes: &mut FxHashMap<Point, Vec<Term>>,
        introduced: &mut IndexMap<Symbol, Option<Expr>, FxBuildHasher>,
    ) -> Option<(Term, Vec<Term>)> {
        let choose = |condition: &Term, yes: Vec<Term>, no: Vec<Term>| {
            yes.iter().zip(&no).map(|(yes, no)| condition.ite(yes, no)).collect()
        };
        let before = introduced.len();
        let summary = match &self.steps[point] {
            Step::Open => holes.remove(&point).map(|terms| (true.into(), terms)),
            Step::Apply(..) | Step::LookUp { .. } => None,
            Step::Assume(assumed, next) => self
                .summarise(*next, holes, introduced)
                .map(|(condition, terms)| (Term::and([assumed.clone(), condition]), terms)),
            Step::Exists(symbol, next) => {
                introduced.insert(*symbol, None);
                self.summarise(*next, holes, introduced)
            }
            Step::Bind(symbol, operand, next) => {
                if let Operand::Done(value) = operand
                    && let ExprKind::Individual(_) = value.kind()
                {
                    introduced.insert(*symbol, Some(value.clone()));
                }
                self.summarise(*next, holes, introduced)
            }
            Step::If(test, yes, no) => {
                match [yes, no].map(|side| self.summarise(*side, holes, introduced)) {
                    [Some(yes), Some(no)] => {
                        Some((test.ite(&yes.0, &no.0), choose(test, yes.1, no.1)))
                    }
                    [Some(yes), None] => Some((Term::and([test.clone(), yes.0]), yes.1)),
                    [None, Some(no)] => Some((Term::and([test.not(), no.0]), no.1)),
                    [None, None] => None,
                }
            }
            Step::Fork(alternatives) => alternatives
                .iter()
                .filter_map(|alternative| self.summarise(*alternative, holes, introduced))
                .reduce(|a, b| (Term::or([a.0, b.0.clone()]), choose(&b.0, b.1, a.1))),
        };
        if summary.is_none() {
            introduced.truncate(before);
        }
        summary
    }

    pub(super) fn build(&self, point: Point) -> Expr {
        let guarded = |test: Term, next| Expr::and([Expr::constraint(test), self.build(next)]);
        match &self.steps[point] {
            Step::Open => Expr::or([]),
            Step::Assume(..) => {
                let (assumed, next) = self.run_from(point, |step| match step {
                    Step::Assume(assumed, next) => Some((assumed.clone(), *next)),
                    _ => None,
                });
                guarded(Term::and(assumed), next)
            }
            Step::Exists(..) => {
                let (symbols, next) = self.run_from(point, |step| match step {
                    Step::Exists(symbol, next) => Some((*symbol, *next)),
                    _ => None,
                });
                Expr::exists(symbols, self.build(next))
            }
            Step::Bind(symbol, value, next) => {
                Expr::bind(*symbol, self.operand(value), self.build(*next))
            }
            Step::If(test, yes, no) => {
                Expr::or([guarded(test.clone(), *yes), guarded(test.not(), *no)])
            }
            Step::LookUp { table, symbols, keep, next } => {
                let rest = self.build(*next);
                if !keep && !symbols.iter().any(|symbol| rest.mentions(*symbol)) {
                    return rest;
                }
                table.apply([eta_reduced(symbols, rest)])
            }
            Step::Fork(alternatives) => Expr::or(alternatives.iter().map(|next| self.build(*next))),
            Step::Apply(relation, operands) => {
                relation.apply(operands.iter().map(|o| self.operand(o)))
            }
        }
    }

    /// The steps of one kind from `point` on, and the point after them. Building them one by one
    /// would take quadratic time.
    fn run_from<T>(
        &self,
        mut point: Point,
        take: impl Fn(&Step) -> Option<(T, Point)>,
    ) -> (Vec<T>, Point) {
        let mut taken = Vec::new();
        while let Some((item, next)) = take(&self.steps[point]) {
            taken.push(item);
            point = next;
        }
        (taken, point)
    }

    fn operand(&self, operand: &Operand) -> Expr {
        match operand {
            Operand::Done(expr) => expr.clone(),
            Operand::Lambda(parameters, body) => eta_reduced(parameters, self.build(*body)),
        }
    }
}

/// `fun x -> k x` is `k`. This is what makes a tail call pass its continuation on unchanged.
fn eta_reduced(parameters: &[Symbol], body: Expr) -> Expr {
    if let ExprKind::Apply(head, arguments) = body.kind()
        && let ExprKind::Symbol(relation) = head.kind()
        && !parameters.contains(relation)
        && arguments.iter().map(Expr::as_symbol).eq(parameters.iter().copied().map(Some))
    {
        return head.clone();
    }
    Expr::lambda(parameters.to_vec(), body)
}
