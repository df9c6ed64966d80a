//! The operators and literals of SMT-LIB's theories, with their sort rules.

use itertools::Itertools;

use super::sexp::Sexp;
use crate::{Diagnostic, Int, MAX_NESTING, Op, Sort, Term};

/// Why an operator cannot be applied.
pub(super) enum Misuse {
    Unknown,
    Operands,
}

const SAME_WIDTH: &[&str] = &[
    "bvnand", "bvnor", "bvxnor", "bvudiv", "bvurem", "bvsdiv", "bvsrem", "bvsmod", "bvshl",
    "bvlshr", "bvashr",
];
const SAME_WIDTH_CHAINS: &[&str] = &["bvand", "bvor", "bvxor", "bvadd", "bvsub", "bvmul"];
const BIT_ORDERS: &[&str] =
    &["bvult", "bvule", "bvugt", "bvuge", "bvslt", "bvsle", "bvsgt", "bvsge"];

/// The most operands of `distinct`, which stands for a disequality between each two.
const MAX_DISTINCT: usize = 1_000;

/// Whether the operator nests, a level for each operand, and has more than a few of them.
pub(super) fn is_long_chain(name: &str, operands: &[Term]) -> bool {
    operands.len() > 8
        && match name {
            "+" | "-" => operands.iter().any(|operand| *operand.sort() == Sort::Real),
            "*" | "/" | "div" | "xor" | "concat" => true,
            _ => SAME_WIDTH_CHAINS.contains(&name),
        }
}

/// Rejects an application that would make a term of unbounded depth, or of quadratic size.
pub(super) fn check_count(whole: &Sexp, name: &str, operands: &[Term]) -> Result<(), Diagnostic> {
    let most = match name {
        "distinct" => MAX_DISTINCT,
        _ if is_long_chain(name, operands) => MAX_NESTING,
        _ => usize::MAX,
    };
    if operands.len() > most {
        return Err(whole.error(format!("this `{name}` has more than {most} operands")));
    }
    Ok(())
}

fn theory(spelling: &str, operands: &[Term], sort: Sort) -> Term {
    Term::app(Op::Theory(spelling.into()), operands.to_vec(), sort)
}

/// A numeral, a decimal or a bit-vector. Z3 also reads a leading minus.
pub(super) fn literal(token: &str) -> Option<Term> {
    let digits = |text: &str, radix| !text.is_empty() && text.chars().all(|c| c.is_digit(radix));
    let bits = |count: usize| Some(theory(token, &[], Sort::BitVec(count.try_into().ok()?)));
    match token.split_at_checked(2) {
        Some(("#b", rest)) if digits(rest, 2) => return bits(rest.len()),
        Some(("#x", rest)) if digits(rest, 16) => return bits(4 * rest.len()),
        _ => {}
    }
    let magnitude = token.strip_prefix('-').unwrap_or(token);
    match magnitude.split_once('.') {
        None if digits(magnitude, 10) => token.parse::<Int>().ok().map(Term::int),
        Some((whole, fraction)) if digits(whole, 10) && digits(fraction, 10) => {
            let value = theory(magnitude, &[], Sort::Real);
            Some(if magnitude == token { value } else { theory("-", &[value], Sort::Real) })
        }
        _ => None,
    }
}

/// The term at `sort`. Only an integer converts, to a real.
pub(super) fn convert(term: &Term, sort: &Sort) -> Option<Term> {
    match (term.sort(), sort, term.as_int()) {
        (Sort::Int, Sort::Real, Some(value)) => literal(&format!("{value}.0")),
        (Sort::Int, Sort::Real, None) => {
            Some(theory("to_real", std::slice::from_ref(term), Sort::Real))
        }
        _ => (term.sort() == sort).then(|| term.clone()),
    }
}

/// The terms at one sort.
fn unify(terms: &[Term]) -> Option<Vec<Term>> {
    let sort = terms.iter().find(|term| *term.sort() == Sort::Real).or(terms.first())?.sort();
    terms.iter().map(|term| convert(term, sort)).collect()
}

