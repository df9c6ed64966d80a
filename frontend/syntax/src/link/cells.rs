//! Gives each use of a cell its check. Only the whole program tells which types are cells.

use hornpipe_core::Primitive::Free;
use hornpipe_core::*;
use hornpipe_logic::{CheckId, Span};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::elaborate::is_comparison;
use crate::{Result, unsupported};

/// Fills in [`Program::accesses`]. `identities` are the `=` of contracts, which use no cell.
pub(super) fn find_uses(
    program: &mut Program,
    identities: &[ExprId],
    checks: &mut IndexSet<Check, FxBuildHasher>,
) {
    let frees = |expr: &Expr| matches!(expr.kind, ExprKind::Primitive(Free, _));
    if program.types.cells.is_empty() && !program.exprs.iter().any(frees) {
        return;
    }
    find_cell_variables(program);
    for id in identities {
        if let ExprKind::Primitive(_, operands) = &program[*id].kind
            && program.types.may_hold_cell(program[operands[0]].ty)
        {
            program.exprs[*id].kind = ExprKind::Primitive(Primitive::Identical, operands.clone());
        }
    }
    let definitions = program.top_level.iter().flat_map(Binding::definitions);
    let entries = program.entries.iter().map(|entry| entry.body);
    let mut pending: Vec<_> = definitions.map(|(_, value)| value).chain(entries).collect();
    pending.reverse();
    while let Some(id) = pending.pop() {
        pending.extend(program[id].kind.children().into_iter().rev());
        if let Some((kind, span)) = use_in(program, &program[id]) {
            let (check, _) = checks.insert_full(Check { kind, span });
            program.accesses.insert(id, CheckId::new(check));
        }
    }
}

/// OCaml makes an immutable block of constants only once, however often it is evaluated. Here each
/// evaluation makes a cell, so `==` must not be able to tell the difference.
pub(super) fn refuse_shared_constants(program: &Program) -> Result<()> {
    let types = &program.types;
    let is_block = |side: &ExprId| !matches!(&program[*side].kind, ExprKind::Construct(_, parts) if parts.is_empty());
    let compared = program.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Primitive(Primitive::Same, sides) if sides.iter().all(is_block) => {
            Some(&types[program[sides[0]].ty])
        }
        _ => None,
    });
    let compared: FxHashSet<_> = compared.collect();
    let is_compared = |data: DataId| {
        compared.iter().any(|ty| match ty {
            Type::Var(var) => types.cell_variables.contains(var),
            other => matches!(other, Type::Data(other, _) if *other == data),
        })
    };
    let shared = program.exprs.iter().find(|expr| {
        matches!(expr.kind, ExprKind::Construct(constructor, _)
            if types.is_cell(constructor) && is_compared(constructor.data) && is_constant(program, expr))
    });
    let what = "an immutable cell of constants, where `==` compares such cells,";
    shared.map_or(Ok(()), |cell| Err(unsupported(cell.span, what)))
}

fn is_constant(program: &Program, expr: &Expr) -> bool {
    let are_constant =
        |parts: &[ExprId]| parts.iter().all(|it| is_constant(program, &program[*it]));
    match &expr.kind {
        ExprKind::Literal(_) => true,
        ExprKind::Tuple(parts) => are_constant(parts),
        ExprKind::Construct(constructor, parts) => {
            program.types[*constructor].fields.iter().all(|it| !it.mutable) && are_constant(parts)
        }
        _ => false,
    }
}

/// How an expression may misuse a cell, and the place to blame.
fn use_in(program: &Program, expr: &Expr) -> Option<(CheckKind, Span)> {
    let types = &program.types;
    let (is_use, span) = match &expr.kind {
        ExprKind::Primitive(Free, _) => return Some((CheckKind::Free, expr.span)),
        ExprKind::GetField(_, constructor, _) | ExprKind::SetField { constructor, .. } => {
            (types.is_cell(*constructor), expr.span)
        }
        ExprKind::Primitive(primitive, sides) if is_comparison(*primitive) => {
            (types.may_hold_cell(program[sides[0]].ty), expr.span)
        }
        ExprKind::Match(value, arms) | ExprKind::Try(value, arms) => {
            (arms.iter().any(|arm| looks_into_cell(types, &arm.pattern)), program[*value].span)
        }
        _ => return None,
    };
    is_use.then_some((CheckKind::Access, span))
}

fn looks_into_cell(types: &Types, pattern: &Pattern) -> bool {
    let mut found = false;
    pattern.walk(&mut |part| {
        if let Pattern::Construct(constructor, fields) = part {
            found |= types.pattern_uses_cell(*constructor, fields);
        }
    });
    found
}

/// Fills in [`Types::cell_variables`].
fn find_cell_variables(program: &mut Program) {
    let mut uses = Vec::new();
    for expr in &program.exprs {
        match expr.kind {
            ExprKind::Var(var) if !program[var].generalised.is_empty() => uses.push((var, expr.ty)),
            _ => {}
        }
    }
    for instance in program.formulas().flatten().flat_map(|case| &case.instances) {
        let parameters = program.predicates[instance.predicate].parameters.iter().copied();
        uses.extend(parameters.zip(instance.arguments.iter().map(|each| program[*each].ty)));
    }
    let mut instances = Vec::new();
    for (var, ty) in uses {
        let mut found = FxHashMap::default();
        program.types.match_type(program[var].ty, ty, &mut found);
        instances.extend(found);
    }
    let types = &mut program.types;
    loop {
        let known = types.cell_variables.len();
        let holding: Vec<_> =
            instances.extract_if(.., |(_, ty)| types.may_hold_cell(*ty)).collect();
        types.cell_variables.extend(holding.into_iter().map(|(variable, _)| variable));
        if types.cell_variables.len() == known {
            return;
        }
    }
}
