//! For MEM: every recursion takes a cell, so trying all choices comes to an end.
//!
//! Values are not guessed but left open until something fixes them. What remains to be shown at a
//! call, together with the cells that remain, is remembered when it fails.

use hornpipe_logic::Cause;
use hornpipe_logic::heap::CellId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::machine::{Checkpoint, Machine, Place};
use super::program::Form;
use super::store::{Entry, Pattern};

/// A state of up to this many words is always remembered. Beyond that each word must be earned by
/// a step, which keeps the time linear where there is little to choose.
const SMALL_STATE: usize = 256;
/// The memo is emptied when it has this many words.
const MEMO_WORDS: usize = 8 << 20;

/// What remains to be shown: the rest of a clause, then the rest of its callers.
#[derive(Clone, Copy)]
struct Task {
    place: Place,
    /// A position in [`Search::callers`].
    caller: Option<u32>,
}

/// An atom at which something else may be tried.
struct Choice {
    task: Task,
    checkpoint: Checkpoint,
    callers: u32,
    /// The clause or cell that was tried last.
    tried: u32,
}

#[derive(PartialEq, Eq, Hash)]
struct State {
    places: Vec<(u32, u32)>,
    values: Pattern,
    owned: Vec<u64>,
}

struct Search<'a, 'b> {
    machine: &'b mut Machine<'a>,
    callers: Vec<Task>,
    choices: Vec<Choice>,
    arguments: Vec<Entry>,
    /// By the hash of their cells, which is at hand without building a state.
    failed: FxHashMap<u64, FxHashSet<State>>,
    words: usize,
    /// The steps that have gone to pay for large states.
    paid: u64,
}

pub(super) fn holds(machine: &mut Machine) -> Result<bool, Cause> {
    let (program, stack) = (machine.program, machine.stack());
    let mut search = Search {
        machine,
        callers: Vec::new(),
        choices: Vec::new(),
        arguments: Vec::new(),
        failed: FxHashMap::default(),
        words: 0,
        paid: 0,
    };
    for case in program.rules(program.query.formula) {
        search.machine.restore(Checkpoint::default());
        let place = search.machine.enter(case, &stack);
        if search.run(Task { place, caller: None })? {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Search<'_, '_> {
    fn run(&mut self, start: Task) -> Result<bool, Cause> {
        let mut current = Some(start);
        loop {
            self.machine.tick()?;
            current = match current {
                Some(task) if !self.machine.rest(task.place).is_empty() => self.step(task, None),
                Some(Task { caller: Some(caller), .. }) => Some(self.callers[caller as usize]),
                Some(_) if self.machine.is_complete() => return Ok(true),
                _ => {
                    let Some(choice) = self.choices.pop() else { return Ok(false) };
                    self.machine.restore(choice.checkpoint);
                    self.callers.truncate(choice.callers as usize);
                    self.step(choice.task, Some(choice.tried))
                }
            };
        }
    }

    /// Meets the task's first atom in the way that follows `tried`, and gives what then remains.
    fn step(&mut self, task: Task, tried: Option<u32>) -> Option<Task> {
        let onward = Task { place: task.place.next(), ..task };
        match self.machine.rest(task.place)[0].form {
            Form::Same | Form::Differ => self.machine.compare(task.place).then_some(onward),
            Form::Cell => {
                let cell = self.machine.candidate(task.place, tried.map(CellId::from_raw));
                if let Some(cell) = cell
                    && self.machine.candidate(task.place, Some(cell)).is_some()
                {
                    self.choose(task, cell.raw());
                }
                self.machine.claim(task.place, cell).then_some(onward)
            }
            Form::Call(shape) => {
                let rules = self.machine.program.rules(shape);
                let clause = tried.map_or(rules.start, |tried| tried as usize + 1);
                if clause == rules.end {
                    self.remember(task);
                    return None;
                }
                if tried.is_none() && self.has_failed(task) {
                    return None;
                }
                self.choose(task, clause as u32);
                Some(self.call(clause, task.place, onward))
            }
        }
    }

    fn choose(&mut self, task: Task, tried: u32) {
        let (checkpoint, callers) = (self.machine.checkpoint(), self.callers.len() as u32);
        self.choices.push(Choice { task, checkpoint, callers, tried });
    }

    fn call(&mut self, clause: usize, place: Place, onward: Task) -> Task {
        self.arguments.clear();
        self.arguments.extend(self.machine.operands(place));
        let mut caller = onward.caller;
        if !self.machine.rest(onward.place).is_empty() {
            caller = Some(self.callers.len() as u32);
            self.callers.push(onward);
        }
        Task { place: self.machine.enter(clause, &self.arguments), caller }
    }

    fn state(&self, task: Task) -> State {
        let machine = &*self.machine;
        let tasks = std::iter::successors(Some(task), |t| Some(self.callers[t.caller? as usize]));
        let entries = tasks.clone().flat_map(|Task { place, .. }| {
            let operands = machine.rest(place).iter().flat_map(|atom| &atom.operands);
            operands.map(move |operand| machine.store.get(place.frame, *operand))
        });
        State {
            places: tasks.map(|task| (task.place.clause, task.place.position)).collect(),
            values: machine.store.pattern(entries),
            owned: machine.owned.bits().to_vec(),
        }
    }

    fn has_failed(&self, task: Task) -> bool {
        let states = self.failed.get(&self.machine.owned.hash());
        states.is_some_and(|states| states.contains(&self.state(task)))
    }

    fn remember(&mut self, task: Task) {
        if self.paid > self.machine.steps {
            return;
        }
        let state = self.state(task);
        let words = state.places.len() + state.values.size() + state.owned.len();
        self.paid += words.saturating_sub(SMALL_STATE) as u64;
        self.words += words + size_of::<State>() / 8;
        if self.words > MEMO_WORDS {
            (self.failed, self.words) = Default::default();
        }
        self.failed.entry(self.machine.owned.hash()).or_default().insert(state);
    }
}
