//! What each function captures, and how it recurses.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Binding, ExprId, ExprKind, Origin, Program, Specification, TypeVar, VarId, free_variables,
};

#[derive(Default)]
pub(super) struct Scopes {
    /// Named functions and polymorphic values. They are evaluated at each use, so a closure holds
    /// what they need instead of them.
    pub(super) definitions: FxHashMap<VarId, ExprId>,
    pub(super) functions: FxHashMap<ExprId, FunctionScope>,
    /// The calls by which a [`Recursion::Tail`] function calls itself.
    pub(super) turns: FxHashSet<ExprId>,
    /// The owner of the functions that are being visited.
    owner: Option<VarId>,
    captures: RefCell<FxHashMap<ExprId, Rc<[VarId]>>>,
    free: RefCell<FxHashMap<ExprId, Rc<BTreeSet<VarId>>>>,
}

pub(super) struct FunctionScope {
    pub(super) name: Option<VarId>,
    /// The innermost function of the user's that has a name, and is this one or around it.
    pub(super) owner: Option<VarId>,
    pub(super) is_top_level: bool,
    pub(super) recursion: Recursion,
    /// Those of its own definition and of the ones around it.
    pub(super) type_variables: Vec<TypeVar>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Recursion {
    None,
    /// It refers to itself only to call itself last.
    Tail,
    General,
}

impl Scopes {
    pub(super) fn new(program: &Program) -> Self {
        let mut scopes = Self::default();
        for binding in &program.top_level {
            scopes.binding(program, binding, &[]);
            for (_, value) in binding.definitions() {
                scopes.functions.entry(value).and_modify(|it| it.is_top_level = true);
            }
        }
        program.entries.iter().for_each(|entry| scopes.expr(program, entry.body, &[]));
        for predicate in &program.predicates {
            for term in predicate.cases.iter().flat_map(|case| case.terms()) {
                scopes.expr(program, term, &predicate.generalised);
            }
        }
        scopes
    }

    fn binding(&mut self, program: &Program, binding: &Binding, outer: &[TypeVar]) {
        let members = binding.definitions();
        let own = members.iter().flat_map(|(var, _)| &program[*var].generalised);
        let type_variables: Vec<_> = outer.iter().chain(own).copied().collect();
        for (var, value) in members {
            let is_function = matches!(program[value].kind, ExprKind::Function(..));
            let around = self.owner;
            if is_function && program[var].origin == Origin::User {
                self.owner = Some(var);
            }
            self.expr(program, value, &type_variables);
            self.owner = around;
            let recursion = match binding {
                Binding::Value(..) => Recursion::None,
                Binding::Recursive(group) if group.len() == 1 => {
                    self.recursion(program, var, value)
                }
                Binding::Recursive(_) => Recursion::General,
            };
            if let Some(function) = self.functions.get_mut(&value) {
                (function.name, function.recursion) = (Some(var), recursion);
            } else if program[var].generalised.is_empty() || !program.is_value(value) {
                continue;
            }
            self.definitions.insert(var, value);
        }
    }

    fn expr(&mut self, program: &Program, expr: ExprId, type_variables: &[TypeVar]) {
        match &program[expr].kind {
            ExprKind::Let(bindings, body) => {
                bindings.iter().for_each(|binding| self.binding(program, binding, type_variables));
                return self.expr(program, *body, type_variables);
            }
            ExprKind::Function(..) => {
                let function = FunctionScope {
                    name: None,
                    owner: self.owner,
                    is_top_level: false,
                    recursion: Recursion::None,
                    type_variables: type_variables.to_vec(),
                };
                self.functions.insert(expr, function);
            }
            ExprKind::Specified(id, _) => {
                let specification = &program.specifications[*id];
                for binding in specification.heap.iter().flat_map(|heap| &heap.remembered) {
                    self.binding(program, binding, type_variables);
                }
                specification.terms().for_each(|term| self.expr(program, term, type_variables));
            }
            _ => {}
        }
        for child in program[expr].kind.children() {
            self.expr(program, child, type_variables);
        }
    }

    fn recursion(&mut self, program: &Program, itself: VarId, function: ExprId) -> Recursion {
        let ExprKind::Function(parameters, body) = &program[function].kind else {
            return Recursion::General;
        };
        let is_itself =
            |expr: ExprId| matches!(program[expr].kind, ExprKind::Var(var) if var == itself);
        let mut turns = Vec::new();
        let mut pending = vec![(*body, true)];
        while let Some((expr, is_last)) = pending.pop() {
            let kind = &program[expr].kind;
            let last: Vec<_> = match kind {
                _ if is_itself(expr) => return Recursion::General,
                ExprKind::Apply(callee, arguments)
                    if is_last && is_itself(*callee) && arguments.len() == parameters.len() =>
                {
                    turns.push(expr);
                    pending.extend(arguments.iter().map(|argument| (*argument, false)));
                    continue;
                }
                ExprKind::Let(_, body) => vec![*body],
                ExprKind::If(_, yes, no) => vec![*yes, *no],
                _ => kind.arms().iter().map(|arm| arm.body).collect(),
            };
            pending
                .extend(kind.children().into_iter().map(|it| (it, is_last && last.contains(&it))));
        }
        self.turns.extend(turns);
        Recursion::Tail
    }

    /// The variables that `function` needs, itself or through the definitions that it uses.
    pub(super) fn captures(&self, program: &Program, function: ExprId) -> Rc<[VarId]> {
        let find = || {
            let (mut seen, mut pending) = (BTreeSet::new(), vec![function]);
            while let Some(expr) = pending.pop() {
                let free = self.free(program, expr);
                let new = free.iter().filter(|var| seen.insert(**var));
                pending.extend(new.filter_map(|var| self.definitions.get(var)));
            }
            seen.into_iter().filter(|var| !self.definitions.contains_key(var)).collect()
        };
        self.captures.borrow_mut().entry(function).or_insert_with(find).clone()
    }

    /// The free variables of `expr` and of its specification.
    fn free(&self, program: &Program, expr: ExprId) -> Rc<BTreeSet<VarId>> {
        let find = || {
            let mut free = free_variables(program, expr);
            if let Some(specification) = program.specification_of(expr) {
                let remembered = specification.heap.iter().flat_map(|heap| &heap.remembered);
                let remembered = remembered.flat_map(Binding::definitions).map(|(_, value)| value);
                let terms = specification.terms().chain(remembered);
                let own = own_variables(specification);
                let used = terms.flat_map(|term| free_variables(program, term));
                free.extend(used.filter(|var| !own.contains(var)));
            }
            Rc::new(free)
        };
        self.free.borrow_mut().entry(expr).or_insert_with(find).clone()
    }
}

impl Program {
    pub(super) fn specification_of(&self, function: ExprId) -> Option<&Specification> {
        let ExprKind::Function(_, body) = self[function].kind else { return None };
        let ExprKind::Specified(id, _) = self[body].kind else { return None };
        Some(&self.specifications[id])
    }
}

fn own_variables(specification: &Specification) -> BTreeSet<VarId> {
    let mut own: BTreeSet<_> = specification.ghosts.iter().copied().collect();
    own.extend(specification.parameters.iter().flat_map(|pattern| pattern.variables()));
    own.extend(specification.requires.iter().flat_map(|case| &case.existentials));
    if let Some(heap) = &specification.heap {
        own.extend(heap.result.variables());
        own.extend(heap.remembered.iter().flat_map(Binding::definitions).map(|(var, _)| var));
        own.extend(heap.ensures.iter().flat_map(|case| &case.existentials));
    }
    own
}
