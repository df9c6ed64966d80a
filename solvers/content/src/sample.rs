//! Ground facts from random runs, which weed out wrong guesses before any proof is tried.

use std::collections::BTreeSet;
use std::time::Instant;

use hornpipe_logic::{
    Atom, CheckId, Clause, Comparison, Dice, Head, Int, Linear, Op, PredicateId, Relation, System,
    Term, Value, Var, simplify_formula,
};
use hornpipe_rewrite::lists::Signature;
use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// Sampling ends when this many runs have reached each predicate that is wanted.
const ENOUGH_RUNS: usize = 24;
/// It also ends after this many tries to apply a clause,
const TRY_LIMIT: usize = 12_000;
/// or in a large system after this many for each clause.
const TRIES_PER_CLAUSE: usize = 100;
/// A run derives at most this many facts.
const RUN_LENGTH: usize = 80;
/// How often a clause is tried on one fact, if it has made a choice.
const TRIES: usize = 4;
/// How often a formula is tried on its own.
const EXAMPLE_TRIES: usize = 40;
/// So many of the latest facts are tried for a premise.
const LOOK_BACK: usize = 24;
/// A fact with a larger value than this is left out.
const LARGEST: u32 = 60;
/// A clause is tried once for each premise. One with more than this is run only for a wanted fact.
const MANY_PREMISES: usize = 16;

/// What random runs have come to.
#[derive(Clone, Default)]
pub(crate) struct Samples {
    pub(crate) facts: IndexVec<PredicateId, Vec<Vec<Value>>>,
    /// The checks that a run has failed.
    pub(crate) failed: BTreeSet<CheckId>,
}

impl Samples {
    /// Runs the clauses until each of `wanted` has been reached often enough.
    pub(crate) fn of(
        system: &System,
        mut sampler: Sampler,
        wanted: &BTreeSet<PredicateId>,
        deadline: Instant,
    ) -> Self {
        sampler.samples.facts.resize(system.predicates.len(), Vec::new());
        let is_wanted =
            |it: &Clause| it.head.atom().is_some_and(|it| wanted.contains(&it.predicate));
        let clauses =
            system.clauses.iter().filter(|it| it.body.len() <= MANY_PREMISES || is_wanted(it));
        let clauses = clauses.map(|clause| Clause {
            constraint: simplify_formula(&clause.constraint),
            ..clause.clone()
        });
        let clauses = clauses.collect_vec();
        let mut uses: Uses = vec![Vec::new(); system.predicates.len()].into();
        for clause in &clauses {
            let premises = clause.body.iter().enumerate();
            premises.for_each(|(position, atom)| uses[atom.predicate].push((clause, position)));
        }
        let limit = TRY_LIMIT.max(TRIES_PER_CLAUSE * clauses.len());
        let mut runs = IndexVec::<PredicateId, _>::from(vec![0; system.predicates.len()]);
        for _ in 0..limit {
            let is_enough = wanted.iter().all(|id| runs[*id] >= ENOUGH_RUNS);
            if is_enough || sampler.tries > limit || Instant::now() >= deadline {
                break;
            }
            let starts = clauses.iter().filter(|clause| clause.body.is_empty());
            let reached = starts.flat_map(|start| sampler.run(&uses, start)).unique();
            reached.for_each(|id| runs[id] += 1);
        }
        let mut samples = sampler.samples;
        samples.facts.iter_mut().for_each(|all| *all = all.drain(..).unique().collect());
        samples
    }
}

/// For each predicate, the clauses that have it as a premise, and where.
type Uses<'a> = IndexVec<PredicateId, Vec<(&'a Clause, usize)>>;

#[derive(Clone)]
pub(crate) struct Sampler<'a> {
    signature: &'a Signature,
    dice: Dice<'a>,
    samples: Samples,
    tries: usize,
    /// Whether the current try has used chance, so that another may end differently.
    has_chosen: bool,
}

/// Values for some variables of a clause, and the formulas that they have yet to meet.
#[derive(Clone)]
struct Partial {
    values: Vec<Option<Value>>,
    open: Vec<Term>,
}

impl<'a> Sampler<'a> {
    /// One that draws on the constants of `system`.
    pub(crate) fn new(system: &'a System, signature: &'a Signature) -> Self {
        let terms = system.clauses.iter().flat_map(Clause::terms);
        let terms = terms.chain(signature.functions.iter().map(|it| &it.body));
        let (dice, samples) = (Dice::new(&system.datatypes, terms), Samples::default());
        Self { signature, dice, samples, tries: 0, has_chosen: false }
    }

    /// Whether chance finds values for the variables of `clause` that satisfy `formula`.
    pub(crate) fn finds_example(mut self, clause: &Clause, formula: &Term) -> bool {
        let constraint = simplify_formula(formula);
        let clause = Clause { body: Vec::new(), constraint, ..clause.clone() };
        (0..EXAMPLE_TRIES).any(|_| self.solve(&clause, None).is_some())
    }

