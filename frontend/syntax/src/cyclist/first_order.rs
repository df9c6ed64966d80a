//! Gives formulas their meaning in first-order logic.

use hornpipe_logic::Diagnostic;
use hornpipe_logic::fol::{Atom, Case, Predicate, Problem, Production, Relation, Sequent, Term};
use index_vec::IndexVec;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::ast::{self, Formula, Word};
use super::{Library, Reached, Result, forbid_label, reject, wrong_arity};

pub(super) fn problem<'a>(
    library: &'a Library<'a>,
    left: &Formula<'a>,
    right: &Formula<'a>,
) -> Result<Problem> {
    let mut lowering = Lowering {
        reached: Reached::new(library),
        symbols: IndexMap::default(),
        variables: IndexSet::default(),
        existentials: None,
    };
    // What exists on the left is as good as given.
    let goal = Sequent { left: lowering.side(left, false)?, right: lowering.side(right, true)? };
    let variables = lowering.variables.iter().map(|name| (*name).into()).collect();
    let mut relations = IndexVec::new();
    while let Some(block) = lowering.reached.block(relations.len())? {
        let productions = block.rules.iter().map(|rule| lowering.production(rule));
        let productions = productions.flatten_ok().try_collect()?;
        relations.push(Relation { name: block.name.text.into(), productions });
    }
    let symbols = lowering.symbols.keys().map(|name| (*name).into()).collect();
    Ok(Problem { symbols, relations, variables, goal })
}

struct Lowering<'a> {
    reached: Reached<'a>,
    /// The constructors and their arities.
    symbols: IndexMap<&'a str, usize, FxBuildHasher>,
    variables: IndexSet<&'a str, FxBuildHasher>,
    /// The primed variables, while a case of the right side is read.
    existentials: Option<IndexSet<&'a str, FxBuildHasher>>,
}

impl<'a> Lowering<'a> {
    fn side(&mut self, formula: &Formula<'a>, binds: bool) -> Result<Vec<Case>> {
        forbid_label(formula.orders.first().map(|order| order.below))?;
        let cases = formula.cases.iter().map(|case| {
            self.existentials = binds.then(IndexSet::default);
            self.case(case)
        });
        cases.flatten_ok().collect()
    }

    fn production(&mut self, rule: &ast::Rule<'a>) -> Result<Option<Production>> {
        (self.variables, self.existentials) = Default::default();
        let (body, head) = (self.case(&rule.body)?, self.terms(&rule.head.arguments)?);
        Ok(body.map(|body| Production { variables: self.variables.len() as u32, body, head }))
    }

    /// The atoms of a case, unless one of them is `false`.
    fn case(&mut self, case: &ast::Case<'a>) -> Result<Option<Case>> {
        if let Some(star) = case.connectives.iter().find(|word| word.text != "&") {
            return Err(reject(
                *star,
                "is not supported in first-order logic, where `&` joins atoms",
            ));
        }
        let (mut atoms, mut can_hold) = (Vec::new(), true);
        for atom in &case.atoms {
            let (predicate, terms) = match atom {
                ast::Atom::Bare(word) => {
                    can_hold &= truth(*word)?;
                    continue;
                }
                ast::Atom::Equal(a, b) => (Predicate::Equal, self.terms([a, b])?),
                ast::Atom::Distinct(a, b) => (Predicate::Distinct, self.terms([a, b])?),
                ast::Atom::PointsTo(address, _) => {
                    let message = "`->` is not supported in first-order logic, which has no heap";
                    return Err(Diagnostic::new(address.head.span, message));
                }
                ast::Atom::Call(call) => {
                    forbid_label(call.label)?;
                    let relation = self.reached.resolve(call)?.into();
                    (Predicate::Defined(relation), self.terms(&call.arguments)?)
                }
            };
            atoms.push(Atom { predicate, terms });
        }
        Ok(can_hold.then_some(atoms))
    }

    fn terms<'t>(&mut self, terms: impl IntoIterator<Item = &'t ast::Term<'a>>) -> Result<Vec<Term>>
    where
        'a: 't,
    {
        terms.into_iter().map(|term| self.term(term)).collect()
    }

    fn term(&mut self, ast::Term { head, operands }: &ast::Term<'a>) -> Result<Term> {
        let operands = match (operands, head.text, &mut self.existentials) {
            (Some(operands), ..) => &operands[..],
            (None, "0" | "nil" | "true" | "false", _) => &[],
            _ if head.is_number() => {
                return Err(reject(
                    *head,
                    "is not a term; build numbers from `0`, as in `s(s(0))`",
                ));
            }
            (None, name, Some(bound)) if head.is_existential() => {
                return Ok(Term::Exists(bound.insert_full(name).0 as u32));
            }
            (None, name, _) => return Ok(Term::Var(self.variables.insert_full(name).0 as u32)),
        };
        let entry = self.symbols.entry(head.text);
        let (symbol, arity) = (entry.index(), *entry.or_insert(operands.len()));
        if arity != operands.len() {
            return Err(wrong_arity(*head, arity, operands.len()));
        }
        Ok(Term::App(symbol.into(), self.terms(operands)?.into()))
    }
}

fn truth(word: Word) -> Result<bool> {
    match word.text {
        "true" => Ok(true),
        "false" => Ok(false),
        "emp" => Err(reject(word, "is not supported in first-order logic, which has no heap")),
        _ => Err(reject(word, "is not a formula; a predicate needs brackets")),
    }
}
