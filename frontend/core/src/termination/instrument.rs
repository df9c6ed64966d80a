//! Makes each recursive reference assert that measures fall from its own activation to the new one.

use hornpipe_logic::ranking::falls;
use hornpipe_logic::{Binder, Kind as TermKind, Op, Sort, Span, Term, VarSet};
use rustc_hash::FxHashMap;

use super::quantity::{self, Kind, Quantity, Selector, is_child, own_size};
use super::{Recursion, definitions, descendants};
use crate::{
    Arm, Binding, Blame, CheckKind, Chooser, ConstructorId, Expr, ExprId, ExprKind, Integers,
    Literal, Origin, Pattern, Primitive, Program, Type, TypeId, VarId, Variable,
};

/// A recursion, and for each of its functions as many measures, over the state that
/// [`Calls`](super::Calls) gives it.
pub type Claim<'a> = (&'a Recursion, &'a [Vec<Term>]);

/// What an instrumented program is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A failing run has the answers of a run of the original. Its details are the two functions'
    /// positions, and then their two states.
    Test,
    /// A run may also go on where measures do not fall, so no claim's proof rests on another claim.
    Proof,
}

/// `program`, in which the check of each recursion fails if its measures do not fall. There is none
/// if a measure is not linear, or has a constant that is no `int`.
pub fn instrument(program: &Program, claims: &[Claim], purpose: Purpose) -> Option<Program> {
    let definitions = definitions(program);
    let mut editor = Editor { program: program.clone(), span: Span::default(), purpose };
    for &(recursion, measures) in claims {
        editor.span = program.checks[recursion.check].span;
        editor.program.checks[recursion.check].kind = CheckKind::Assertion;
        let quantities = quantity::of(program, &mut editor.program.types, &definitions, recursion);
        for from in 0..recursion.functions.len() {
            editor.function(&Subject { recursion, measures, quantities: &quantities }, from)?;
        }
    }
    Some(editor.program)
}

struct Subject<'a> {
    recursion: &'a Recursion,
    measures: &'a [Vec<Term>],
    quantities: &'a [Vec<Quantity>],
}

/// The variables that hold the quantities of an activation, by position.
type State = FxHashMap<u32, VarId>;

struct Editor {
    program: Program,
    span: Span,
    purpose: Purpose,
}

impl Editor {
    fn function(&mut self, subject: &Subject, from: usize) -> Option<()> {
        let (parameters, mut body) = subject.recursion.lambda(&self.program, from);
        let parameters = parameters.to_vec();
        if let ExprKind::Specified(_, inner) = self.program[body].kind {
            body = inner;
        }
        let mut prologue = Vec::new();
        let state = self.state(subject, from, &parameters, &mut prologue);
        for expr in descendants(&self.program, body).collect::<Vec<_>>() {
            let call = match self.program[expr].kind {
                ExprKind::Guarded(_, call) => call,
                _ => expr,
            };
            let (head, arguments) = match &self.program[call].kind {
                ExprKind::Apply(head, arguments) => (*head, arguments.clone()),
                _ => (call, Vec::new()),
            };
            if let Some(to) = subject.recursion.position(&self.program, head) {
                self.reference(subject, (from, &state), to, [expr, call, head], arguments)?;
            }
        }
        let moved = self.vacate(body);
        self.program.exprs[body].kind = ExprKind::Let(prologue, moved);
        Some(())
    }

    /// Rewrites `whole`, which is `call` or guards it, and `call` is `head` or applies it. The
    /// assertion stands just before the call that supplies the last argument.
    fn reference(
        &mut self,
        subject: &Subject,
        (from, before): (usize, &State),
        to: usize,
        [whole, call, head]: [ExprId; 3],
        arguments: Vec<ExprId>,
    ) -> Option<()> {
        let mut given = Vec::new();
        let mut held: Vec<_> =
            arguments.iter().rev().map(|it| self.bind(*it, &mut given)).collect();
        held.reverse();
        let (parameters, body) = subject.recursion.lambda(&self.program, to);
        let missing: Vec<_> =
            parameters.iter().skip(held.len()).map(|var| self.program[*var].ty).collect();
        let result = if missing.is_empty() { self.program[call].ty } else { self.program[body].ty };
        let awaited: Vec<_> = missing.into_iter().map(|ty| self.variable(ty)).collect();
        held.extend(&awaited);

        let mut checked = Vec::new();
        let after = self.state(subject, to, &held, &mut checked);
        let assertion = self.assertion(subject, [(from, before), (to, &after)])?;
        self.bind(assertion, &mut checked);
        let head = self.vacate(head);
        let application = ExprKind::Apply(head, held.iter().map(|var| self.read(*var)).collect());
        let mut rest = self.push(application, result);
        if let ExprKind::Guarded(site, _) = &self.program[whole].kind {
            rest = self.push(ExprKind::Guarded(site.clone(), rest), result);
            self.program.exprs[call].kind = ExprKind::Discard;
        }
        rest = self.push(ExprKind::Let(checked, rest), result);
        if !awaited.is_empty() {
            rest = self.push(ExprKind::Function(awaited, rest), self.program[whole].ty);
        }
        self.program.exprs[whole].kind = ExprKind::Let(given, rest);
        Some(())
    }