    /// Derives a fact by `start`, and then what follows from it. Gives the predicates that it reached.
    fn run(&mut self, uses: &Uses, start: &Clause) -> Vec<PredicateId> {
        let mut pending = Vec::from_iter(self.apply(start, None));
        let (mut seen, mut reached) = (FxHashSet::default(), Vec::new());
        while let Some((predicate, fact)) = pending.pop().filter(|_| reached.len() < RUN_LENGTH) {
            if !seen.insert((predicate, fact.clone())) {
                continue;
            }
            reached.push(predicate);
            self.samples.facts[predicate].push(fact.clone());
            let before = pending.len();
            for (clause, position) in &uses[predicate] {
                pending.extend(self.apply(clause, Some((*position, &fact))));
            }
            self.dice.rng.shuffle(&mut pending[before..]);
        }
        reached
    }

    /// The fact that `clause` concludes, if it applies with a given fact as one of its premises.
    fn apply(
        &mut self,
        clause: &Clause,
        given: Option<(usize, &[Value])>,
    ) -> Option<(PredicateId, Vec<Value>)> {
        let mut solution = None;
        for _ in 0..TRIES {
            (self.tries, self.has_chosen) = (self.tries + 1, false);
            solution = self.solve(clause, given);
            if solution.is_some() || !self.has_chosen {
                break;
            }
        }
        let mut partial = solution?;
        match &clause.head {
            Head::False(check) => {
                self.samples.failed.insert(*check);
                None
            }
            Head::Atom(Atom { predicate, arguments }) => {
                for var in arguments.iter().flat_map(Term::vars) {
                    self.choose(&mut partial, &var)?;
                }
                let small = |it| self.value(&partial, it).filter(|value| size(value) <= LARGEST);
                Some((*predicate, arguments.iter().map(small).collect::<Option<_>>()?))
            }
        }
    }

    fn solve(&mut self, clause: &Clause, given: Option<(usize, &[Value])>) -> Option<Partial> {
        let open = clause.constraint.conjuncts().to_vec();
        let mut partial = Partial { values: vec![None; clause.variables.len()], open };
        if let Some((position, fact)) = given {
            partial = self.matching(&partial, &clause.body[position], fact)?;
        }
        for (position, atom) in clause.body.iter().enumerate() {
            if given.is_none_or(|given| given.0 != position) {
                let all = &self.samples.facts[atom.predicate];
                let latest = all.iter().rev().take(LOOK_BACK).filter(|fact| {
                    let known = |it: &Term| partial.values[it.as_var()?.id as usize].as_ref();
                    atom.arguments
                        .iter()
                        .zip(*fact)
                        .all(|(it, value)| known(it).is_none_or(|it| it == value))
                });
                let latest = latest.cloned().collect_vec();
                partial = latest.iter().find_map(|fact| self.matching(&partial, atom, fact))?;
            }
        }
        self.propagate(&mut partial)?;
        while !partial.open.is_empty() {
            self.decide(&mut partial)?;
            self.propagate(&mut partial)?;
        }
        Some(partial)
    }

    fn matching(&mut self, partial: &Partial, atom: &Atom, fact: &[Value]) -> Option<Partial> {
        let mut partial = partial.clone();
        for (argument, value) in atom.arguments.iter().zip(fact) {
            if !self.bind(&mut partial, argument, value)? {
                partial.open.push(argument.equals(&value.to_term()));
            }
        }
        self.propagate(&mut partial).map(|()| partial)
    }

    fn value(&self, partial: &Partial, term: &Term) -> Option<Value> {
        self.signature.evaluate_with(term, &|var| partial.values[var.id as usize].clone())
    }

    /// Draws the consequences of the open formulas, and fails if one is false.
    fn propagate(&mut self, partial: &mut Partial) -> Option<()> {
        loop {
            let mut is_settled = true;
            for formula in std::mem::take(&mut partial.open) {
                let is_met = match (self.value(partial, &formula), formula.as_app()) {
                    (Some(truth), _) => truth.as_bool().filter(|truth| *truth)?,
                    (_, Some((Op::Eq, [a, b]))) => {
                        match (self.value(partial, a), self.value(partial, b)) {
                            (Some(value), _) => self.bind(partial, b, &value)?,
                            (_, Some(value)) => self.bind(partial, a, &value)?,
                            _ => false,
                        }
                    }
                    _ => self.bind(partial, &formula, &Value::Bool(true))?,
                };
                is_settled &= !is_met;
                partial.open.extend(Some(formula).filter(|_| !is_met));
            }
            if is_settled {
                return Some(());
            }
        }
    }

