//! Searches for failing runs of a pointer program, from the small models of its preconditions.
//!
//! A model has no more aliasing than it must, and a run first makes the plainest choices. The
//! search then departs from both, fewest departures first. Each round has more models, more
//! departures and longer runs. Work is counted in steps, so every machine finds the same runs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use hornpipe_check::entailment::{Arithmetic, Calculus};
use hornpipe_check::execution::{Ending, Interpreter, Machine, Question, Stop};
use hornpipe_check::hoare::leading_to;
use hornpipe_logic::CheckId;
use hornpipe_logic::heap::{Constant, Entailment, Heap, Role, Witness};
use hornpipe_logic::pointer::{Procedure, ProcedureId, Program, Run, Start};
use itertools::{Itertools, iproduct};

use crate::engine::THOROUGHNESS;
use crate::models::Branch;
use crate::prover::Prover;
use crate::summaries::Knowledge;

/// What a round may spend.
#[derive(Clone, Copy)]
struct Effort {
    /// For each case of a precondition.
    models: usize,
    /// For each model.
    runs: usize,
    /// For each run.
    steps: u64,
}

impl Effort {
    fn of(round: u32, program: &Program) -> Self {
        let commands: usize = program.procedures.iter().map(|it| it.commands.len()).sum();
        Self {
            models: 6 << round,
            runs: 8 << (round + round / 2),
            steps: (200 + commands as u64) << round,
        }
    }
}

/// The price of a departure. Most faults need only another branch.
const BRANCH: usize = 1;
const ALIAS: usize = 2;
const VALUE: usize = 3;

const ROUNDS: u32 = 6;
/// After so many rounds, which are cheap, the first failure ends the search.
const WHOLE_ROUNDS: u32 = 2;

/// Before that, the runs that follow the first failure may be given so many steps.
const PATIENCE: u64 = 100_000;

/// The first failing run for each check.
#[derive(Default)]
struct Findings {
    runs: BTreeMap<CheckId, Run>,
    /// The steps that runs have been given since the first was found.
    since: u64,
}

/// Runs that fail, at most one for each check, and whether more time would find no others. None is
/// tried that can only come to checks which are `proved`.
pub fn find_failures(
    program: &Program,
    proved: &BTreeSet<CheckId>,
    deadline: Instant,
) -> (Vec<Run>, bool) {
    let (interpreter, arithmetic) =
        (Interpreter::new(program, deadline), Arithmetic::new(deadline));
    let mut found = Findings::default();
    let is_open = |procedure: &Procedure| procedure.checks().iter().any(|it| !proved.contains(it));
    let roots = leading_to(program, is_open).into_iter().filter_map(|id| {
        let goal = preconditions(program, id, &program.procedures[id])?;
        Some((id, Knowledge::of(&goal, &arithmetic), goal))
    });
    let roots = roots.collect_vec();
    'rounds: for round in 0..ROUNDS {
        let effort = Effort::of(round, program);
        let starts = roots.iter().flat_map(|(id, knowledge, goal)| {
            let models = models(goal, knowledge, &arithmetic, effort.models);
            models.into_iter().map(|model| start(*id, &program.procedures[*id], &model))
        });
        for start in starts.sorted_by_key(|start| start.cells.len()) {
            explore(&interpreter, start, effort, &mut found);
            let is_enough =
                found.since > PATIENCE || round >= WHOLE_ROUNDS && !found.runs.is_empty();
            if is_enough || arithmetic.is_late() {
                break 'rounds;
            }
        }
    }
    (found.runs.into_values().collect(), !arithmetic.is_late())
}

/// All the ways in which a run can start at `procedure`, if it can, as the left side of a goal.
/// The interpreter finds the labels.
fn preconditions(program: &Program, id: ProcedureId, procedure: &Procedure) -> Option<Entailment> {
    let cases = procedure.contracts.iter().flat_map(|contract| &contract.requires).map(|case| {
        let mut case = case.clone();
        case.drop_labels(|var| procedure.variables[var.id as usize].role);
        case
    });
    let left = cases.chain(program.entries.contains(&id).then(Heap::default)).collect_vec();
    (!left.is_empty()).then(|| Entailment {
        definitions: program.definitions.clone(),
        variables: procedure.variables.clone(),
        left,
        right: Vec::new(),
    })
}

/// About `count` models of each case of the left side of `goal`.
fn models(
    goal: &Entailment,
    knowledge: &Knowledge,
    arithmetic: &Arithmetic,
    count: usize,
) -> Vec<Witness> {
    let (definitions, summaries) = (&goal.definitions, &knowledge.summaries);
    let prover =
        Prover::new(Calculus { definitions, summaries, arithmetic }, knowledge, THOROUGHNESS);
    let mut models = Vec::new();
    for (case, sequent) in goal.sequents().iter().enumerate() {
        let Some(state) = prover.calculus.start(sequent) else { continue };
        let counters = prover.counters(sequent, Branch::new(state), count);
        models.extend(counters.filter_map(|counter| prover.witness(sequent, case, &counter)));
    }
    models
}