    fn assertion(&mut self, subject: &Subject, ends: [(usize, &State); 2]) -> Option<ExprId> {
        let (mut held, mut details, mut bindings) = (Vec::new(), Vec::new(), Vec::new());
        let mut measures = [Vec::new(), Vec::new()];
        for ((function, state), measures) in ends.into_iter().zip(&mut measures) {
            for measure in &subject.measures[function] {
                let value = self.term(measure, &|id| state[&id])?;
                measures.push(Term::var(held.len() as u32, Sort::Int));
                held.push(self.bind(value, &mut bindings));
            }
        }
        if self.purpose == Purpose::Test {
            for (function, _) in ends {
                let position = self.int(function as i64);
                details.push(("function".into(), self.bind(position, &mut bindings)));
            }
            for (_, state) in ends {
                details.extend((0..state.len() as u32).map(|id| ("state".into(), state[&id])));
            }
        }
        let holds = self.term(&falls(&measures[0], &measures[1], true), &|id| held[id as usize])?;
        let (unit, bool) = (self.ty(Type::Tuple(vec![])), self.ty(Type::Bool));
        let mut failure =
            self.push(ExprKind::Violate(Blame { check: subject.recursion.check, details }), unit);
        let [fine, ignored] = [(); 2].map(|()| self.push(ExprKind::Tuple(vec![]), unit));
        if self.purpose == Purpose::Proof {
            let aside = self.push(ExprKind::Choose(Chooser::Aside), bool);
            failure = self.push(ExprKind::If(aside, failure, ignored), unit);
        }
        let test = self.push(ExprKind::If(holds, fine, failure), unit);
        Some(self.push(ExprKind::Let(bindings, test), unit))
    }

    /// Binds those quantities of a function that are needed, given the variables of its arguments.
    fn state(
        &mut self,
        subject: &Subject,
        function: usize,
        arguments: &[VarId],
        bindings: &mut Vec<Binding>,
    ) -> State {
        let quantities = &subject.quantities[function];
        let mut needed = VarSet::default();
        let all = Binder::vars(&quantities.iter().map(Quantity::binder).collect::<Vec<_>>(), 0);
        let wanted = if self.purpose == Purpose::Test { &all } else { &subject.measures[function] };
        wanted.iter().for_each(|term| term.collect_vars(&mut needed));
        let parameters = subject.recursion.lambda(&self.program, function).0.to_vec();
        let hold = |var: hornpipe_logic::Var| {
            let quantity = &quantities[var.id as usize];
            let position = parameters.iter().position(|parameter| *parameter == quantity.var);
            let value = self.quantity(quantity, position.map_or(quantity.var, |it| arguments[it]));
            (var.id, self.bind(value, bindings))
        };
        needed.into_iter().map(hold).collect()
    }

    fn quantity(&mut self, quantity: &Quantity, root: VarId) -> ExprId {
        let mut value = self.read(root);
        for &(selector, ty) in &quantity.route {
            let kind = match selector {
                Selector::Field(record, field) => ExprKind::GetField(value, record, field),
                Selector::Component(position) => {
                    let var = self.variable(ty);
                    let mut parts = vec![
                        Pattern::Any;
                        self.program.types[self.program[value].ty].parts().len()
                    ];
                    parts[position] = Pattern::Bind(var, Box::new(Pattern::Any));
                    let arm =
                        Arm { pattern: Pattern::Tuple(parts), guard: None, body: self.read(var) };
                    ExprKind::Match(value, vec![arm])
                }
            };
            value = self.push(kind, ty);
        }
        let int = self.ty(Type::Int);
        let primitive = match (quantity.kind, &self.program.types[self.program[value].ty]) {
            (Kind::Integer, Type::Char) => Primitive::Identity,
            (Kind::Integer | Kind::Boolean, _) => return value,
            (Kind::Length, Type::String) => Primitive::StringLength,
            (Kind::Length, _) => Primitive::ArrayLength,
            (Kind::Size, _) => return self.size(value),
            (Kind::Producer | Kind::Weight, _) => return self.int(0),
        };
        self.push(ExprKind::Primitive(primitive, vec![value]), int)
    }

