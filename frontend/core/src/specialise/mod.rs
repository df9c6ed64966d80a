//! From programs to first-order pointer programs, by partial evaluation.
//!
//! Closures, tuples and the mutable fields of blocks that are not cells are known while we
//! evaluate, so they leave only variables behind. A function is inlined, becomes a loop, or gets a
//! procedure for each shape of its arguments; one that is stored becomes data. Every run of the program has a counterpart in the
//! result: what cannot be followed is forgotten where that is sound, and refused where it is not.
//!
//! | in OCaml | in the pointer program |
//! |---|---|
//! | a closure | its code is known, and what it captures becomes parameters |
//! | one that is stored, or grows with a recursion | a datatype, with a constructor for each such closure of its type |
//! | a reference, or a mutable record that is not a cell | variables; any value once it is in a list, an array or a cell |
//! | a cell, its type's constant, an `option` of a cell | an address, or nil |
//! | immutable data | a term of a datatype |
//! | an array, a string, a float | its length; a number that identifies it; nothing |
//! | an exception | a further exit if a handler may catch it, and otherwise a failure on the spot |
//! | a function in a contract | a total function of the logic |

mod block;
mod call;
mod compare;
mod contract;
mod expression;
mod graph;
mod layout;
mod pattern;
mod primitive;
mod procedure;
mod scopes;
mod shape;
mod stored;
mod term;
mod tidy;
mod value;

use std::collections::BTreeSet;
use std::sync::Arc;

use hornpipe_logic::heap::{Definitions, Shape, ShapeId};
use hornpipe_logic::pointer::{self, Action, Exit, ProcedureId};
use hornpipe_logic::{Diagnostic, Function, FunctionId, Span, all_inhabited};
use index_vec::{IndexVec, index_vec};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::graph::{Graph, Mode, Path};
use self::layout::Layouts;
use self::procedure::{Interface, Key, Table};
use self::scopes::Scopes;
use self::term::Defined;
use self::value::{Environment, Functions};
use crate::{Entry, ExprId, ExprKind, Literal, PredicateId, Program, Type, TypeId};

/// The most expressions that one pass may evaluate.
const FUEL: usize = 1_000_000;

/// Which functions keep a procedure of their own. Those with a specification always do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Inlining {
    /// As few as possible, which leaves least to infer.
    Eager,
    /// Also those that the user defines at the top level, so that each can be described.
    Sparing,
}

type Result<T> = std::result::Result<T, Diagnostic>;

/// Specialises `program`, or names the construct that stands in the way.
pub fn specialise(program: &Program, inlining: Inlining) -> Result<pointer::Program> {
    let scopes = Scopes::new(program);
    let (mut layouts, mut lessons) = (Layouts::new(program.types.clone(), &[]), Lessons::default());
    let strings = program.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Literal(Literal::String(bytes)) => Some(bytes.clone()),
        _ => None,
    });
    let mut strings = strings.collect();
    loop {
        let mut pass = Specialiser {
            source: program,
            scopes: &scopes,
            inlining,
            layouts: &mut layouts,
            lessons: &mut lessons,
            strings: &mut strings,
            has_learnt: false,
            fuel: FUEL,
            graph: Graph::default(),
            building: Vec::new(),
            code: Table::default(),
            terms: Table::default(),
            constants: Environment::default(),
            functions: IndexVec::new(),
            defined: FxHashMap::default(),
            shapes: IndexVec::new(),
            predicates: FxHashMap::default(),
        };
        let entry = pass.whole_program();
        if !pass.has_learnt {
            return pass.finish(entry?);
        }
        if lessons.stored.len() > layouts.closures.len() {
            layouts = Layouts::new(layouts.types, &Vec::from_iter(lessons.stored.clone()));
            lessons.interfaces.clear();
        }
    }
}

/// What a pass found out too late. Each pass that learns something is done again.
#[derive(Default)]
struct Lessons {
    /// Where blocks are made that we lose track of. Their fields then hold any value.
    forgotten: FxHashSet<ExprId>,
    /// Functions that call themselves last, but on arguments of another shape.
    not_loops: FxHashSet<ExprId>,
    /// Functions whose arguments would take ever new shapes.
    growing: FxHashSet<ExprId>,
    /// The types of functions that must be data.
    stored: BTreeSet<TypeId>,
    interfaces: FxHashMap<Key, Interface>,
}

