//! Terms about a program's state, as its author would write them.

use itertools::Itertools;

use crate::notation::show_plain;
use crate::{Linear, Op, Sort, Term};

/// The absolute value.
pub fn magnitude(term: &Term) -> Term {
    Term::int(0).le(term).ite(term, &term.negated())
}

/// Measures over variables with these names: `n`, `(m, n)`, or `size change on m, n`.
pub fn show(measures: &[Term], variables: &[String], by_size_change: bool) -> String {
    let all = measures.iter().map(|measure| as_code(measure, variables)).join(", ");
    match measures.len() {
        1 => all,
        _ if by_size_change => format!("size change on {all}"),
        _ => format!("({all})"),
    }
}

/// A term over integers and Booleans, in which `/`, `mod` and `abs` are not spelled out as cases.
pub fn as_code(term: &Term, variables: &[String]) -> String {
    let mut names = variables.to_vec();
    let folded = fold(term, &mut names);
    let form = Linear::of(&folded);
    match form.parts() {
        [(only, factor)] if *factor == (-1).into() && form.constant.is_zero() => {
            format!("-{}", operand(only, &names))
        }
        _ => {
            let text = show_plain(&names, &folded);
            let bare = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
            bare.filter(|_| folded.as_var().is_some()).unwrap_or(&text).into()
        }
    }
}

fn operand(term: &Term, names: &[String]) -> String {
    let text = show_plain(names, term);
    let is_atom = !text.contains([' ', '-']) || term.as_var().is_some() && text.starts_with('(');
    if is_atom { text } else { format!("({text})") }
}

/// Replaces each such operation by a variable whose name is its text.
fn fold(term: &Term, names: &mut Vec<String>) -> Term {
    let mut shown = |part: &Term| {
        let folded = fold(part, names);
        operand(&folded, names)
    };
    let text = match term.as_app() {
        Some((Op::Ite, [test, yes, no])) => match yes.as_app() {
            Some((Op::Div, [a, b])) if *term == a.truncated_div(b) => {
                Some(format!("({} / {})", shown(a), shown(b)))
            }
            Some((Op::Mod, [a, b])) if *term == a.truncated_mod(b) => {
                Some(format!("({} mod {})", shown(a), shown(b)))
            }
            _ if *yes == Term::int(1) && *no == Term::int(0) => {
                Some(format!("Bool.to_int {}", shown(test)))
            }
            _ if *yes.sort() == Sort::Int && *term == magnitude(yes) => {
                Some(format!("abs {}", shown(yes)))
            }
            _ => None,
        },
        _ => None,
    };
    let Some(text) = text else { return term.map_operands(|part| fold(part, names)) };
    let id = names.iter().position(|name| *name == text).unwrap_or_else(|| {
        names.push(text);
        names.len() - 1
    });
    Term::var(id as u32, Sort::Int)
}
