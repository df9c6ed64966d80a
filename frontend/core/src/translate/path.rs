//! Paths through a function's body: how they advance, split and join again.

use std::rc::Rc;

use hornpipe_logic::hochc::{Expr, HigherSort, Symbol};
use hornpipe_logic::{Sort, Term};

use super::Translator;
use super::formula::{Operand, Point, Step};
use super::shapes::Node;
use super::value::{Layout, Value};
use crate::ConstructorId;

/// A larger term gets a name, so that repeating it costs little.
const TERM_LIMIT: u32 = 24;

/// A point of the formula, and what is known there.
#[derive(Clone)]
pub(super) struct Path {
    pub(super) point: Point,
    /// The state of each region that the function may touch.
    pub(super) store: im::OrdMap<Node, Value>,
    /// The values of recursive datatypes that were built or taken apart on the way, latest first.
    pub(super) views: Option<Rc<View>>,
}

pub(super) struct View {
    pub(super) value: Value,
    pub(super) constructor: ConstructorId,
    pub(super) block: Value,
    pub(super) earlier: Option<Rc<View>>,
}

/// One way in which an expression ends.
pub(super) struct Exit {
    pub(super) value: Value,
    pub(super) path: Path,
}

/// A point before some paths split, at which they can be joined.
pub(super) struct Mark {
    path: Path,
    /// Symbols from this one on are not in scope at the mark.
    first_local: Symbol,
}

