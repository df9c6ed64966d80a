//! Finds the events that contracts name and the program cannot emit, which are mostly misspelt.

use hornpipe_core::{ExprId, ExprKind, Literal, Primitive, Program, Type, VarId};
use hornpipe_logic::effect::event_name;
use hornpipe_logic::{Diagnostic, Name, Span};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// A warning for the first mention of each such event.
pub(super) fn never_emitted(program: &Program, named: &[(Name, Span)]) -> Vec<Diagnostic> {
    let Some(emitted) = named.first().and_then(|_| emitted(program)) else { return Vec::new() };
    let missing = named.iter().filter(|(name, _)| !emitted.contains(name));
    let warn = |(name, span): &(Name, Span)| {
        Diagnostic::new(*span, format!("the program never emits the event `{name}`"))
    };
    missing.sorted_by_key(|(_, span)| span).unique_by(|(name, _)| name).map(warn).collect()
}

/// A set that has every event of the program, unless there is no telling.
fn emitted(program: &Program) -> Option<FxHashSet<Name>> {
    let kinds = || program.exprs.iter().map(|expr| &expr.kind);
    let literal = |kind: &ExprKind| match kind {
        ExprKind::Literal(Literal::String(bytes)) => Some(event_name(bytes)),
        _ => None,
    };
    let operands = kinds().filter_map(|kind| match kind {
        ExprKind::Primitive(Primitive::Event, operands) => Some(operands[0]),
        _ => None,
    });
    let direct: Option<_> = operands.map(|name: ExprId| literal(&program[name].kind)).collect();
    direct.or_else(|| (!makes_strings(program)).then(|| kinds().filter_map(literal).collect()))
}

/// Whether a run may have strings other than the program's literals.
fn makes_strings(program: &Program) -> bool {
    use Primitive::{StringConcat, StringMake, StringSub};
    let is_plain = |var: VarId| match &program.types[program[var].ty] {
        Type::Tuple(parts) => parts.is_empty(),
        ty => matches!(ty, Type::Int | Type::Bool),
    };
    let mut inputs = program.entries.iter().flat_map(|entry| &entry.inputs);
    let computes = program.exprs.iter().any(|expr| match expr.kind {
        ExprKind::Primitive(StringConcat | StringMake | StringSub, _) => true,
        ExprKind::Primitive(Primitive::Opaque(_), _) | ExprKind::Choose(_) => {
            program.types[expr.ty] == Type::String
        }
        _ => false,
    });
    computes || !inputs.all(|input| is_plain(input.var))
}
