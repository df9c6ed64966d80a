//! Gives each expression of a monomorphic program its node, and notes what each function does.

use std::collections::BTreeSet;

use hornpipe_logic::{CheckId, Diagnostic, Name, Span};
use rustc_hash::FxHashMap;

use super::handlers::Handlers;
use super::shapes::{Node, Shapes};
use crate::{
    Arm, Binding, DataId, Expr, ExprId, ExprKind, Origin, Pattern, Primitive, Program, Type, VarId,
};

/// What a function's body, or the top level, does itself.
#[derive(Default)]
pub(super) struct Activity {
    pub(super) reads: Vec<Node>,
    pub(super) writes: Vec<Node>,
    pub(super) allocations: Vec<Allocation>,
    /// The arrows that it applies.
    pub(super) calls: Vec<Node>,
    /// Whether it raises an exception that some handler may catch.
    pub(super) raises: bool,
}

pub(super) enum Allocation {
    One(Node),
    /// Alternatives, of which a run takes one.
    Either(Vec<Vec<Allocation>>),
}

pub(super) struct Function {
    pub(super) expr: ExprId,
    /// The arrow whose application runs the body.
    pub(super) arrow: Node,
    pub(super) activity: Activity,
}

pub(super) struct Flow<'a> {
    pub(super) program: &'a Program,
    pub(super) shapes: Shapes,
    pub(super) handlers: Handlers,
    /// Inner functions and callees come first.
    pub(super) functions: Vec<Function>,
    pub(super) top_level: Activity,
    /// Regions with cells that the program did not allocate, and of which there may be several.
    pub(super) foreign: Vec<Node>,
    pub(super) used_checks: BTreeSet<CheckId>,
    /// The checks of raises that go to a handler first.
    pub(super) catchable_checks: BTreeSet<CheckId>,
    pub(super) exn: Node,
    /// Regions with any cell that the program did not allocate.
    received: Vec<Node>,
    region_names: FxHashMap<Node, Name>,
    /// The front end refuses these, but only here are all types known.
    compares_functions: Option<Span>,
    exprs: FxHashMap<ExprId, Node>,
    variables: FxHashMap<VarId, Node>,
}

impl<'a> Flow<'a> {
    pub(super) fn new(program: &'a Program) -> Result<Self, Diagnostic> {
        let mut shapes = Shapes::new(program.types.clone());
        let exn = shapes.types.intern(Type::Data(DataId::EXN, vec![]));
        let mut flow = Self {
            program,
            exn: shapes.fresh(exn),
            shapes,
            handlers: Handlers::new(program),
            functions: Vec::new(),
            top_level: Activity::default(),
            foreign: Vec::new(),
            used_checks: BTreeSet::new(),
            catchable_checks: BTreeSet::new(),
            received: Vec::new(),
            region_names: FxHashMap::default(),
            compares_functions: None,
            exprs: FxHashMap::default(),
            variables: FxHashMap::default(),
        };
        let mut activity = Activity::default();
        flow.bindings(&program.top_level, &mut activity);
        let globals = program.top_level.iter().flat_map(Binding::definitions);
        let globals: Vec<_> = globals.map(|(var, _)| flow.variable(var)).collect();
        let mut alternatives = Vec::new();
        for entry in &program.entries {
            let earlier = std::mem::take(&mut activity.allocations);
            let inputs = entry.inputs.iter().map(|input| flow.declare(input.var));
            let inputs = inputs.collect::<Vec<_>>();
            flow.receive(&inputs, &globals, &mut activity);
            flow.infer(entry.body, &mut activity);
            alternatives.push(std::mem::replace(&mut activity.allocations, earlier));
        }
        activity.allocations.push(Allocation::Either(alternatives));
        flow.top_level = activity;
        flow.exn = flow.shapes.find(flow.exn);
        for (var, variable) in program.variables.iter_enumerated() {
            if variable.origin == Origin::User && flow.variables.contains_key(&var) {
                flow.region_names
                    .entry(flow.variable(var))
                    .or_insert_with(|| variable.name.clone());
            }
        }
        match flow.compares_functions {
            Some(span) => {
                Err(Diagnostic::new(span, "a comparison of values that may hold functions"))
            }
            None => Ok(flow),
        }
    }