impl Translator<'_> {
    /// The start of a new body.
    pub(super) fn start(&mut self) -> Path {
        Path { point: self.formula.hole(), store: im::OrdMap::new(), views: None }
    }

    /// What is known on `path`, at a point that is still to be connected.
    pub(super) fn offshoot(&mut self, path: &Path) -> Path {
        Path { point: self.formula.hole(), ..path.clone() }
    }

    pub(super) fn assume(&mut self, assumed: Term, path: &mut Path) {
        if assumed.as_bool() != Some(true) {
            self.formula.advance(&mut path.point, |next| Step::Assume(assumed, next));
        }
    }

    /// The paths on which `test` holds and fails, unless it plainly cannot.
    pub(super) fn branch(&mut self, test: &Term, path: Path) -> (Option<Path>, Option<Path>) {
        match test.as_bool() {
            Some(true) => (Some(path), None),
            Some(false) => (None, Some(path)),
            None => {
                let (yes, no) = (self.offshoot(&path), self.offshoot(&path));
                self.formula.close(path.point, Step::If(test.clone(), yes.point, no.point));
                (Some(yes), Some(no))
            }
        }
    }

    pub(super) fn fork(&mut self, path: Path, count: usize) -> Vec<Path> {
        let paths: Vec<_> = (0..count).map(|_| self.offshoot(&path)).collect();
        self.formula.close(path.point, Step::Fork(paths.iter().map(|path| path.point).collect()));
        paths
    }

    pub(super) fn continuation(&mut self, name: &str, sort: HigherSort) -> Symbol {
        let symbol = self.problem.declare(name, sort);
        self.problem.symbols[symbol].is_continuation = true;
        symbol
    }

    /// A new symbol, which is added to `symbols`, as a value.
    fn variable(&mut self, name: &str, sort: HigherSort, symbols: &mut Vec<Symbol>) -> Value {
        let symbol = self.problem.declare(name, sort.clone());
        symbols.push(symbol);
        match sort {
            HigherSort::First(sort) => Term::var(symbol.raw(), sort).into(),
            HigherSort::Relation(_) => Value::Relation(Expr::symbol(symbol)),
        }
    }

    /// A value made of new symbols, which are added to `symbols`.
    pub(super) fn parameter(
        &mut self,
        name: &str,
        layout: &Layout,
        symbols: &mut Vec<Symbol>,
    ) -> Value {
        layout.fill(&mut |label, sort| {
            let words = [name].into_iter().chain(label.split_whitespace().rev());
            self.variable(&itertools::join(words, "_"), sort.clone(), symbols)
        })
    }

    /// Any value of a first-order layout.
    pub(super) fn unknown(&mut self, name: &str, layout: &Layout, path: &mut Path) -> Value {
        let mut symbols = Vec::new();
        let value = self.parameter(name, layout, &mut symbols);
        for symbol in symbols {
            self.formula.advance(&mut path.point, |next| Step::Exists(symbol, next));
        }
        value
    }

    pub(super) fn unknown_term(&mut self, name: &str, sort: Sort, path: &mut Path) -> Term {
        self.unknown(name, &Layout::individual("", sort), path).term().clone()
    }

    /// Names the relation over `parameters` whose formula starts at `body`.
    pub(super) fn define(
        &mut self,
        name: &str,
        parameters: Vec<Symbol>,
        body: Point,
        path: &mut Path,
    ) -> Value {
        let symbol = self.problem.declare(name, self.problem.sort_over(&parameters));
        let relation = Operand::Lambda(parameters, body);
        self.formula.advance(&mut path.point, |next| Step::Bind(symbol, relation, next));
        Value::Relation(Expr::symbol(symbol))
    }

    /// The same value, with names for its large terms.
    pub(super) fn abbreviate(&mut self, name: &str, value: Value, path: &mut Path) -> Value {
        let is_large = |leaf: &Value| leaf.as_term().is_some_and(|term| term.size() > TERM_LIMIT);
        if !value.leaves().into_iter().any(is_large) {
            return value;
        }
        value.map(&mut |leaf| {
            if !is_large(leaf) {
                return leaf.clone();
            }
            let mut symbols = Vec::new();
            let named = self.variable(name, self.problem.sort_of(&leaf.expr()), &mut symbols);
            let term = Operand::Done(leaf.expr());
            self.formula.advance(&mut path.point, |next| Step::Bind(symbols[0], term, next));
            named
        })
    }

    /// Ends `path` by passing `value` to `continuation`.
    pub(super) fn jump(&mut self, continuation: Symbol, value: &Value, path: &Path) {
        let call = Expr::symbol(continuation).apply(value.arguments());
        self.formula.close(path.point, Step::Apply(call, vec![]));
    }

    pub(super) fn mark(&mut self, path: &mut Path) -> Mark {
        let mark = Mark { path: path.clone(), first_local: self.problem.symbols.next_idx() };
        self.formula.advance(&mut path.point, |next| Step::Fork(vec![next]));
        mark
    }

    /// One exit that stands for all of `exits`, which split after `mark`.
    pub(super) fn join(&mut self, mark: &Mark, exits: Vec<Exit>) -> Option<Exit> {
        self.merge(mark, exits).unwrap_or_else(|exits| Some(self.meet(mark, &exits)))
    }

    pub(super) fn join_paths(&mut self, mark: &Mark, paths: Vec<Path>) -> Option<Path> {
        let exits = paths.into_iter().map(|path| Exit { value: Value::unit(), path }).collect();
        Some(self.join(mark, exits)?.path)
    }

    /// Joins `exits` by conditional terms, or gives them back if that cannot be done.
    pub(super) fn merge(
        &mut self,
        mark: &Mark,
        mut exits: Vec<Exit>,
    ) -> Result<Option<Exit>, Vec<Exit>> {
        if exits.len() <= 1 {
            return Ok(exits.pop());
        }
        let Difference { common, varying, by_exit } = self.difference(mark, &exits);
        let holes = exits.iter().zip(&by_exit).map(|(exit, leaves)| {
            let terms = leaves.parts().iter().map(|leaf| leaf.as_term().cloned());
            Some((exit.path.point, terms.collect::<Option<_>>()?))
        });
        let holes: Option<_> = holes.collect();
        let Some(merged) = holes.and_then(|holes| self.formula.merge(mark.path.point, holes))
        else {
            return Err(exits);
        };
        let mut path = self.offshoot(&mark.path);
        self.formula.insert(mark.path.point, |others| Step::Fork(vec![others, path.point]));
        for (symbol, definition) in merged.introduced {
            self.formula.advance(&mut path.point, |next| match definition {
                Some(term) => Step::Bind(symbol, Operand::Done(term), next),
                None => Step::Exists(symbol, next),
            });
        }
        self.assume(merged.condition, &mut path);
        let terms =
            self.abbreviate("v", merged.terms.into_iter().map(Value::Term).collect(), &mut path);
        Ok(Some(unpack(&common, &varying, terms.parts(), path)))
    }

    /// Joins `exits` by a continuation that they all call.
    pub(super) fn meet(&mut self, mark: &Mark, exits: &[Exit]) -> Exit {
        let Difference { common, varying, by_exit } = self.difference(mark, exits);
        let mut symbols = Vec::new();
        let parameters = by_exit[0]
            .map(&mut |leaf| self.variable("v", self.problem.sort_of(&leaf.expr()), &mut symbols));
        let join = self.continuation("join", self.problem.sort_over(&symbols));
        for (exit, leaves) in exits.iter().zip(&by_exit) {
            self.jump(join, leaves, &exit.path);
        }
        let path = self.offshoot(&mark.path);
        let rest = Operand::Lambda(symbols, path.point);
        self.formula.insert(mark.path.point, |next| Step::Bind(join, rest, next));
        unpack(&common, &varying, parameters.parts(), path)
    }

    fn difference(&self, mark: &Mark, exits: &[Exit]) -> Difference {
        let pack = |exit: &Exit| {
            [&exit.value].into_iter().chain(exit.path.store.values()).cloned().collect()
        };
        let packed: Vec<Value> = exits.iter().map(pack).collect();
        let leaves: Vec<_> = packed.iter().map(Value::leaves).collect();
        let in_scope = |leaf: &Value| {
            self.problem.captured(&leaf.expr()).iter().all(|symbol| *symbol < mark.first_local)
        };
        let varying: Vec<_> = (leaves[0].iter().enumerate())
            .map(|(i, leaf)| {
                !(leaves.iter().all(|all| all[i].is_identical(leaf)) && in_scope(leaf))
            })
            .collect();
        let by_exit = leaves.iter().map(|all| {
            all.iter()
                .zip(&varying)
                .filter(|(_, varies)| **varies)
                .map(|(l, _)| (*l).clone())
                .collect()
        });
        Difference { by_exit: by_exit.collect(), varying, common: packed[0].clone() }
    }
}

/// How the values and stores of some exits differ.
struct Difference {
    /// The value and the states of one of them.
    common: Value,
    /// For each leaf of that, whether it has to be passed on.
    varying: Vec<bool>,
    /// Those leaves, for each exit.
    by_exit: Vec<Value>,
}

fn unpack(common: &Value, varying: &[bool], passed: &[Value], mut path: Path) -> Exit {
    let (mut varying, mut passed) = (varying.iter(), passed.iter());
    let packed = common.map(&mut |leaf| match varying.next() {
        Some(true) => passed.next().unwrap_or(leaf).clone(),
        _ => leaf.clone(),
    });
    path.store = path.store.keys().copied().zip(packed.parts()[1..].iter().cloned()).collect();
    Exit { value: packed[0].clone(), path }
}