/// Applies the operator `name`.
pub(super) fn apply(name: &str, operands: &[Term]) -> Result<Term, Misuse> {
    let result = match name {
        "not" | "and" | "or" | "=>" | "implies" | "xor" | "iff" => boolean(name, operands),
        "=" | "distinct" | "ite" | "if" => polymorphic(name, operands),
        "+" | "-" | "*" | "/" | "<" | "<=" | ">" | ">=" | "div" | "mod" | "rem" | "abs"
        | "to_real" | "to_int" | "is_int" => {
            unify(operands).and_then(|operands| match operands[0].sort() {
                Sort::Int => integer(name, &operands),
                Sort::Real => real(name, &operands),
                _ => None,
            })
        }
        "select" | "store" => array(name, operands),
        _ if name.starts_with("bv") || ["concat", "ubv_to_int"].contains(&name) => {
            bit_vector(name, operands)
        }
        _ => return Err(Misuse::Unknown),
    };
    result.ok_or(Misuse::Operands)
}

fn chain(operands: &[Term], link: impl Fn(&Term, &Term) -> Term) -> Option<Term> {
    (operands.len() > 1).then(|| Term::and(operands.windows(2).map(|p| link(&p[0], &p[1]))))
}

fn fold(operands: &[Term], step: impl Fn(&Term, &Term) -> Term) -> Option<Term> {
    operands.iter().cloned().reduce(|a, b| step(&a, &b))
}

fn boolean(name: &str, operands: &[Term]) -> Option<Term> {
    match (name, operands) {
        _ if operands.iter().any(|operand| *operand.sort() != Sort::Bool) => None,
        ("not", [a]) => Some(a.not()),
        ("and", _) => Some(Term::and(operands.iter().cloned())),
        ("or", _) => Some(Term::or(operands.iter().cloned())),
        ("=>" | "implies", [premises @ .., last]) if !premises.is_empty() => {
            Some(Term::or(premises.iter().map(Term::not).chain([last.clone()])))
        }
        ("xor", _) => fold(operands, |a, b| a.equals(b).not()),
        ("iff", _) => chain(operands, Term::equals),
        _ => None,
    }
}

fn polymorphic(name: &str, operands: &[Term]) -> Option<Term> {
    match (name, operands) {
        ("=", _) => chain(&unify(operands)?, Term::equals),
        ("distinct", _) => {
            let operands = unify(operands)?;
            Some(Term::and(operands.iter().tuple_combinations().map(|(a, b)| a.equals(b).not())))
        }
        (_, [condition, _, _]) if *condition.sort() == Sort::Bool => {
            let branches = unify(&operands[1..])?;
            Some(condition.ite(&branches[0], &branches[1]))
        }
        _ => None,
    }
}

fn integer(name: &str, operands: &[Term]) -> Option<Term> {
    let signed = |sign: &Term, value: &Term| Term::int(0).le(sign).ite(value, &value.negated());
    match (name, operands) {
        ("+", _) => Some(Term::sum(operands.iter().cloned())),
        ("-", [a]) => Some(a.negated()),
        ("-", [a, rest @ ..]) => Some(a.minus(&Term::sum(rest.iter().cloned()))),
        ("*", _) => fold(operands, Term::times),
        ("div", [_, _, ..]) => fold(operands, Term::div),
        ("mod", [a, b]) => Some(a.modulo(b)),
        ("rem", [a, b]) => Some(signed(b, &a.modulo(b))),
        ("abs", [a]) => Some(signed(a, a)),
        ("<=", _) => chain(operands, Term::le),
        ("<", _) => chain(operands, Term::lt),
        (">=", _) => chain(operands, |a, b| b.le(a)),
        (">", _) => chain(operands, |a, b| b.lt(a)),
        _ => {
            let reals: Option<Vec<_>> = operands.iter().map(|a| convert(a, &Sort::Real)).collect();
            real(name, &reals?)
        }
    }
}

