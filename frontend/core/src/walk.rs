//! Traversals of core expressions.

use std::collections::BTreeSet;

use hornpipe_logic::CheckId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Arm, Binding, ExprId, ExprKind, Pattern, Program, VarId};

impl Binding {
    /// Each variable that it binds, with its definition.
    pub fn definitions(&self) -> Vec<(VarId, ExprId)> {
        match self {
            Binding::Value(var, value) => vec![(*var, *value)],
            Binding::Recursive(functions) => functions.clone(),
        }
    }
}

impl ExprKind {
    /// Those of a `let`.
    pub(crate) fn bindings(&self) -> &[Binding] {
        if let Self::Let(bindings, _) = self { bindings } else { &[] }
    }

    /// The expressions directly inside it.
    pub fn children(&self) -> Vec<ExprId> {
        match self {
            Self::Literal(_)
            | Self::Var(_)
            | Self::Violate(_)
            | Self::Discard
            | Self::Exit
            | Self::Choose(_) => {
                vec![]
            }
            Self::Function(_, only)
            | Self::GetField(only, ..)
            | Self::Raise(only, _)
            | Self::Specified(_, only)
            | Self::Guarded(_, only) => vec![*only],
            Self::Apply(function, arguments) => [&[*function], arguments.as_slice()].concat(),
            Self::Primitive(_, parts)
            | Self::Tuple(parts)
            | Self::Construct(_, parts)
            | Self::Array(parts) => parts.clone(),
            Self::Let(bindings, body) => {
                let definitions = bindings.iter().flat_map(Binding::definitions);
                definitions.map(|(_, value)| value).chain([*body]).collect()
            }
            Self::If(condition, yes, no) => vec![*condition, *yes, *no],
            Self::SetField { block, value, .. } => vec![*block, *value],
            Self::Match(first, arms) | Self::Try(first, arms) => {
                let arms = arms.iter().flat_map(|arm| arm.guard.into_iter().chain([arm.body]));
                [*first].into_iter().chain(arms).collect()
            }
        }
    }

    /// The arms of a match or a handler.
    pub fn arms(&self) -> &[Arm] {
        match self {
            Self::Match(_, arms) | Self::Try(_, arms) => arms,
            _ => &[],
        }
    }
}

impl Pattern {
    /// Visits it and all that is inside it.
    pub fn walk(&self, visit: &mut impl FnMut(&Pattern)) {
        visit(self);
        match self {
            Self::Any | Self::Literal(_) | Self::Range(..) => {}
            Self::Bind(_, inner) => inner.walk(visit),
            Self::Tuple(parts) | Self::Construct(_, parts) | Self::Array(parts) => {
                parts.iter().for_each(|part| part.walk(visit));
            }
            Self::Or(left, right) => [left, right].iter().for_each(|side| side.walk(visit)),
        }
    }

    /// The variables that it binds.
    pub fn variables(&self) -> BTreeSet<VarId> {
        let mut found = BTreeSet::new();
        self.walk(&mut |pattern| {
            if let Pattern::Bind(var, _) = pattern {
                found.insert(*var);
            }
        });
        found
    }
}

impl Program {
    /// The checks about the heap and about traces in what the top level or an entry refers to.
    pub fn used_checks(&self) -> BTreeSet<CheckId> {
        let mut used = BTreeSet::new();
        for expr in self.used_exprs() {
            used.extend(self.accesses.get(&expr));
            match &self[expr].kind {
                ExprKind::Guarded(site, _) => used.extend(site.requires.iter().chain(&site.after)),
                ExprKind::Specified(id, _) => used.extend(self.specifications[*id].checks()),
                _ => {}
            }
        }
        used
    }

    /// The expressions that the top level or an entry refers to.
    pub(crate) fn used_exprs(&self) -> FxHashSet<ExprId> {
        let (mut functions, mut pending) = (FxHashMap::default(), Vec::new());
        let mut used = FxHashSet::default();
        let define =
            |bindings: &[Binding], functions: &mut FxHashMap<_, _>, pending: &mut Vec<_>| {
                for (var, value) in bindings.iter().flat_map(Binding::definitions) {
                    match self.is_value(value) {
                        true => drop(functions.insert(var, value)),
                        false => pending.push(value),
                    }
                }
            };
        define(&self.top_level, &mut functions, &mut pending);
        pending.extend(self.entries.iter().map(|entry| entry.body));
        while let Some(expr) = pending.pop() {
            if !used.insert(expr) {
                continue;
            }
            match &self[expr].kind {
                ExprKind::Var(var) => pending.extend(functions.remove(var)),
                ExprKind::Let(bindings, body) => {
                    define(bindings, &mut functions, &mut pending);
                    pending.push(*body);
                    continue;
                }
                ExprKind::Specified(id, _) => {
                    pending.extend(self.specifications[*id].terms());
                    pending.extend(
                        self.predicates.iter().flat_map(|it| &it.cases).flat_map(|it| it.terms()),
                    );
                }
                _ => {}
            }
            pending.extend(self[expr].kind.children());
        }
        used
    }

    /// Whether evaluating `expr` twice, or not at all, makes no difference.
    pub fn is_value(&self, expr: ExprId) -> bool {
        let are_values = || self[expr].kind.children().into_iter().all(|part| self.is_value(part));
        match &self[expr].kind {
            ExprKind::Literal(_) | ExprKind::Var(_) | ExprKind::Function(..) => true,
            ExprKind::Array(parts) => parts.is_empty(),
            ExprKind::Tuple(_) | ExprKind::Let(..) => are_values(),
            ExprKind::Construct(constructor, _) => {
                self.types[*constructor].fields.iter().all(|field| !field.mutable)
                    && !self.types.is_cell(*constructor)
                    && are_values()
            }
            _ => false,
        }
    }
}

/// The variables that `root` uses and does not bind.
pub(crate) fn free_variables(program: &Program, root: ExprId) -> BTreeSet<VarId> {
    let (mut used, mut bound) = (BTreeSet::new(), Vec::new());
    let mut pending = vec![root];
    while let Some(expr) = pending.pop() {
        let kind = &program[expr].kind;
        match kind {
            ExprKind::Var(var) => used.extend([*var]),
            ExprKind::Function(parameters, _) => bound.extend(parameters),
            ExprKind::Let(bindings, _) => {
                bound.extend(bindings.iter().flat_map(Binding::definitions).map(|(var, _)| var));
            }
            _ => bound.extend(kind.arms().iter().flat_map(|arm| arm.pattern.variables())),
        }
        pending.extend(kind.children());
    }
    for var in bound {
        used.remove(&var);
    }
    used
}
