//! The program's own folds, such as `sum` or `sorted`, as measures of its data.
//!
//! A summary carries the value of each measure. Building or opening one relates that value to
//! those of its children, and a call of the function is known to return it. This is sound only
//! for a function that is total and pure, and so for structural recursion alone.

use hornpipe_logic::{Name, Sort, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Translator;
use super::flow::Flow;
use super::layout::Summary;
use super::path::Path;
use super::shapes::{Node, is_plain};
use super::value::Value;
use crate::{Binding, DataId, ExprId, ExprKind, Origin, Pattern, Primitive, Type, VarId};

/// Helpers are unfolded at every constructor, so a measure may be only this large with them.
const SIZE_LIMIT: usize = 300;

pub(super) struct Measure {
    pub(super) name: Name,
    pub(super) sort: Sort,
    definition: Definition,
}

enum Definition {
    Function {
        parameter: VarId,
        body: ExprId,
    },
    /// Whether a list of integers is in order.
    Order {
        ascending: bool,
    },
}

#[derive(Default)]
pub(super) struct Measures {
    by_node: FxHashMap<Node, Vec<Measure>>,
    /// For each measure's function, its position among those of its node.
    positions: FxHashMap<VarId, usize>,
    /// The functions that do not recurse, which a measure may call.
    helpers: FxHashMap<VarId, ExprId>,
}

impl Measures {
    pub(super) fn find(flow: &Flow) -> Self {
        let program = flow.program;
        let local = program.exprs.iter().flat_map(|expr| expr.kind.bindings());
        let mut measures = Self::default();
        for binding in program.top_level.iter().chain(local) {
            match binding {
                Binding::Value(var, value) => measures.helpers.extend([(*var, *value)]),
                Binding::Recursive(functions) => {
                    if let &[(var, function)] = functions.as_slice() {
                        measures.consider(flow, var, function);
                    }
                }
            }
        }
        let shapes = &flow.shapes;
        let is_list_of_integers = |node: &Node| {
            matches!(shapes.ty(*node), Type::Data(DataId::LIST, _))
                && *shapes.ty(shapes.part(*node, 0)) == Type::Int
        };
        for node in shapes.roots().filter(is_list_of_integers) {
            let orders =
                [("ascending", true), ("descending", false)].map(|(name, ascending)| Measure {
                    name: name.into(),
                    sort: Sort::Bool,
                    definition: Definition::Order { ascending },
                });
            measures.by_node.entry(node).or_insert_with(|| orders.into());
        }
        measures
    }

    fn consider(&mut self, flow: &Flow, var: VarId, function: ExprId) {
        let program = flow.program;
        let ExprKind::Function(parameters, body) = &program[function].kind else { return };
        let &[parameter] = parameters.as_slice() else { return };
        let sort = match program.types[program[*body].ty] {
            Type::Int => Sort::Int,
            Type::Bool => Sort::Bool,
            _ => return,
        };
        let mut review = Review {
            flow,
            measures: self,
            function: var,
            bound: FxHashSet::from_iter([parameter]),
            parameter,
            smaller: FxHashSet::default(),
            size: 0,
        };
        if program[var].origin == Origin::User
            && is_plain(&program.types, program[parameter].ty)
            && review.is_total(*body)
        {
            let known = self.by_node.entry(flow.variable(parameter)).or_default();
            self.positions.insert(var, known.len());
            known.push(Measure {
                name: program[var].name.clone(),
                sort,
                definition: Definition::Function { parameter, body: *body },
            });
        }
    }

    pub(super) fn of(&self, node: Node) -> &[Measure] {
        self.by_node.get(&node).map_or(&[], Vec::as_slice)
    }
}

/// Decides whether a function is a measure.
struct Review<'a> {
    flow: &'a Flow<'a>,
    measures: &'a Measures,
    function: VarId,
    parameter: VarId,
    bound: FxHashSet<VarId>,
    /// The variables that hold a proper part of the parameter.
    smaller: FxHashSet<VarId>,
    size: usize,
}