struct Specialiser<'a> {
    source: &'a Program,
    scopes: &'a Scopes,
    inlining: Inlining,
    layouts: &'a mut Layouts,
    lessons: &'a mut Lessons,
    /// A string stands for its position here, or else for some greater number.
    strings: &'a mut IndexSet<Arc<[u8]>, FxBuildHasher>,
    has_learnt: bool,
    fuel: usize,
    /// The procedure that is being built.
    graph: Graph,
    /// The functions whose bodies are being evaluated, outermost first.
    building: Vec<ExprId>,
    code: Table,
    /// The procedures that terms call. They end up as `functions`.
    terms: Table,
    /// The values of the top level that are the same in every run.
    constants: Environment,
    functions: IndexVec<FunctionId, Function>,
    defined: FxHashMap<ProcedureId, Option<Defined>>,
    shapes: IndexVec<ShapeId, Shape>,
    /// By the types of their arguments.
    predicates: FxHashMap<(PredicateId, Vec<TypeId>), ShapeId>,
}

impl Specialiser<'_> {
    /// A procedure that runs the top level and then any one entry.
    fn whole_program(&mut self) -> Result<ProcedureId> {
        let source = self.source;
        let mut state = Some((self.graph.start(), Environment::default()));
        for binding in &source.top_level {
            let Some((path, environment)) = state else { break };
            let mut states = self.binding(binding, environment, path)?;
            if states.len() > 1 {
                return Err(self.refuse("a top-level value that is one of several functions"));
            }
            state = states.pop();
            for (var, _) in binding.definitions() {
                let value = state.as_ref().and_then(|(_, it)| it.values.get(&var));
                let constant = value.filter(|value| value.is_constant()).cloned();
                self.constants.values.extend(constant.map(|value| (var, value)));
            }
        }
        if let Some((path, environment)) = state {
            let paths = self.graph.any_of(source.entries.len().max(1), path);
            let mut entries = source.entries.iter();
            for path in paths {
                match entries.next() {
                    Some(entry) => self.entry(entry, environment.clone(), path)?,
                    None => self.graph.end(Action::Leave(Exit::RETURN, Vec::new()), path),
                }
            }
        }
        let graph = std::mem::take(&mut self.graph);
        self.add_idle_predicates();
        let procedure = graph.finish("the program".into(), Span::default(), 0, index_vec![vec![]]);
        Ok(self.code.procedures.push(Some(procedure)))
    }

    fn entry(&mut self, entry: &Entry, mut environment: Environment, mut path: Path) -> Result<()> {
        self.graph.here = self.source[entry.body].span;
        let globals: BTreeSet<_> =
            path.fields.keys().map(|id| self.graph.fields[*id].site).collect();
        for input in &entry.inputs {
            let ty = self.layouts.concrete(self.source[input.var].ty, &environment.types);
            // An input may be a global, or hold one.
            for site in &globals {
                let ExprKind::Construct(made, _) = self.source[*site].kind else { continue };
                let is_it = |it: &Type| matches!(it, Type::Data(data, _) if *data == made.data);
                if self.layouts.types.contains(ty, is_it) {
                    self.forget(*site);
                }
            }
            let value = self.arbitrary(ty, Functions::Harmless, &mut path);
            self.bind(input.var, value, &mut environment);
        }
        for (path, _) in self.evaluate(entry.body, &environment, path)? {
            self.graph.end(Action::Leave(Exit::RETURN, Vec::new()), path);
        }
        Ok(())
    }

    fn finish(self, entry: ProcedureId) -> Result<pointer::Program> {
        if !all_inhabited(&self.layouts.datatypes) {
            return Err(self.refuse("a type that has no finite value"));
        }
        let procedures = self.code.procedures.into_iter().flatten().map(tidy::tidy);
        Ok(pointer::Program {
            datatypes: self.layouts.datatypes.clone(),
            functions: self.functions,
            definitions: Definitions { records: self.layouts.records.clone(), shapes: self.shapes },
            procedures: procedures.collect(),
            entries: vec![entry],
        })
    }

    fn spend(&mut self) -> Result<()> {
        let fuel = self.fuel.checked_sub(1);
        self.fuel =
            fuel.ok_or_else(|| self.refuse("a program that grows too large when specialised"))?;
        Ok(())
    }

    fn forget(&mut self, site: ExprId) {
        self.has_learnt |= self.lessons.forgotten.insert(site);
    }

    fn refuse(&self, what: &str) -> Diagnostic {
        Diagnostic::new(self.graph.here, what)
    }

    fn table(&mut self) -> &mut Table {
        match self.graph.mode {
            Mode::Code => &mut self.code,
            Mode::Term => &mut self.terms,
        }
    }
}