    /// Makes `term` have `value`, and says whether it knew how. Fails if that cannot be.
    fn bind(&mut self, partial: &mut Partial, term: &Term, value: &Value) -> Option<bool> {
        if let Some(known) = self.value(partial, term) {
            return (known == *value).then_some(true);
        }
        match (term.as_var(), term.as_app(), value) {
            (Some(var), ..) => partial.values[var.id as usize] = Some(value.clone()),
            (_, Some((Op::Not, [denied])), Value::Bool(truth)) if denied.as_var().is_some() => {
                return self.bind(partial, denied, &Value::Bool(!truth));
            }
            (_, Some((Op::Construct(wanted), parts)), Value::Data(actual, fields)) => {
                (wanted == actual).then_some(())?;
                let mut bound = parts
                    .iter()
                    .zip(fields.iter())
                    .map(|(it, field)| self.bind(partial, it, field));
                return bound.fold_options(true, |all, one| all && one);
            }
            (_, Some((Op::Call(id), [front, back])), _) if self.signature.is_append(*id) => {
                return self.split(partial, [front, back], value);
            }
            (_, Some((Op::Add, _)), Value::Int(total)) => {
                let Some((var, rest)) = self.sole_unknown(partial, &Linear::of(term), &(-total))
                else {
                    return Some(false);
                };
                partial.values[var.id as usize] = Some(Value::Int(rest));
            }
            _ => return Some(false),
        }
        Some(true)
    }

    /// The one unknown of `form + offset`, and the value of it that makes this zero.
    fn sole_unknown(&self, partial: &Partial, form: &Linear, offset: &Int) -> Option<(Var, Int)> {
        let unknown = form.parts().iter().filter(|part| self.value(partial, &part.0).is_none());
        let (var, factor) =
            unknown.exactly_one().ok().filter(|part| (&part.1 * &part.1).is_one())?;
        let rest = self.value(partial, &form.without(var).to_term())?;
        Some((var.as_var()?.clone(), -(rest.as_int()? + offset) * factor))
    }

    /// Cuts the list `whole` in two, at any place that suits the `parts`.
    fn split(&mut self, partial: &mut Partial, parts: [&Term; 2], whole: &Value) -> Option<bool> {
        let mut suffixes = vec![whole];
        while let Some(Value::Data(_, fields)) = suffixes.last().copied()
            && let [_, rest] = &fields[..]
        {
            suffixes.push(rest);
        }
        let mut places = (0..suffixes.len()).collect_vec();
        self.dice.rng.shuffle(&mut places);
        self.has_chosen = true;
        places.into_iter().find_map(|place| {
            let front = suffixes[..place].iter().rfold(
                (*suffixes.last()?).clone(),
                |rest, cell| match cell {
                    Value::Data(cons, fields) => {
                        Value::Data(*cons, [fields[0].clone(), rest].into())
                    }
                    _ => rest,
                },
            );
            let mut tried = partial.clone();
            let is_met = self.bind(&mut tried, parts[1], suffixes[place])?
                & self.bind(&mut tried, parts[0], &front)?;
            *partial = tried;
            Some(is_met)
        })
    }

    /// Makes one choice: of a case, or of a value for a variable that no equation is about to define.
    fn decide(&mut self, partial: &mut Partial) -> Option<()> {
        self.has_chosen = true;
        if let Some(at) = partial.open.iter().position(|it| it.disjuncts().len() > 1) {
            let choice = partial.open.remove(at);
            let possible = choice.disjuncts().iter().filter(|it| self.value(partial, it).is_none());
            let case = self.dice.rng.choice(possible.collect_vec())?;
            partial.open.extend_from_slice(case.conjuncts());
            return Some(());
        }
        let is_defined = |var: &Var| {
            partial.open.iter().any(|it| match it.as_app() {
                Some((Op::Eq, sides)) => sides.iter().any(|side| side.as_var() == Some(var)),
                _ => false,
            })
        };
        let unknown = partial
            .open
            .iter()
            .flat_map(Term::vars)
            .filter(|it| partial.values[it.id as usize].is_none());
        let var = unknown.min_by_key(is_defined)?;
        let bounds = partial
            .open
            .iter()
            .filter_map(Comparison::of)
            .filter(|it| it.relation() == Relation::Le);
        let edges = bounds.filter_map(|it| self.sole_unknown(partial, it.form(), &0.into()));
        let edges = edges.filter(|edge| edge.0 == var).collect_vec();
        match self.dice.rng.choice(edges).filter(|_| self.dice.rng.u8(..3) == 0) {
            Some((_, edge)) => partial.values[var.id as usize] = Some(Value::Int(edge)),
            None => self.choose(partial, &var)?,
        }
        Some(())
    }

    fn choose(&mut self, partial: &mut Partial, var: &Var) -> Option<()> {
        if partial.values[var.id as usize].is_none() {
            partial.values[var.id as usize] = Some(self.dice.value(&var.sort)?);
        }
        Some(())
    }
}

fn size(value: &Value) -> u32 {
    match value {
        Value::Data(_, fields) => 1 + fields.iter().map(size).sum::<u32>(),
        Value::Int(number) if i32::try_from(number).is_err() => LARGEST + 1,
        _ => 1,
    }
}
