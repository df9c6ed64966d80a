//! Lemmas that would let rewriting go on, and that hold on examples.
//!
//! Right sides are enumerated and tested on small values. One may have two cases, as for `insert`
//! into `a @ b`, or relate the two parts, as for `sorted (a @ b)`. With no equation, an inequality
//! or an implication may do, such as `length (positives a) <= length a`.

mod call;
mod nested;

use hornpipe_logic::{Binder, ConstructorId, Dice, Extreme, FunctionId, Sort, Term, Value};
use itertools::{Itertools, iproduct};

use super::Signature;

/// On how many examples a conjecture must hold.
const EXAMPLES: usize = 48;
/// A case of a conjecture must have at least this many of them.
const FEWEST_IN_CASE: usize = 4;
/// The most right sides that are tried for one left side.
const SIDE_LIMIT: usize = 2000;

/// A call that no wave rule applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Blockage {
    /// It recurses on a value of which nothing is known.
    Call(FunctionId),
    /// It recurses on the result of another, as `rev (a @ b)` does.
    Nested {
        /// The function that is stuck.
        outer: FunctionId,
        /// Which of its arguments is a call.
        position: usize,
        /// The function that is called there.
        inner: FunctionId,
    },
}

/// A formula that has held on examples.
#[derive(Clone, Debug)]
pub struct Conjecture {
    /// Variable number `i` is `variables[i]`.
    pub variables: Vec<Binder>,
    /// The terms that it is about. The first has all the variables.
    pub triggers: Vec<Term>,
    /// What it says.
    pub formula: Term,
    /// The variables on which the innermost function recurses.
    pub order: Vec<Term>,
}

/// What may be said of a [`Blockage`].
#[derive(Default)]
pub struct Conjectures {
    /// An equation that removes it.
    pub equation: Option<Conjecture>,
    /// Weaker facts, which a proved equation for a nested call makes needless.
    pub facts: Vec<Conjecture>,
}

/// Proposes lemmas for `blockage`.
pub fn conjectures(signature: &Signature, blockage: Blockage) -> Conjectures {
    match blockage {
        Blockage::Call(id) => Subject::call(signature, id).of_call(id),
        Blockage::Nested { outer, position, inner } => {
            // A call in front of `@` is in normal form.
            if signature.is_append(outer) && !signature.is_append(inner)
                || signature.descent(inner).is_none_or(<[_]>::is_empty)
            {
                return Conjectures::default();
            }
            Subject::nested(signature, outer, position, inner).of_nested(outer, position, inner)
        }
    }
}

/// A term about which lemmas are sought, with examples for its variables.
struct Subject<'a> {
    signature: &'a Signature,
    variables: Vec<Binder>,
    term: Term,
    order: Vec<Term>,
    /// Values of the variables, and of the term.
    examples: Vec<(Vec<Value>, Value)>,
}

impl<'a> Subject<'a> {
    fn call(signature: &'a Signature, id: FunctionId) -> Self {
        let variables = signature.functions[id].parameters.clone();
        let term = signature.call(id, Binder::vars(&variables, 0));
        Self::new(signature, variables, term, id)
    }

    /// The variables are the parameters of `inner`, and then the other ones of `outer`.
    fn nested(
        signature: &'a Signature,
        outer: FunctionId,
        position: usize,
        inner: FunctionId,
    ) -> Self {
        let mut variables = signature.functions[inner].parameters.clone();
        let mut others = signature.functions[outer].parameters.clone();
        others.remove(position);
        let mut arguments = Binder::vars(&others, variables.len() as u32);
        arguments.insert(position, signature.call(inner, Binder::vars(&variables, 0)));
        variables.extend(others);
        Self::new(signature, variables, signature.call(outer, arguments), inner)
    }

    fn new(
        signature: &'a Signature,
        variables: Vec<Binder>,
        term: Term,
        innermost: FunctionId,
    ) -> Self {
        let mut dice =
            Dice::new(&signature.datatypes, signature.functions.iter().map(|it| &it.body));
        let example = |_| {
            let values: Vec<_> =
                variables.iter().map(|it| dice.value(&it.sort)).collect::<Option<_>>()?;
            signature.evaluate(&term, &values).map(|value| (values, value))
        };
        let examples = (0..EXAMPLES).filter_map(example).collect();
        let own = Binder::vars(&variables, 0);
        let order =
            signature.descent(innermost).unwrap_or_default().iter().map(|at| own[*at].clone());
        Self { signature, order: order.collect(), variables, term, examples }
    }

