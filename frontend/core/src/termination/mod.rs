//! What must be shown for a program to terminate.
//!
//! A *recursive reference* is a use of a `let rec`'s variable inside its definitions. It belongs to
//! the activation that evaluates it, and whenever it is called, then or later, it makes a new one.
//! A run with no infinite chain of such activations ends, unless the program has a [`Knot`].
//! [`Calls`] describes the links of those chains, and [`instrument`] asserts that measures fall
//! along them.

mod calls;
mod instrument;
mod monomorphic;
mod quantity;

use hornpipe_logic::{CheckId, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

pub use self::calls::Calls;
pub use self::instrument::{Claim, Purpose, instrument};
pub use self::monomorphic::narrow_types;
use crate::interpret::Start;
use crate::translate::knots::knots;
use crate::{
    Binding, Check, CheckKind, DataId, ExprId, ExprKind, Origin, Program, Type, TypeId, Types,
    VarId, Variable,
};

/// Functions that call each other, or a loop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recursion {
    /// Its check, which copies of the same text share.
    pub check: CheckId,
    /// Its variables, with their definitions.
    pub functions: Vec<(VarId, ExprId)>,
    /// The function to name in a report: its first, or the library's that it is part of.
    pub owner: VarId,
    /// Whether the top level or an entry refers to it.
    pub is_used: bool,
}

/// A place at which a run may go on for ever without a `let rec`. Its check is never proved by
/// ranking functions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Knot {
    /// Its check.
    pub check: CheckId,
    /// What is there.
    pub reason: String,
}

/// All that the termination of one program rests on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Obligations {
    /// The user's recursions, and those of the library that walk something which may be endless.
    pub recursions: Vec<Recursion>,
    /// The knots.
    pub knots: Vec<Knot>,
}

impl Obligations {
    /// Finds those of `program`, and gives it each of their checks that it does not have yet.
    pub fn add_to(program: &mut Program) -> Self {
        let used = program.used_exprs();
        let mut obligations = Self::default();
        for (functions, owner) in recursive_bindings(program) {
            let check = check_at(program, program[owner].span);
            let is_used = functions.iter().any(|(_, function)| used.contains(function));
            obligations.recursions.push(Recursion { check, functions, owner, is_used });
        }
        for knot in knots(program) {
            let check = check_at(program, knot.span);
            obligations.knots.push(Knot { check, reason: knot.message });
        }
        let loose = obligations.recursions.iter().filter(|it| !it.is_nested(program));
        let loose: FxHashSet<_> =
            loose.map(|it| it.check).chain(obligations.knots.iter().map(|it| it.check)).collect();
        for recursion in obligations.recursions.iter().filter(|it| !loose.contains(&it.check)) {
            for (var, _) in &recursion.functions {
                program.variables[*var].termination = Some(recursion.check);
            }
        }
        obligations
    }

    /// Gives `program` the check of each of its recursions, and does no more.
    pub fn list_in(program: &mut Program) {
        for (_, owner) in recursive_bindings(program) {
            check_at(program, program[owner].span);
        }
    }

    /// The check to charge with a cycle in which these functions start, the last being its head.
    ///
    /// That is a recursion which the cycle never enters from outside; or else one that is under way
    /// and is `in_doubt`; or else a knot.
    pub fn blame(
        &self,
        program: &Program,
        starts: &[Start],
        in_doubt: impl Fn(CheckId) -> bool,
    ) -> Option<CheckId> {
        let has = |recursion: &Recursion, start: &Start| {
            recursion.functions.iter().any(|function| Some(function.0) == start.name)
        };
        let mut open: Vec<&Start> = Vec::new();
        for start in starts {
            while open.pop_if(|earlier| !start.is_within(earlier)).is_some() {}
            open.push(start);
        }
        let under_way = || {
            let all = self.recursions.iter().filter(|it| in_doubt(it.check));
            all.filter(|it| open.iter().any(|start| has(it, start)))
        };
        let is_closed = |recursion: &&Recursion| {
            let code = recursion.functions.iter().flat_map(|it| descendants(program, it.1));
            let code: FxHashSet<_> = code.collect();
            let mut own = starts.iter().filter(|start| has(recursion, start));
            own.all(|start| start.call.is_some_and(|call| code.contains(&call)))
        };
        let started = self
            .recursions
            .iter()
            .filter(|it| in_doubt(it.check) && starts.iter().any(|start| has(it, start)));
        let recursions = under_way().filter(is_closed).chain(under_way()).map(|it| it.check);
        recursions
            .chain(self.knots.iter().map(|it| it.check))
            .chain(started.map(|it| it.check))
            .next()
    }
}

fn check_at(program: &mut Program, span: Span) -> CheckId {
    let check = Check { kind: CheckKind::Termination, span };
    program.checks.position(|other| *other == check).unwrap_or_else(|| program.checks.push(check))
}

/// The variables of a definition's parameters, and its body.
fn lambda(program: &Program, function: ExprId) -> Option<(&[VarId], ExprId)> {
    match &program[function].kind {
        ExprKind::Function(parameters, body) => Some((parameters, *body)),
        _ => None,
    }
}

impl Recursion {
    fn position(&self, program: &Program, expr: ExprId) -> Option<usize> {
        let ExprKind::Var(var) = program[expr].kind else { return None };
        self.functions.iter().position(|function| function.0 == var)
    }

