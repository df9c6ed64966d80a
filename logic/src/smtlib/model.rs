//! Reads the model that another solver prints.

use super::Result;
use super::elaborate::Elaborator;
use super::sexp::{Parser, Sexp};
use super::signature::{Function, Horizon, Signature, Symbol};
use crate::{Diagnostic, Model, Span, Term};

/// The model that `printed` gives to the predicates of `signature`. Nothing here says that it is right.
///
/// Definitions may be bare, or inside `( )` or `(model )`, and reading stops at the first thing
/// that is none. A predicate that is left out is empty.
pub(super) fn model<'a>(mut signature: Signature<'a>, printed: &'a str) -> Result<Model> {
    let sexps = &leading_expressions(printed)?[..];
    let first =
        sexps.first().ok_or_else(|| Diagnostic::new(Span::default(), "no model was printed"))?;
    let definitions = match first.as_call() {
        Some(("model", definitions)) => definitions,
        Some(("define-fun", _)) => sexps,
        None if let Ok(definitions) = first.list() => definitions,
        _ => return Err(first.error("no model was printed")),
    };
    signature.symbols.clear();
    for definition in definitions {
        let Some(("define-fun", [name, parameters, result, body])) = definition.as_call() else {
            break;
        };
        let parameters = signature.sorts.binders(parameters)?;
        let result = signature.sorts.sort(result)?;
        // Solvers print definitions in any order.
        let function = Function { parameters, result, body: body.clone(), horizon: Horizon::ALL };
        signature.symbols.insert(name.symbol()?, Symbol::Function(function));
    }
    let predicates = signature.predicates.clone();
    let formulas = predicates.iter().map(|predicate| {
        let Some(Symbol::Function(function)) = signature.symbols.get(&*predicate.name).cloned()
        else {
            return Ok(Term::from(false));
        };
        let sorts = function.parameters.iter().map(|(_, sort)| sort);
        if !sorts.eq(predicate.parameters.iter().map(|parameter| &parameter.sort)) {
            return Err(function.body.error(format!("`{}` has the wrong sorts", predicate.name)));
        }
        Elaborator::new(&mut signature).formula(&function)
    });
    Ok(Model { formulas: formulas.collect::<Result<_>>()?, ..Model::default() })
}

/// The expressions at the start of `text`. Solvers may print prose after them.
fn leading_expressions(text: &str) -> Result<Vec<Sexp<'_>>> {
    let mut parser = Parser::new(text, 0);
    let first = parser.expression()?;
    Ok(first.into_iter().chain(std::iter::from_fn(|| parser.expression().ok()?)).collect())
}