    fn vars(&self) -> Vec<Term> {
        Binder::vars(&self.variables, 0)
    }

    fn conjecture(&self, formula: Term, context: Option<Term>) -> Conjecture {
        let triggers = [self.term.clone()].into_iter().chain(context).collect();
        Conjecture {
            variables: self.variables.clone(),
            triggers,
            formula,
            order: self.order.clone(),
        }
    }

    fn is_plausible(&self, formula: &Term) -> bool {
        self.examples.len() >= FEWEST_IN_CASE
            && self.examples.iter().all(|(values, _)| self.signature.holds(formula, values))
    }

    /// The first of `formulas` that holds on the examples.
    fn first(
        &self,
        formulas: impl IntoIterator<Item = Term>,
        context: Option<Term>,
    ) -> Option<Conjecture> {
        let formula = formulas.into_iter().find(|formula| self.is_plausible(formula))?;
        Some(self.conjecture(formula, context))
    }

    /// The first of `sides` that equals the term on the examples that meet `guard`.
    fn side<'s>(&self, sides: &'s [Term], guard: &Term) -> Option<&'s Term> {
        let examples =
            self.examples.iter().filter(|it| self.signature.holds(guard, &it.0)).collect_vec();
        let agrees = |side: &&Term| {
            examples.iter().all(|(values, value)| {
                self.signature.evaluate(side, values).as_ref() == Some(value)
            })
        };
        sides.iter().filter(|_| examples.len() >= FEWEST_IN_CASE).find(agrees)
    }

    /// The terms of the right sort that are two steps from the variables, the smallest first.
    fn sides(&self, functions: &[FunctionId]) -> Vec<Term> {
        let (signature, sort, mut parts) = (self.signature, self.term.sort(), self.vars());
        let calls = functions.iter().flat_map(|id| signature.calls(*id, &parts));
        let conses = iproduct!(&parts, &parts).filter_map(|(head, tail)| {
            let list = &signature.lists(tail.sort())?.list;
            (list.element == *head.sort()).then(|| list.prepend(head.clone(), tail.clone()))
        });
        let singletons = iproduct!(&parts, signature.all_lists())
            .filter(|(it, lists)| *it.sort() == lists.list.element && lists.list.sort() == *sort);
        let singletons = singletons.map(|(it, lists)| lists.concatenate(std::slice::from_ref(it)));
        parts.extend(calls.chain(conses).chain(singletons).collect_vec());
        let fitting = functions.iter().filter(|id| signature.functions[**id].result == *sort);
        let calls = fitting.flat_map(|id| signature.calls(*id, &parts)).collect_vec();
        parts.retain(|part| part.sort() == sort);
        let pairs = parts.iter().cloned().tuple_combinations::<(_, _)>();
        let rest = match sort {
            Sort::Bool => {
                let pairs =
                    pairs.flat_map(|(a, b)| [Term::and([a.clone(), b.clone()]), Term::or([a, b])]);
                pairs.chain([true.into(), false.into()]).collect()
            }
            Sort::Int => {
                let pairs = pairs.flat_map(|(a, b)| {
                    [a.plus(&b), Extreme::Least.of(&a, &b), Extreme::Greatest.of(&a, &b)]
                });
                let near = parts.iter().flat_map(|it| {
                    [it.plus(&Term::int(1)), it.plus(&Term::int(-1)), it.plus(it), it.negated()]
                });
                pairs.chain(near).chain([Term::int(0)]).collect()
            }
            _ => Vec::from_iter(self.constants(sort).map(|it| Term::construct(it, Vec::new()))),
        };
        let sides = parts.into_iter().chain(calls).chain(rest).unique();
        sides.sorted_by_key(Term::size).take(SIDE_LIMIT).collect()
    }

    /// The constructors of `sort` that have no fields.
    fn constants(&self, sort: &Sort) -> impl Iterator<Item = ConstructorId> + use<'a> {
        let datatypes = &self.signature.datatypes;
        let all = sort.datatype().into_iter().flat_map(|id| ConstructorId::all(id, datatypes));
        all.filter(|it| it.lookup(datatypes).fields.is_empty())
    }
}
