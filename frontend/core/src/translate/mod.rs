//! From programs to higher-order Horn clauses.
//!
//! A function becomes a relation in continuation-passing style: `f x k` says that calling `f` on
//! `x` can fail, when `k r` says that the rest of the run can fail on the result `r`. The goal
//! says that a run can fail, so the program is safe if the problem is solvable. Mutable state is
//! passed in and out of the functions that touch it, and a handler is a second continuation.
//!
//! Every run of the program has a counterpart in the problem. The converse fails where a value is
//! summarised or opaque, so an unsolvable problem never shows that a program is unsafe.

mod arbitrary;
mod compare;
mod data;
mod effects;
mod expression;
mod flow;
mod formula;
mod function;
mod handlers;
mod instantiate;
pub(crate) mod knots;
mod layout;
mod measure;
mod path;
mod pattern;
mod primitive;
mod reuse;
mod shapes;
mod signature;
mod state;
mod types;
mod value;

use std::collections::BTreeSet;
use std::sync::Arc;

use hornpipe_logic::hochc::{Expr, Problem};
use hornpipe_logic::{CheckId, Diagnostic, Term};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use self::effects::Effects;
use self::flow::Flow;
use self::formula::{Formula, Step};
use self::layout::Layouts;
use self::measure::Measures;
use self::path::{Exit, Mark, Path};
use self::signature::Signature;
use self::value::Value;
use crate::{Program, VarId};

/// With more pairs of an uncaught exception and a check to blame, the exceptions are joined first.
const MOST_BLAMES: usize = 32;

/// How lists, trees, arrays and strings are represented.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Encoding {
    /// By their size alone, unless they hold functions. The clauses need only integers.
    Sized,
    /// By their size, and a relation that holds of their elements.
    Refined,
    /// By their size, their first element, and measures: the program's own folds over them, or else
    /// whether they are in order.
    Measured,
    /// By all that [`Self::Refined`] and [`Self::Measured`] have.
    Combined,
    /// As SMT datatypes and arrays, unless they hold functions.
    Exact,
}

impl Encoding {
    /// Every encoding, from coarse to precise.
    pub const ALL: [Self; 5] =
        [Self::Sized, Self::Refined, Self::Measured, Self::Combined, Self::Exact];

    fn has_measures(self) -> bool {
        matches!(self, Self::Measured | Self::Combined)
    }

    fn forgets_elements(self) -> bool {
        matches!(self, Self::Sized | Self::Measured)
    }
}

/// A program as a safety problem.
pub struct Translation {
    /// No check fails unless this problem can reach its label.
    pub problem: Problem,
    /// The checks in the code that the top level or an entry refers to.
    pub used_checks: BTreeSet<CheckId>,
    signatures: Vec<Signature>,
}

/// Translates `program`, or names the construct that has no translation.
pub fn translate(program: &Program, encoding: Encoding) -> Result<Translation, Diagnostic> {
    let program = &reuse::reuse_matched_lists(instantiate::instantiate(program)?);
    let flow = &Flow::new(program)?;
    let effects = &Effects::new(flow);
    let measures =
        &if encoding.has_measures() { Measures::find(flow) } else { Measures::default() };
    let layouts = &Layouts::new(flow, effects, measures, encoding)?;
    let mut translator = Translator {
        program,
        flow,
        effects,
        measures,
        layouts,
        problem: Problem { datatypes: layouts.datatypes.clone(), ..Problem::default() },
        formula: Formula::default(),
        values: FxHashMap::default(),
        raised: Vec::new(),
        is_measuring: false,
        strings: IndexSet::default(),
        signatures: Vec::new(),
    };
    translator.problem.goal = translator.goal();
    let Translator { problem, signatures, .. } = translator;
    debug_assert_eq!(problem.check_sorts(), Ok(()));
    Ok(Translation { problem, used_checks: flow.used_checks.clone(), signatures })
}

struct Translator<'a> {
    program: &'a Program,
    flow: &'a Flow<'a>,
    effects: &'a Effects,
    measures: &'a Measures,
    layouts: &'a Layouts<'a>,
    problem: Problem,
    formula: Formula,
    values: FxHashMap<VarId, Value>,
    /// The exceptions that are on their way to the nearest handler, or out of the function.
    raised: Vec<Exit>,
    /// Whether the body of a measure is being evaluated for a constructor.
    is_measuring: bool,
    strings: IndexSet<Arc<[u8]>, FxBuildHasher>,
    signatures: Vec<Signature>,
}

impl Translator<'_> {
    fn goal(&mut self) -> Expr {
        let mut path = self.start();
        let root = path.point;
        let mark = self.mark(&mut path);
        self.open_regions(&self.effects.globals, &mut path);
        if self.bindings(&self.program.top_level, true, &mut path).is_some() {
            let entries = &self.program.entries;
            for (entry, mut path) in entries.iter().zip(self.fork(path, entries.len())) {
                for input in &entry.inputs {
                    let name = &self.program[input.var].name;
                    let value = self.arbitrary(self.flow.variable(input.var), name, &mut path);
                    self.values.insert(input.var, value);
                }
                self.exits(entry.body, path);
            }
        }
        self.blame_escaped(&mark);
        self.formula.build(root)
    }

    /// Fails with the check that each uncaught exception comes from. They all split after `mark`.
    fn blame_escaped(&mut self, mark: &Mark) {
        let origins = self.raised.drain(..).map(|Exit { value, path }| Exit {
            value: value[0].clone(),
            path: Path { store: im::OrdMap::new(), ..path },
        });
        let mut origins: Vec<_> = origins.collect();
        if origins.len() * self.flow.catchable_checks.len() > MOST_BLAMES {
            origins = vec![self.meet(mark, &origins)];
        }
        for escaped in origins {
            let origin = escaped.value.term();
            let failures = self.flow.catchable_checks.iter().map(|check| {
                let is_origin = origin.equals(&Term::int(check.raw()));
                Expr::and([Expr::constraint(is_origin), Expr::fail(*check)])
            });
            self.formula.close(escaped.path.point, Step::Apply(Expr::or(failures), vec![]));
        }
    }

    fn fail(&mut self, check: CheckId, path: &Path) {
        self.formula.close(path.point, Step::Apply(Expr::fail(check), vec![]));
    }
}