    /// `let rec size = function ... in size value`
    fn size(&mut self, value: ExprId) -> ExprId {
        let (ty, int) = (self.program[value].ty, self.ty(Type::Int));
        let Type::Data(data, _) = self.program.types[ty] else {
            unreachable!("only data has a size")
        };
        let arrow = self.ty(Type::Arrow(ty, int));
        let (function, parameter) = (self.variable(arrow), self.variable(ty));
        self.program.variables[function].name = "size".into();
        let (mut arms, mut recurs) = (Vec::new(), false);
        for index in 0..self.program.types.datatypes[data].constructors.len() {
            let constructor = ConstructorId { data, index };
            let (fields, mut children) =
                (self.program.types[constructor].fields.clone(), Vec::new());
            let pattern = |field: &crate::Field| match field.mutable {
                true => Pattern::Any,
                false => self.children(field.ty, ty, &mut children),
            };
            let pattern = Pattern::Construct(constructor, fields.iter().map(pattern).collect());
            let mut body = self.int(own_size(&self.program.types, constructor));
            recurs |= !children.is_empty();
            for child in children {
                let call = ExprKind::Apply(self.read(function), vec![self.read(child)]);
                let operands = vec![body, self.push(call, int)];
                body = self.push(ExprKind::Primitive(Primitive::Add, operands), int);
            }
            arms.push(Arm { pattern, guard: None, body });
        }
        if !recurs {
            return self.push(ExprKind::Match(value, arms), int);
        }
        let body = ExprKind::Match(self.read(parameter), arms);
        let definition = ExprKind::Function(vec![parameter], self.push(body, int));
        let definition = Binding::Recursive(vec![(function, self.push(definition, arrow))]);
        let call = ExprKind::Apply(self.read(function), vec![value]);
        let call = self.push(call, int);
        self.push(ExprKind::Let(vec![definition], call), int)
    }

    /// A pattern for a field of the type `declared`, which binds the children of a `whole` in it.
    fn children(&mut self, declared: TypeId, whole: TypeId, found: &mut Vec<VarId>) -> Pattern {
        match (self.program.types[declared].clone(), &self.program.types[whole]) {
            (_, Type::Data(data, _)) if is_child(&self.program.types, *data, declared) => {
                let child = self.variable(whole);
                found.push(child);
                Pattern::Bind(child, Box::new(Pattern::Any))
            }
            (Type::Tuple(parts), _) => Pattern::Tuple(
                parts.into_iter().map(|part| self.children(part, whole, found)).collect(),
            ),
            _ => Pattern::Any,
        }
    }

    /// The code for a term. Where integers wrap, so does a measure, and alike at both ends of a call.
    fn term(&mut self, term: &Term, holder: &dyn Fn(u32) -> VarId) -> Option<ExprId> {
        let ty = self.ty(if *term.sort() == Sort::Bool { Type::Bool } else { Type::Int });
        let (op, operands) = match term.kind() {
            TermKind::Bool(value) => {
                return Some(self.push(ExprKind::Literal(Literal::Bool(*value)), ty));
            }
            TermKind::Int(value) => {
                let fits = |value: &i64| (Integers::MIN..=Integers::MAX).contains(value);
                return Some(self.int(i64::try_from(value).ok().filter(fits)?));
            }
            TermKind::Var(var) => return Some(self.read(holder(var.id))),
            TermKind::App(op, operands) => (op, operands),
            TermKind::Quantified(..) => return None,
        };
        let first = self.term(&operands[0], holder)?;
        let others = |this: &mut Self| {
            this.term(&Term::app(op.clone(), operands[1..].to_vec(), term.sort().clone()), holder)
        };
        let second = |this: &mut Self| this.term(&operands[1], holder);
        let kind = match op {
            Op::Not => ExprKind::Primitive(Primitive::Not, vec![first]),
            Op::And => ExprKind::If(first, others(self)?, self.term(&false.into(), holder)?),
            Op::Or => ExprKind::If(first, self.term(&true.into(), holder)?, others(self)?),
            Op::Ite => ExprKind::If(first, second(self)?, self.term(&operands[2], holder)?),
            Op::Le => ExprKind::Primitive(Primitive::LessEqual, vec![first, second(self)?]),
            Op::Add => ExprKind::Primitive(Primitive::Add, vec![first, others(self)?]),
            Op::Mul => ExprKind::Primitive(Primitive::Multiply, vec![first, second(self)?]),
            _ => return None,
        };
        Some(self.push(kind, ty))
    }

    /// Moves an expression to a new place, so that its parent can be given another.
    fn vacate(&mut self, expr: ExprId) -> ExprId {
        let moved = self.program.exprs.push(self.program[expr].clone());
        self.program.exprs[expr].kind = ExprKind::Discard;
        if let Some(check) = self.program.accesses.remove(&expr) {
            self.program.accesses.insert(moved, check);
        }
        moved
    }

    fn bind(&mut self, value: ExprId, bindings: &mut Vec<Binding>) -> VarId {
        let var = self.variable(self.program[value].ty);
        bindings.push(Binding::Value(var, value));
        var
    }

    fn variable(&mut self, ty: TypeId) -> VarId {
        let (name, origin, span) = ("measure".into(), Origin::Generated, self.span);
        self.program.variables.push(Variable {
            name,
            ty,
            generalised: vec![],
            origin,
            span,
            termination: None,
        })
    }

    fn read(&mut self, var: VarId) -> ExprId {
        self.push(ExprKind::Var(var), self.program[var].ty)
    }

    fn int(&mut self, value: i64) -> ExprId {
        let int = self.ty(Type::Int);
        self.push(ExprKind::Literal(Literal::Int(value)), int)
    }

    fn ty(&mut self, ty: Type) -> TypeId {
        self.program.types.intern(ty)
    }

    fn push(&mut self, kind: ExprKind, ty: TypeId) -> ExprId {
        self.program.exprs.push(Expr { kind, ty, span: self.span })
    }
}
