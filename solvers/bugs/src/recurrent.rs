//! Finds a recurrent set for a turn: the largest conjunction of likely facts that it preserves.

use dashu_int::ops::{Abs, RemEuclid};
use hornpipe_core::interpret::{Lasso, Turn};
use hornpipe_logic::{
    Comparison, Datatypes, Int, Linear, Relation, Sort, Term, Value, Var, VarSet,
};
use hornpipe_smt::{Answer, Solver};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// How many turns are simulated before the solver is asked. Most cycles are left by then.
const SIMULATED: usize = 40;
/// The simulation stops at an integer this large.
const LARGEST_BITS: usize = 512;
/// The most variables that a cycle may rest on.
const MOST_VARIABLES: usize = 64;
/// What one query may take, in Z3's steps: some tens of milliseconds.
const EFFORT: u32 = 150_000;

type State = FxHashMap<u32, Value>;

#[derive(Default)]
pub(crate) struct Finder {
    /// Made on first use, since that takes longer than most searches.
    solver: Option<Solver>,
    /// What came of each condition, with its likely facts before and after a turn.
    known: FxHashMap<(Term, Vec<[Term; 2]>), Option<Term>>,
    /// How many more turns the solver may be asked about.
    pub(crate) attempts: usize,
}

/// A turn whose choices are made, and the variables that its condition rests on.
struct Cycle {
    condition: Term,
    next: Vec<Term>,
    variables: VarSet,
}

impl Finder {
    /// A recurrent set, and the choices that keep the run in it.
    pub(crate) fn find(&mut self, turn: &Turn) -> Option<(Term, Vec<Term>)> {
        let strategies = [turn.choices.clone(), following_choices(turn)];
        strategies.into_iter().dedup().find_map(|choices| {
            let cycle = Cycle::new(turn, &choices)?;
            let states = cycle.simulate(turn)?;
            Some((self.recall(turn, &cycle, cycle.likely_facts(&states))?, choices))
        })
    }

    fn recall(&mut self, turn: &Turn, cycle: &Cycle, facts: Vec<Term>) -> Option<Term> {
        if cycle.condition.as_bool() == Some(true) {
            return Some(true.into());
        }
        let steps = facts.iter().map(|fact| [fact.clone(), fact.instantiate(&cycle.next)]);
        let key = (cycle.condition.clone(), steps.collect());
        if !self.known.contains_key(&key) {
            self.attempts = self.attempts.checked_sub(1)?;
            let found = self.close(turn, cycle, facts);
            self.known.insert(key.clone(), found);
        }
        self.known[&key].clone()
    }

    /// Its queries are limited by effort and not by time, so that it finds the same on every run.
    fn solver(&mut self) -> &mut Solver {
        self.solver.get_or_insert_with(|| {
            let mut solver = Solver::new(&Datatypes::new());
            solver.set_effort(EFFORT);
            solver
        })
    }

    /// Drops facts until the rest imply the condition and themselves after the turn.
    fn close(&mut self, turn: &Turn, cycle: &Cycle, mut facts: Vec<Term>) -> Option<Term> {
        let solver = self.solver();
        loop {
            match solver.check_assuming(&cycle.leaves(turn, &facts)) {
                Answer::Unsat => return Some(Term::and(facts)),
                Answer::Sat if solver.value(&cycle.condition)?.as_bool()? => {
                    let known = facts.len();
                    facts.retain(|it| {
                        solver.value(&it.instantiate(&cycle.next)) == Some(true.into())
                    });
                    (facts.len() < known).then_some(())?;
                }
                _ => return None,
            }
        }
    }

    /// Drops the facts that a recurrent set can do without, from the last. Few facts explain best.
    pub(crate) fn tidy(&mut self, turn: &Turn, lasso: &mut Lasso) {
        let Some(cycle) = Cycle::new(turn, &lasso.choices) else { return };
        let mut facts = lasso.recurrent.conjuncts().to_vec();
        for position in (0..facts.len()).rev() {
            let fact = facts.remove(position);
            if self.solver().check_assuming(&cycle.leaves(turn, &facts)) != Answer::Unsat {
                facts.insert(position, fact);
            }
        }
        lasso.recurrent = Term::and(facts);
    }
}

/// Choices that keep their distance from a variable which they are compared with.
fn following_choices(turn: &Turn) -> Vec<Term> {
    let state = turn.state.len() as u32;
    let follow = |(id, value): (u32, &Term)| {
        let choice = Var { id, sort: Sort::Int };
        let tests = turn.condition.conjuncts().iter().filter(|test| test.mentions(&choice));
        let others =
            tests.flat_map(Term::vars).filter(|var| var.id < state && var.sort == Sort::Int);
        let leader = others.min_by_key(|var| turn.next[var.id as usize].as_var() == Some(var));
        leader.map_or(value.clone(), |var| {
            value.minus(&turn.state[var.id as usize].1).plus(&var.into())
        })
    };
    (state..).zip(&turn.choices).map(follow).collect()
}