/// The call in the state of `model`, with addresses numbered from one as they are met.
fn start(id: ProcedureId, procedure: &Procedure, model: &Witness) -> Start {
    let cases = procedure.contracts.iter().flat_map(|contract| &contract.requires);
    let given = cases.clone().nth(model.case).into_iter().flat_map(|case| {
        case.vars().into_iter().filter(|var| !case.exists.contains(var)).map(|var| var.id as usize)
    });
    let given: BTreeSet<_> = given.chain(0..procedure.arity).collect();
    let is_given = |id: usize| given.contains(&id) && procedure.variables[id].role != Role::Label;
    let (mut numbers, mut order) = (BTreeMap::from([(0, 0)]), Vec::new());
    let roots = (0..model.stack.len()).filter(|id| is_given(*id)).map(|id| model.stack[id]);
    order.extend(roots.chain(model.memory.keys().copied()).rev());
    while let Some(value) = order.pop() {
        let next = numbers.len() as u64;
        if *numbers.entry(value).or_insert(next) == next {
            order.extend(model.memory.get(&value).iter().flat_map(|it| it.fields.iter().rev()));
        }
    }
    let renamed = |value: &i64| Constant::Address(numbers[value]);
    let stack = model.stack.iter().enumerate().map(|(id, it)| is_given(id).then(|| renamed(it)));
    let cells = model.memory.iter();
    let cells = cells.map(|(at, block)| (renamed(at), block.fields.iter().map(renamed).collect()));
    Start { procedure: id, stack: stack.collect(), cells: cells.collect() }
}

/// The states in which one value of `start` that has no cell is another of its values instead.
fn aliased(start: &Start) -> Vec<Start> {
    let Start { procedure, stack, cells } = start;
    let values = stack.iter().flatten().chain(cells.keys()).chain(cells.values().flatten());
    let values: BTreeSet<_> = values.copied().chain([Constant::NIL]).collect();
    let is_loose = |value: &Constant| *value != Constant::NIL && !cells.contains_key(value);
    let pairs = iproduct!(values.iter().filter(|it| is_loose(it)), &values);
    let merged = pairs.filter(|(from, to)| to < from || !is_loose(to)).map(|(from, to)| {
        let moved = |value: &Constant| *if value == from { to } else { value };
        Start {
            procedure: *procedure,
            stack: stack.iter().map(|value| value.as_ref().map(moved)).collect(),
            cells: cells
                .iter()
                .map(|(at, fields)| (*at, fields.iter().map(moved).collect()))
                .collect(),
        }
    });
    merged.collect()
}

/// Something to try.
enum Departure {
    /// Another initial state.
    State(Start),
    /// From the state with this number, the first so many answers of the run with this number,
    /// and then another.
    Answer { state: usize, run: usize, kept: usize, answer: u64 },
}

/// Tries runs from `first` and from the states that have more aliasing.
fn explore(interpreter: &Interpreter, first: Start, effort: Effort, found: &mut Findings) {
    let mut states: Vec<(Start, Machine)> = Vec::new();
    let mut runs: Vec<Vec<u64>> = Vec::new();
    let (mut pending, mut serial) = (BTreeMap::from([((0, 0), Departure::State(first))]), 0);
    for left in (0..effort.runs).rev() {
        let Some(((price, _), departure)) = pending.pop_first() else { return };
        let mut offer = |extra, departure| {
            serial += 1;
            pending.insert((price + extra, serial), departure);
            if pending.len() > left {
                pending.pop_last();
            }
        };
        let (state, mut answers) = match departure {
            Departure::Answer { state, run, kept, answer } => {
                (state, [&runs[run][..kept], &[answer]].concat())
            }
            Departure::State(start) if states.iter().any(|(seen, _)| *seen == start) => continue,
            Departure::State(start) => {
                let Ok(machine) = interpreter.start(&start) else { continue };
                aliased(&start).into_iter().for_each(|it| offer(ALIAS, Departure::State(it)));
                states.push((start, machine));
                (states.len() - 1, Vec::new())
            }
        };
        let (run, mut asked) = (runs.len(), 0);
        let ending = states[state].1.clone().run(effort.steps, &mut |question| {
            if asked == answers.len() {
                let (extra, others) = match question {
                    Question::Branch(count) => (BRANCH, 1..count),
                    Question::Value(fresh) => (VALUE, 0..fresh),
                    Question::Address(fresh) => (VALUE, 1..fresh),
                };
                for answer in others.take(left) {
                    offer(extra, Departure::Answer { state, run, kept: asked, answer });
                }
                answers.push(question.plainest());
            }
            asked += 1;
            Some(answers[asked - 1])
        });
        found.since += if found.runs.is_empty() { 0 } else { effort.steps };
        match ending {
            Ending::Failed(failure) => {
                let (start, check) = (&states[state].0, failure.check);
                let run = || Run { start: start.clone(), answers: answers.clone(), check };
                found.runs.entry(check).or_insert_with(run);
            }
            Ending::Stopped(Stop::Undecided(_)) => return,
            _ => {}
        }
        if found.since > PATIENCE {
            return;
        }
        runs.push(answers);
    }
}