    pub(super) fn expr(&self, expr: ExprId) -> Node {
        self.shapes.find(self.exprs[&expr])
    }

    pub(super) fn variable(&self, var: VarId) -> Node {
        self.shapes.find(self.variables[&var])
    }

    /// The name of a variable that holds a cell of the region.
    pub(super) fn region_name(&self, region: Node) -> Name {
        self.region_names.get(&region).cloned().unwrap_or_else(|| "cell".into())
    }

    pub(super) fn receives_from_outside(&self, region: Node) -> bool {
        self.received.iter().any(|received| self.shapes.find(*received) == region)
    }

    /// Every node that an expression or a variable has, with a place where it does.
    pub(super) fn placed_nodes(&self) -> impl Iterator<Item = (Node, Span)> {
        let exprs = self.program.exprs.iter_enumerated();
        let exprs = exprs.filter_map(|(id, expr)| Some((self.exprs.get(&id)?, expr.span)));
        let variables = self.program.variables.iter_enumerated();
        let variables =
            variables.filter_map(|(id, var)| Some((self.variables.get(&id)?, var.span)));
        exprs.chain(variables).map(|(node, span)| (self.shapes.find(*node), span))
    }

    /// Notes values that come from outside. A mutable one may be any other of its type that the
    /// caller can reach: another of these, or one in `globals`.
    fn receive(&mut self, values: &[Node], globals: &[Node], activity: &mut Activity) {
        let regions = |shapes: &Shapes, from: &[Node]| {
            let reached = shapes.reachable(from.iter().copied(), |_| []).into_iter();
            reached.filter(|node| shapes.is_region(*node)).collect::<BTreeSet<_>>()
        };
        let incoming = regions(&self.shapes, values);
        if incoming.is_empty() {
            return;
        }
        let known = &incoming | &regions(&self.shapes, globals);
        for (&region, &other) in itertools::iproduct!(&incoming, &known) {
            if self.shapes.type_id(region) == self.shapes.type_id(other) {
                self.shapes.unify(region, other);
            }
        }
        self.received.extend(incoming);
        values.iter().for_each(|value| self.count_received(*value, activity));
    }

    fn count_received(&mut self, node: Node, activity: &mut Activity) {
        let parts = self.shapes.parts(node);
        if let Type::Tuple(_) = self.shapes.ty(node) {
            return parts.into_iter().for_each(|part| self.count_received(part, activity));
        }
        if self.shapes.is_region(node) {
            activity.writes.push(node);
            activity.allocations.push(Allocation::One(node));
        }
        let inside = self.shapes.reachable(parts, |_| []).into_iter();
        self.foreign.extend(inside.filter(|node| self.shapes.is_region(*node)));
    }

    fn declare(&mut self, var: VarId) -> Node {
        let node = self.shapes.fresh(self.program[var].ty);
        self.variables.insert(var, node);
        node
    }

    fn bindings(&mut self, bindings: &[Binding], activity: &mut Activity) {
        for binding in bindings {
            match binding {
                Binding::Value(var, value) => {
                    let node = self.infer(*value, activity);
                    self.variables.insert(*var, node);
                }
                Binding::Recursive(functions) => {
                    for (var, _) in functions {
                        self.declare(*var);
                    }
                    for (var, function) in functions {
                        self.expect(*function, self.variable(*var), activity);
                    }
                }
            }
        }
    }

    fn expect(&mut self, expr: ExprId, node: Node, activity: &mut Activity) {
        let found = self.infer(expr, activity);
        self.shapes.unify(node, found);
    }

