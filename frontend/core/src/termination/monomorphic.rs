//! Gives measures a hold on the arguments of polymorphic functions, such as `until stop step x`.

use rustc_hash::FxHashMap;

use crate::{ExprKind, Origin, Program, Type, TypeId, TypeVar};

/// Replaces each type variable of the user's functions that is used at one type only by that type.
/// Runs, variables and checks stay as they are.
pub fn narrow_types(program: &mut Program) {
    loop {
        let instances = sole_instances(program);
        if instances.is_empty() {
            return;
        }
        let Program { types, variables, exprs, .. } = program;
        let mut narrowed = FxHashMap::default();
        let places =
            variables.iter_mut().map(|it| &mut it.ty).chain(exprs.iter_mut().map(|it| &mut it.ty));
        for ty in places {
            *ty = *narrowed
                .entry(*ty)
                .or_insert_with(|| types.substitute(*ty, &|var| instances.get(&var).copied()));
        }
        variables
            .iter_mut()
            .for_each(|it| it.generalised.retain(|var| !instances.contains_key(var)));
    }
}

fn sole_instances(program: &Program) -> FxHashMap<TypeVar, TypeId> {
    let mut instances = FxHashMap::<TypeVar, Option<TypeId>>::default();
    for expr in &program.exprs {
        let ExprKind::Var(var) = expr.kind else { continue };
        let (variable, mut found) = (&program[var], FxHashMap::default());
        if variable.generalised.is_empty() {
            continue;
        }
        program.types.match_type(variable.ty, expr.ty, &mut found);
        for general in &variable.generalised {
            let Some(&actual) = found.get(general) else { continue };
            if program.types[actual] != Type::Var(*general) {
                let is_fit = variable.origin == Origin::User && is_closed(program, actual);
                let sole = instances.entry(*general).or_insert(Some(actual));
                *sole = sole.filter(|earlier| *earlier == actual && is_fit);
            }
        }
    }
    instances.into_iter().filter_map(|(var, sole)| Some((var, sole?))).collect()
}

fn is_closed(program: &Program, ty: TypeId) -> bool {
    let ty = &program.types[ty];
    !matches!(ty, Type::Var(_)) && ty.parts().into_iter().all(|part| is_closed(program, part))
}
