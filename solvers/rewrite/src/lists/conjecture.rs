//! Lemmas that would let rewriting go on, and that hold on examples.

use hornpipe_logic::{Binder, ConstructorId, Extreme, FunctionId, Op, Sort, Term, Value};
use itertools::{Itertools, iproduct};

use super::{Dice, Lists, Signature};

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
        let datatype = if let Sort::Data(id) = sort { Some(*id) } else { None };
        let all = datatype.into_iter().flat_map(|id| ConstructorId::all(id, datatypes));
        all.filter(|it| it.lookup(datatypes).fields.is_empty())
    }

    /// What a function equals in terms of earlier ones, and what holds of its results.
    fn of_call(&self, id: FunctionId) -> Conjectures {
        let (signature, call) = (self.signature, &self.term);
        let is_standard = signature.all_lists().iter().any(|it| {
            [it.append, it.rev, it.length].contains(&id) || it.extremes.iter().any(|it| it.1 == id)
        });
        let earlier =
            signature.vocabulary.iter().copied().take_while(|other| *other != id).collect_vec();
        let mut sides = if is_standard { Vec::new() } else { self.sides(&earlier) };
        if *call.sort() == Sort::Bool {
            let bounds = signature.uniformities(id).iter();
            sides.extend(
                bounds.filter(|it| it.disjuncts().len() > 1).flat_map(|it| [it.clone(), it.not()]),
            );
        }
        let equation =
            self.side(&sides, &true.into()).map(|side| self.conjecture(call.equals(side), None));

        let is_least = |value: &Term| self.constants(value.sort()).next().map(|it| value.is(it));
        let all_least = Term::and(self.vars().iter().filter_map(is_least));
        let mut facts = Vec::new();
        if *call.sort() == Sort::Int {
            let (zero, is_natural) = (Term::int(0), Term::int(0).le(call));
            let exactly = Term::and([is_natural.clone(), all_least.equals(&call.equals(&zero))]);
            facts.extend(self.first([exactly, is_natural], None));
        } else if let Some(is_empty) = is_least(call) {
            facts.extend(self.first([is_empty.equals(&all_least), is_empty.not()], None));
        }
        for subject in self.vars() {
            facts.extend(
                signature
                    .lists(subject.sort())
                    .into_iter()
                    .flat_map(|it| self.bounds(it, &subject)),
            );
        }
        facts.extend(self.on_constants(id));
        if equation.is_none() && signature.lists(call.sort()).is_some() {
            facts.extend(
                signature.uniformities(id).iter().filter_map(|it| self.where_uniform(&sides, it)),
            );
        }
        Conjectures { equation, facts }
    }

    /// What the call is if all elements take one branch, for use where that is asked anyway.
    fn where_uniform(&self, sides: &[Term], guard: &Term) -> Option<Conjecture> {
        let (id, arguments) = guard.calls().pop()?;
        let value = guard.ite(self.side(sides, guard)?, &self.term);
        Some(self.conjecture(self.term.equals(&value), Some(self.signature.call(id, arguments))))
    }

    /// How a result stands to the length and the extremes of the argument `subject`, for use
    /// where those are mentioned anyway.
    fn bounds(&self, lists: &Lists, subject: &Term) -> Vec<Conjecture> {
        let call = &self.term;
        let extremes = Extreme::ALL.into_iter().filter_map(|end| lists.extreme(end, subject));
        let unless_empty = |formula: Term| Term::or([lists.is_empty(subject), formula]);
        let orders = |a: &Term, b: &Term| [a.equals(b), a.lt(b), b.lt(a), a.le(b), b.le(a)];
        let mut found = Vec::new();
        if *call.sort() == Sort::Int {
            let length = self.signature.call(lists.length, vec![subject.clone()]);
            for measure in extremes.chain([length]).filter(|measure| measure != call) {
                found.extend(self.first(orders(call, &measure).map(unless_empty), Some(measure)));
            }
        } else if *call.sort() == Sort::Bool {
            let head = subject.field(lists.list.cons, 0, lists.list.element.clone());
            let others = self.vars().into_iter().chain([head]).filter(|it| *it.sort() == Sort::Int);
            for (extreme, other, case) in iproduct!(extremes, others, [call.clone(), call.not()]) {
                let orders = orders(&extreme, &other).map(unless_empty);
                let telling = orders.iter().filter(|it| !self.is_plausible(it));
                found.extend(self.first(telling.map(|it| case.implies(it)), Some(extreme)));
            }
        }
        found
    }

    /// Equations such as `a @ [] = a`, for an argument that the function does not recurse on first.
    fn on_constants(&self, id: FunctionId) -> Vec<Conjecture> {
        let vars = self.vars();
        let Some((last, rest)) = vars.split_last().filter(|it| self.order.first() != Some(it.0))
        else {
            return Vec::new();
        };
        let equation = |constant| {
            let call =
                self.signature.call(id, [rest, &[Term::construct(constant, Vec::new())]].concat());
            let sides = rest.iter().filter(|it| it.sort() == call.sort());
            let mut conjecture = self.first(sides.map(|side| call.equals(side)), None)?;
            conjecture.variables.pop();
            conjecture.order.retain(|var| var != last);
            Some(Conjecture { triggers: vec![call], ..conjecture })
        };
        self.constants(last.sort()).filter_map(equation).collect()
    }

    /// How `outer` moves past `inner`.
    fn of_nested(&self, outer: FunctionId, position: usize, inner: FunctionId) -> Conjectures {
        let signature = self.signature;
        let nestings = |side: &Term| {
            let calls = side.calls().into_iter().filter(|call| call.0 == outer);
            let callee = |call: (_, Vec<Term>)| match call.1[position].as_app()? {
                (Op::Call(id), _) => Some(*id),
                _ => None,
            };
            calls.filter_map(callee).collect_vec()
        };
        let functions = signature.vocabulary.iter().copied().chain([outer]).unique().collect_vec();
        let mut sides = self.sides(&functions);
        // Nothing is simpler than `@`, so a lemma for it leaves no blockage at all.
        sides.retain(|side| {
            nestings(side).iter().all(|it| *it != inner && !signature.is_append(inner))
        });
        sides.sort_by_cached_key(|side| nestings(side).len());

        let arguments = self.term.as_app().map_or(&[][..], |app| app.1);
        let at = |value: &Term| {
            let mut arguments = arguments.to_vec();
            arguments[position] = value.clone();
            arguments
        };
        let result = &arguments[position];
        let own = self.vars().into_iter().take(signature.functions[inner].parameters.len());
        let parts = own.filter(|var| var.sort() == result.sort()).collect_vec();
        let on_parts = parts.iter().map(|part| signature.call(outer, at(part))).collect_vec();
        let lists = signature.lists(result.sort());
        let seams = lists.filter(|it| it.append == inner).map(|it| seams(it, &parts, &on_parts));

        let piecewise = || {
            let of_outer = iproduct!(signature.uniformities(outer), &parts);
            let guards = of_outer.map(|(guard, part)| guard.instantiate(&at(part)));
            let tests =
                functions.iter().filter(|id| signature.functions[**id].result == Sort::Bool);
            let tests = tests.flat_map(|id| signature.calls(*id, &self.vars()));
            tests.chain(guards).chain(signature.uniformities(inner).iter().cloned()).find_map(
                |guard| {
                    Some(guard.ite(self.side(&sides, &guard)?, self.side(&sides, &guard.not())?))
                },
            )
        };
        let always = true.into();
        let side = self.side(&sides, &always).cloned();
        let side = side.or_else(|| self.side(&seams?, &always).cloned()).or_else(piecewise);
        let equation = side.map(|side| self.conjecture(self.term.equals(&side), None));
        let is_empty = lists.map_or(false.into(), |lists| lists.is_empty(result));
        Conjectures { equation, facts: self.comparisons(&on_parts, &is_empty) }
    }

    /// How the term compares with what its function gives on the parts of the argument.
    fn comparisons(&self, on_parts: &[Term], is_empty: &Term) -> Vec<Conjecture> {
        let (term, parts) = (&self.term, || on_parts.iter().cloned());
        let groups = match term.sort() {
            _ if on_parts.is_empty() => Vec::new(),
            Sort::Bool => {
                vec![vec![Term::and(parts()).implies(term)], vec![term.implies(&Term::or(parts()))]]
            }
            Sort::Int => {
                let (sum, one) = (Term::sum(parts()), Term::int(1));
                let bounds =
                    |near: Term, far| vec![near.clone(), Term::or([is_empty.clone(), near]), far];
                vec![
                    bounds(term.le(&sum), term.le(&sum.plus(&one))),
                    bounds(sum.le(term), sum.le(&term.plus(&one))),
                ]
            }
            _ => Vec::new(),
        };
        groups.into_iter().filter_map(|formulas| self.first(formulas, None)).collect()
    }
}

/// What a function may give on `a @ b` if it treats the empty list apart, or compares neighbours.
fn seams(lists: &Lists, parts: &[Term], results: &[Term]) -> Vec<Term> {
    let ([a, b], [on_a, on_b]) = (parts, results) else { return Vec::new() };
    let mut joints = vec![on_a.clone(), on_b.clone()];
    if *on_a.sort() == Sort::Int {
        joints.extend(Extreme::ALL.map(|end| end.of(on_a, on_b)));
    }
    for (low, high) in [(a, b), (b, a)].into_iter().filter(|_| *on_a.sort() == Sort::Bool) {
        let ends = lists.extreme(Extreme::Greatest, low).zip(lists.extreme(Extreme::Least, high));
        let orders = ends.into_iter().flat_map(|(low, high)| [low.le(&high), low.lt(&high)]);
        joints.extend(orders.map(|order| Term::and([on_a.clone(), on_b.clone(), order])));
    }
    joints
        .iter()
        .map(|joint| lists.is_empty(a).ite(on_b, &lists.is_empty(b).ite(on_a, joint)))
        .collect()
}