    fn infer(&mut self, id: ExprId, activity: &mut Activity) -> Node {
        let expr = &self.program[id];
        let node = match &expr.kind {
            ExprKind::Var(var) => self.variable(*var),
            ExprKind::Function(parameters, body) => self.function(id, parameters, *body),
            ExprKind::Apply(function, arguments) => {
                let mut node = self.infer(*function, activity);
                for argument in arguments {
                    activity.calls.push(node);
                    self.expect(*argument, self.shapes.part(node, 0), activity);
                    node = self.shapes.part(node, 1);
                }
                node
            }
            ExprKind::Let(bindings, body) => {
                self.bindings(bindings, activity);
                self.infer(*body, activity)
            }
            ExprKind::GetField(block, constructor, field) => {
                let block = self.infer(*block, activity);
                if self.program.types[*constructor].fields[*field].mutable {
                    activity.reads.push(block);
                }
                self.shapes.fields(block, *constructor)[*field]
            }
            _ => {
                let node = self.shapes.fresh(expr.ty);
                self.constrain(id, node, activity);
                node
            }
        };
        self.exprs.insert(id, node);
        node
    }

    fn function(&mut self, expr: ExprId, parameters: &[VarId], body: ExprId) -> Node {
        let nodes = parameters.iter().map(|p| self.declare(*p)).collect::<Vec<_>>();
        let mut activity = Activity::default();
        let mut node = self.infer(body, &mut activity);
        let mut innermost = None;
        for from in nodes.into_iter().rev() {
            let ty = Type::Arrow(self.shapes.type_id(from), self.shapes.type_id(node));
            let ty = self.shapes.types.intern(ty);
            node = self.shapes.add(ty, vec![from, node]);
            innermost.get_or_insert(node);
        }
        self.functions.push(Function { expr, arrow: innermost.unwrap_or(node), activity });
        node
    }

    /// Ties the parts of an expression to its own `node`.
    fn constrain(&mut self, id: ExprId, node: Node, activity: &mut Activity) {
        let program = self.program;
        let allocate = |activity: &mut Activity| {
            activity.writes.push(node);
            activity.allocations.push(Allocation::One(node));
        };
        let mut parts = Vec::new();
        match &program[id].kind {
            ExprKind::Tuple(components) => {
                parts.extend(components.iter().zip(self.shapes.parts(node)))
            }
            ExprKind::Construct(constructor, fields) => {
                if program.types[*constructor].is_mutable() {
                    allocate(activity);
                }
                parts.extend(fields.iter().zip(self.shapes.fields(node, *constructor)));
            }
            ExprKind::Array(elements) => {
                if !elements.is_empty() {
                    allocate(activity);
                }
                parts.extend(elements.iter().map(|element| (element, self.shapes.part(node, 0))));
            }
            ExprKind::Primitive(Primitive::ArrayMake, operands) => {
                allocate(activity);
                self.infer(operands[0], activity);
                parts.push((&operands[1], self.shapes.part(node, 0)));
            }
            ExprKind::Primitive(primitive, operands) => {
                self.primitive(*primitive, operands, node, activity);
            }
            ExprKind::SetField { block, constructor, field, value } => {
                let block = self.infer(*block, activity);
                activity.writes.push(block);
                parts.push((value, self.shapes.fields(block, *constructor)[*field]));
            }
            ExprKind::If(condition, yes, no) => {
                self.infer(*condition, activity);
                self.either([*yes, *no], node, activity);
            }
            ExprKind::Match(value, arms) => {
                let value = self.infer(*value, activity);
                self.arms(arms, value, node, activity);
            }
            ExprKind::Try(body, arms) => {
                parts.push((body, node));
                self.arms(arms, self.exn, node, activity);
            }
            ExprKind::Raise(exception, blame) => {
                parts.push((exception, self.exn));
                self.used_checks.insert(blame.check);
                if self.handlers.may_catch(&program[*exception].kind) {
                    activity.raises = true;
                    self.catchable_checks.insert(blame.check);
                }
            }
            ExprKind::Violate(blame) => self.used_checks.extend([blame.check]),
            ExprKind::Choose(_) => self.receive(&[node], &[], activity),
            _ => {}
        }
        parts.into_iter().for_each(|(part, node)| self.expect(*part, node, activity));
    }