impl Review<'_> {
    fn is_total(&mut self, expr: ExprId) -> bool {
        use Primitive::*;
        let kind = &self.flow.program[expr].kind;
        self.size += 1;
        match kind {
            _ if self.size > SIZE_LIMIT => return false,
            ExprKind::Var(var) => return self.bound.contains(var),
            ExprKind::Apply(function, arguments) => {
                return self.is_total_call(*function, arguments);
            }
            ExprKind::Literal(_)
            | ExprKind::If(..)
            | ExprKind::Tuple(_)
            | ExprKind::GetField(..) => {}
            ExprKind::Primitive(
                Add | Subtract | Multiply | Divide | Remainder | Not | Equal | Less | LessEqual
                | Greater | GreaterEqual | Compare,
                _,
            ) => {}
            ExprKind::Let(bindings, _) => {
                self.bound
                    .extend(bindings.iter().flat_map(Binding::definitions).map(|(var, _)| var));
            }
            ExprKind::Match(scrutinee, arms) => {
                let scrutinee = self.variable(*scrutinee);
                let is_smaller = scrutinee.is_some_and(|var| self.smaller.contains(&var));
                for arm in arms {
                    self.bound.extend(arm.pattern.variables());
                    if is_smaller || scrutinee == Some(self.parameter) {
                        self.note_parts(&arm.pattern, is_smaller);
                    }
                }
            }
            _ => return false,
        }
        kind.children().into_iter().all(|child| self.is_total(child))
    }

    fn is_total_call(&mut self, function: ExprId, arguments: &[ExprId]) -> bool {
        let Some(function) = self.variable(function) else { return false };
        if function == self.function || self.measures.positions.contains_key(&function) {
            return self.variable(arguments[0]).is_some_and(|var| self.smaller.contains(&var));
        }
        match self.measures.helpers.get(&function).map(|helper| &self.flow.program[*helper].kind) {
            Some(ExprKind::Function(parameters, body)) if parameters.len() == arguments.len() => {
                self.bound.extend(parameters);
                arguments.iter().chain([body]).all(|part| self.is_total(*part))
            }
            _ => false,
        }
    }

    fn note_parts(&mut self, pattern: &Pattern, is_smaller: bool) {
        match pattern {
            _ if is_smaller => self.smaller.extend(pattern.variables()),
            Pattern::Bind(_, inner) => self.note_parts(inner, false),
            Pattern::Construct(..) => self.smaller.extend(pattern.variables()),
            _ => {}
        }
    }

    fn variable(&self, expr: ExprId) -> Option<VarId> {
        match self.flow.program[expr].kind {
            ExprKind::Var(var) => Some(var),
            _ => None,
        }
    }
}

impl Translator<'_> {
    /// The measures of a value whose `block` is in view on `path`.
    pub(super) fn measure(
        &mut self,
        node: Node,
        summary: &Value,
        block: &Value,
        path: &mut Path,
    ) -> Value {
        let outer = std::mem::take(&mut self.values);
        self.is_measuring = true;
        let measures = self.measures.of(node).iter().enumerate();
        let measures = measures.map(|(position, measure)| match measure.definition {
            Definition::Function { parameter, body } => {
                self.values.insert(parameter, summary.clone());
                self.value(body, path).expect("a measure returns")
            }
            Definition::Order { ascending } => is_in_order(block, ascending, position).into(),
        });
        let measures = measures.collect();
        self.is_measuring = false;
        self.values = outer;
        measures
    }

    /// What `function` returns on `argument`, if it is a measure.
    pub(super) fn measured(&self, function: ExprId, argument: &Value) -> Option<Value> {
        let ExprKind::Var(var) = self.program[function].kind else { return None };
        let position = self.measures.positions.get(&var)?;
        Some(argument[Summary::MEASURES][*position].clone())
    }

    pub(super) fn call_in_measure(
        &mut self,
        function: ExprId,
        arguments: Vec<Value>,
        path: &mut Path,
    ) -> Option<Value> {
        let program = self.program;
        if let ExprKind::Var(var) = program[function].kind
            && let Some(helper) = self.measures.helpers.get(&var)
            && let ExprKind::Function(parameters, body) = &program[*helper].kind
        {
            self.values.extend(parameters.iter().copied().zip(arguments));
            return self.value(*body, path);
        }
        self.measured(function, &arguments[0])
    }
}

/// Whether the list with this block is in order, given that measure `position` says so of its tail.
fn is_in_order(block: &Value, ascending: bool, position: usize) -> Term {
    let [first, tail, _address] = block.parts() else { return true.into() };
    let (first, second) = (first.term(), tail.at(&[Summary::HEADS, 1, 0]).term());
    let step = if ascending { first.le(second) } else { second.le(first) };
    let rest = Term::and([step, tail[Summary::MEASURES][position].term().clone()]);
    Term::int(1).le(tail[Summary::SIZE].term()).implies(&rest)
}