    fn lambda<'p>(&self, program: &'p Program, position: usize) -> (&'p [VarId], ExprId) {
        lambda(program, self.functions[position].1).expect("only functions are recursive")
    }

    /// Whether each activation is over before the one that made it, since every recursive reference
    /// is called on the spot. An infinite chain is then an infinite nest of calls.
    fn is_nested(&self, program: &Program) -> bool {
        let bodies = (0..self.functions.len()).map(|position| self.lambda(program, position).1);
        let mut pending: Vec<_> = bodies.map(|body| (body, false)).collect();
        while let Some((expr, is_delayed)) = pending.pop() {
            let kind = &program[expr].kind;
            let mut children = kind.children();
            match kind {
                ExprKind::Var(_) if self.position(program, expr).is_some() => return false,
                ExprKind::Apply(head, arguments)
                    if let Some(callee) = self.position(program, *head) =>
                {
                    if is_delayed || arguments.len() < self.lambda(program, callee).0.len() {
                        return false;
                    }
                    children.remove(0);
                }
                ExprKind::Let(bindings, call) => {
                    if let [Binding::Recursive(functions)] = &bindings[..]
                        && is_loop(program, functions[0].0)
                        && let Some((_, body)) = lambda(program, functions[0].1)
                    {
                        children = vec![body, *call];
                    }
                }
                _ => {}
            }
            let is_delayed = is_delayed || matches!(kind, ExprKind::Function(..));
            pending.extend(children.into_iter().map(|child| (child, is_delayed)));
        }
        true
    }
}

impl Program {
    /// Whether a heap contract may give an entry blocks of this type, which can then form any graph.
    fn is_described(&self, data: DataId) -> bool {
        self.types.cells.contains(&data) && self.specifications.iter().any(|it| it.heap.is_some())
    }

    /// Whether a function's name means something to the program's author.
    pub(crate) fn is_named(&self, function: VarId) -> bool {
        self[function].origin != Origin::Generated || is_loop(self, function)
    }
}

fn is_loop(program: &Program, var: VarId) -> bool {
    program[var].origin == Origin::Generated
        && matches!(&*program[var].name, Variable::WHILE | Variable::FOR)
}

/// `root`, and all the expressions inside it.
fn descendants(program: &Program, root: ExprId) -> impl Iterator<Item = ExprId> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        let expr = pending.pop()?;
        pending.extend(program[expr].kind.children().into_iter().rev());
        Some(expr)
    })
}

fn local_bindings(program: &Program, root: ExprId) -> impl Iterator<Item = &Binding> {
    descendants(program, root).flat_map(|expr| program[expr].kind.bindings())
}

/// The recursions that need a check, each with its owner. The rest of the library ends as OCaml's
/// does, and a quantifier of a contract counts up to a bound.
fn recursive_bindings(program: &Program) -> Vec<(Vec<(VarId, ExprId)>, VarId)> {
    let mut found = Vec::new();
    let mut consider = |binding: &Binding, library: Option<VarId>| {
        let Binding::Recursive(functions) = binding else { return };
        let variables = || functions.iter().map(|function| function.0);
        let first = functions[0].0;
        let written = variables().find(|var| program[*var].origin == Origin::User);
        let is_needed = match (written, library, program[first].origin) {
            (Some(_), ..) => true,
            (_, Some(_), _) | (.., Origin::Library) => {
                variables().any(|var| may_be_endless(&program.types, program[var].ty))
            }
            _ => !matches!(&*program[first].name, "forall" | "exists"),
        };
        let owner = written.or(library).unwrap_or(first);
        found.extend(is_needed.then(|| (functions.clone(), owner)));
    };
    for binding in &program.top_level {
        let definitions = binding.definitions();
        let library = Some(definitions[0].0).filter(|var| program[*var].origin == Origin::Library);
        consider(binding, library);
        let inner = definitions.iter().flat_map(|(_, value)| local_bindings(program, *value));
        inner.for_each(|binding| consider(binding, library));
    }
    let in_entries = program.entries.iter().flat_map(|entry| local_bindings(program, entry.body));
    in_entries.for_each(|binding| consider(binding, None));
    found
}

/// Whether a value of type `ty` may hold data that leads on to more of its kind through a function
/// or something mutable, as a `Seq.t` does.
fn may_be_endless(types: &Types, ty: TypeId) -> bool {
    let fields = |data: DataId| {
        let constructors = types.datatypes[data].constructors.iter();
        constructors.flat_map(|it| &it.fields).map(|field| field.ty)
    };
    let is_gap = |ty: &Type| types.is_mutable(ty) || matches!(ty, Type::Arrow(..));
    let is_endless = |data: DataId| {
        let is_it = |ty: &Type| matches!(ty, Type::Data(other, _) if *other == data);
        let leads_back = |ty: TypeId| types.contains(ty, is_it);
        let is_open = |ty: &Type| match ty {
            Type::Data(other, _) if is_gap(ty) => fields(*other).chain(ty.parts()).any(leads_back),
            // Its definition may put an argument behind a gap.
            Type::Data(other, _) if fields(*other).any(|field| types.contains(field, is_gap)) => {
                ty.parts().into_iter().any(leads_back)
            }
            _ => is_gap(ty) && ty.parts().into_iter().any(leads_back),
        };
        fields(data).any(|field| types.contains(field, is_open))
    };
    types.contains(ty, |part| matches!(part, Type::Data(data, _) if is_endless(*data)))
}

/// The definition of each variable that is bound by `let`.
fn definitions(program: &Program) -> FxHashMap<VarId, ExprId> {
    let local = program.exprs.iter().flat_map(|expr| expr.kind.bindings());
    program.top_level.iter().chain(local).flat_map(Binding::definitions).collect()
}