    fn primitive(
        &mut self,
        primitive: Primitive,
        operands: &[ExprId],
        result: Node,
        activity: &mut Activity,
    ) {
        use Primitive::*;
        let nodes = operands.iter().map(|operand| self.infer(*operand, activity));
        let nodes = nodes.collect::<Vec<_>>();
        match primitive {
            ArrayGet => {
                activity.reads.push(nodes[0]);
                self.shapes.unify(result, self.shapes.part(nodes[0], 0));
            }
            ArraySet => {
                activity.writes.push(nodes[0]);
                self.shapes.unify(nodes[2], self.shapes.part(nodes[0], 0));
            }
            Identity if self.shapes.type_id(result) == self.shapes.type_id(nodes[0]) => {
                self.shapes.unify(result, nodes[0]);
            }
            Same => self.shapes.unify(nodes[0], nodes[1]),
            Equal | Less | LessEqual | Greater | GreaterEqual | Compare => {
                self.shapes.unify(nodes[0], nodes[1]);
                if operands.iter().all(|operand| self.may_hold_function(*operand)) {
                    self.compares_functions.get_or_insert(self.program[operands[0]].span);
                }
            }
            _ => {}
        }
    }

    fn may_hold_function(&self, expr: ExprId) -> bool {
        let Expr { kind, ty, .. } = &self.program[expr];
        match kind {
            ExprKind::Construct(_, parts) | ExprKind::Tuple(parts) | ExprKind::Array(parts) => {
                parts.iter().any(|part| self.may_hold_function(*part))
            }
            _ => self.program.types.contains(*ty, |ty| matches!(ty, Type::Arrow(..))),
        }
    }

    fn either(
        &mut self,
        branches: impl IntoIterator<Item = ExprId>,
        result: Node,
        activity: &mut Activity,
    ) {
        let earlier = std::mem::take(&mut activity.allocations);
        let mut alternatives = Vec::new();
        for branch in branches {
            self.expect(branch, result, activity);
            alternatives.push(std::mem::take(&mut activity.allocations));
        }
        activity.allocations = earlier;
        activity.allocations.push(Allocation::Either(alternatives));
    }

    fn arms(&mut self, arms: &[Arm], value: Node, result: Node, activity: &mut Activity) {
        for arm in arms {
            self.pattern(&arm.pattern, value, activity);
            if let Some(guard) = arm.guard {
                self.infer(guard, activity);
            }
        }
        self.either(arms.iter().map(|arm| arm.body), result, activity);
    }

    fn pattern(&mut self, pattern: &Pattern, node: Node, activity: &mut Activity) {
        let parts: Vec<(&Pattern, Node)> = match pattern {
            Pattern::Any | Pattern::Literal(_) | Pattern::Range(..) => vec![],
            Pattern::Bind(var, inner) => {
                let earlier = *self.variables.entry(*var).or_insert(node);
                self.shapes.unify(earlier, node);
                vec![(inner, node)]
            }
            Pattern::Tuple(parts) => parts.iter().zip(self.shapes.parts(node)).collect(),
            Pattern::Construct(constructor, parts) => {
                if self.shapes.is_region(node) {
                    activity.reads.push(node);
                }
                parts.iter().zip(self.shapes.fields(node, *constructor)).collect()
            }
            Pattern::Array(parts) => {
                activity.reads.push(node);
                parts.iter().map(|part| (part, self.shapes.part(node, 0))).collect()
            }
            Pattern::Or(left, right) => vec![(left, node), (right, node)],
        };
        parts.into_iter().for_each(|(part, node)| self.pattern(part, node, activity));
    }
}