fn value(term: &Term, state: &State) -> Option<Value> {
    term.evaluate_with(&|var| state.get(&var.id).cloned())
}

fn holds(fact: &Term, state: &State) -> bool {
    value(fact, state) == Some(Value::Bool(true))
}

impl Cycle {
    fn new(turn: &Turn, choices: &[Term]) -> Option<Self> {
        let (condition, next) = turn.resolved(choices);
        let mut variables = condition.vars();
        let mut position = 0;
        while let Some(var) = variables.get_index(position) {
            next[var.id as usize].collect_vars(&mut variables);
            position += 1;
        }
        (variables.len() <= MOST_VARIABLES).then_some(Self { condition, next, variables })
    }

    /// What holds of a state that meets `facts`, and from which a turn does not lead to another.
    fn leaves(&self, turn: &Turn, facts: &[Term]) -> [Term; 3] {
        let after = facts.iter().map(|fact| fact.instantiate(&self.next));
        let stays = Term::and(after.chain([self.condition.clone()]));
        [turn.ranges.clone(), Term::and(facts.iter().cloned()), stays.not()]
    }

    /// The states at the first turns, unless the run leaves the cycle there.
    fn simulate(&self, turn: &Turn) -> Option<Vec<State>> {
        let step = |term: &dyn Fn(usize) -> Option<Value>| -> Option<State> {
            self.variables.iter().map(|var| Some((var.id, term(var.id as usize)?))).collect()
        };
        let mut states = vec![step(&|id| turn.state[id].1.evaluate(&[]))?];
        let is_modest =
            |value: &Value| value.as_int().is_none_or(|it| it.abs() < Int::ONE << LARGEST_BITS);
        loop {
            let last = &states[states.len() - 1];
            holds(&self.condition, last).then_some(())?;
            if states.len() >= SIMULATED || states.len() > 1 && !last.values().all(is_modest) {
                return Some(states);
            }
            states.push(step(&|id| value(&self.next[id], last))?);
        }
    }

    /// Facts that hold of all `states`: the condition, and how the forms in it and the variables move.
    fn likely_facts(&self, states: &[State]) -> Vec<Term> {
        let tests = self.condition.conjuncts().iter();
        let forms = tests.clone().filter_map(Comparison::of).map(|test| test.form().to_term());
        let variables = self.variables.iter().cloned().map(Term::from);
        let (numbers, flags): (Vec<_>, Vec<_>) =
            forms.chain(variables).partition(|it| *it.sort() == Sort::Int);
        let slope = |form: &Term| Linear::of(&form.instantiate(&self.next).minus(form)).to_term();
        let slopes = numbers.iter().map(slope).collect_vec();
        let is_vague =
            |test: &Term| Comparison::of(test).is_some_and(|it| it.relation() == Relation::Ne);
        let (vague, mut facts): (Vec<_>, Vec<_>) = tests.cloned().partition(is_vague);
        facts.extend(flags.iter().flat_map(|flag| [flag.clone(), flag.not()]));
        let compared = |form: &Term, bound: &Int, relation| {
            Comparison::new(Linear::of(form) - bound.clone().into(), relation).to_term()
        };
        let mut later = Vec::new();
        for form in numbers.iter().chain(&slopes).unique() {
            let at = |state| value(form, state)?.as_int().cloned();
            let Some(values) = states.iter().map(at).collect::<Option<Vec<_>>>() else { continue };
            let (low, high) = values.iter().minmax().into_option().expect("there is a first state");
            for (bounds, facts) in
                [([Int::ZERO, Int::ZERO], &mut facts), ([low.clone(), high.clone()], &mut later)]
            {
                for margin in [Int::ZERO, Int::ONE] {
                    facts.push(compared(&form.negated(), &(-&bounds[0] - &margin), Relation::Le));
                    facts.push(compared(form, &(&bounds[1] - &margin), Relation::Le));
                }
            }
            let stride = values
                .iter()
                .fold(Int::ZERO, |all, it| hornpipe_logic::hull::gcd(&all, &(it - low)));
            if stride > Int::ONE {
                let remainder = Term::int(low.rem_euclid(&stride));
                later.push(form.modulo(&Term::int(stride)).equals(&remainder));
            }
        }
        let likely = facts
            .into_iter()
            .chain(later)
            .chain(vague)
            .unique()
            .filter(|fact| fact.as_bool().is_none());
        likely.filter(|fact| states.iter().all(|state| holds(fact, state))).collect()
    }
}