fn real(name: &str, operands: &[Term]) -> Option<Term> {
    let binary =
        |sort: Sort| move |a: &Term, b: &Term| theory(name, &[a.clone(), b.clone()], sort.clone());
    match (name, operands) {
        ("-", [_]) => Some(theory(name, operands, Sort::Real)),
        ("+" | "-" | "*", _) | ("/", [_, _, ..]) => fold(operands, binary(Sort::Real)),
        ("<" | "<=" | ">" | ">=", _) => chain(operands, binary(Sort::Bool)),
        ("abs", [a]) => {
            Some(real("<=", &[literal("0.0")?, a.clone()])?.ite(a, &real("-", operands)?))
        }
        ("to_real", [a]) => Some(a.clone()),
        ("to_int", [_]) => Some(theory(name, operands, Sort::Int)),
        ("is_int", [_]) => Some(theory(name, operands, Sort::Bool)),
        _ => None,
    }
}

fn array(name: &str, operands: &[Term]) -> Option<Term> {
    let Sort::Array(sorts) = operands.first()?.sort() else { return None };
    match (name, operands) {
        ("select", [array, index]) => Some(array.select(&convert(index, &sorts.0)?)),
        ("store", [array, index, element]) => {
            Some(array.store(&convert(index, &sorts.0)?, &convert(element, &sorts.1)?))
        }
        _ => None,
    }
}

fn width(term: &Term) -> Option<u32> {
    match term.sort() {
        Sort::BitVec(width) => Some(*width),
        _ => None,
    }
}

fn bit_vector(name: &str, operands: &[Term]) -> Option<Term> {
    let widths: Vec<_> = operands.iter().map(width).collect::<Option<_>>()?;
    let sort = match (name, widths.as_slice()) {
        (_, [_, _, _, ..]) if name == "concat" || SAME_WIDTH_CHAINS.contains(&name) => {
            let step = |a, b: &Term| bit_vector(name, &[a, b.clone()]);
            return operands[1..].iter().try_fold(operands[0].clone(), step);
        }
        ("concat", [a, b]) => Sort::BitVec(a.checked_add(*b)?),
        ("bvnot" | "bvneg", [a]) => Sort::BitVec(*a),
        ("bv2nat" | "bv2int" | "ubv_to_int", [_]) => {
            return Some(theory("bv2nat", operands, Sort::Int));
        }
        (_, [a, b]) if a == b => match name {
            "bvcomp" => Sort::BitVec(1),
            _ if BIT_ORDERS.contains(&name) => Sort::Bool,
            _ if SAME_WIDTH.contains(&name) || SAME_WIDTH_CHAINS.contains(&name) => {
                Sort::BitVec(*a)
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(theory(name, operands, sort))
}

/// Applies `(_ name indices...)`.
pub(super) fn apply_indexed(name: &str, indices: &[u32], operands: &[Term]) -> Option<Term> {
    let numeral = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let bits = match (name, indices, operands) {
        ("divisible", [n], [a]) if *n > 0 && *a.sort() == Sort::Int => {
            return Some(a.modulo(&Term::int(*n)).equals(&Term::int(0)));
        }
        ("int2bv", [n], [a]) if *a.sort() == Sort::Int => *n,
        ("extract", [high, low], [a]) if low <= high && *high < width(a)? => high - low + 1,
        ("zero_extend" | "sign_extend", [n], [a]) => width(a)?.checked_add(*n)?,
        ("repeat", [n], [a]) => width(a)?.checked_mul(*n)?,
        ("rotate_left" | "rotate_right", [_], [a]) => width(a)?,
        (_, [n], []) if name.strip_prefix("bv").is_some_and(numeral) => *n,
        _ => return None,
    };
    let spelling = format!("(_ {name} {})", indices.iter().join(" "));
    (bits > 0).then(|| theory(&spelling, operands, Sort::BitVec(bits)))
}
