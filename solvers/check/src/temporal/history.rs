//! Makes the history that an entry may assume a part of the program.

use hornpipe_logic::effect::{Case, Effect, Events, Firsts};
use hornpipe_logic::heap::{Role, Slot};
use hornpipe_logic::pointer::{
    Action, Call, Command, History, Loop, Operation, Point, Procedure, ProcedureId, Program,
};
use hornpipe_logic::{Term, Var};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::counters::{Counters, alternatives};

/// Beyond so many derivatives, the rest of a history is left open.
const MOST_STATES: usize = 256;

/// The histories that have a suffix in `effect`, as alternatives; nothing if it binds a variable.
pub(super) fn ending_in(effect: &Effect) -> Option<Vec<Events>> {
    let histories = effect.cases.iter().map(|case| {
        let histories = case.events.alternatives().iter().map(|it| Events::any().star().then(it));
        Case { events: Events::union(histories), ..case.clone() }
    });
    alternatives(&histories.collect())
}

/// A program in which each run that begins at a procedure with `after` clauses, and each call that
/// begins a history, first emits any history that meets them.
pub(super) fn with_histories(program: &Program) -> Program {
    let mut extended = program.clone();
    for (id, procedure) in program.procedures.iter_enumerated() {
        let clauses = procedure.temporal.as_ref().map_or(&[][..], |temporal| &temporal.after);
        if clauses.is_empty() {
            continue;
        }
        let caller = extended.procedures.next_idx();
        for command in extended.procedures.iter_mut().flat_map(|it| &mut it.commands) {
            if let Action::Call(call) = &mut command.action
                && call.procedure == id
                && call.history == History::Begins
            {
                call.procedure = caller;
            }
        }
        extended.entries.iter_mut().filter(|entry| **entry == id).for_each(|entry| *entry = caller);
        extended.procedures[id].contracts.clear();
        let known = clauses.iter().filter(|it| it.fresh_id() as usize <= procedure.arity);
        let known = known.filter_map(ending_in).map(Events::union);
        let history = known.reduce(|a, b| a.both(&b)).unwrap_or_else(|| Events::any().star());
        extended.procedures.push(Caller::of(id, procedure, history));
    }
    extended
}

/// A procedure that stands in for another: it emits a history, and then calls it.
struct Caller(Procedure);

impl Caller {
    fn of(id: ProcedureId, callee: &Procedure, history: Events) -> Procedure {
        let (commands, loops) = Default::default();
        let mut caller = Self(Procedure { commands, loops, temporal: None, ..callee.clone() });
        let start = caller.add(Action::Stop);
        let call = caller.call(id);
        let first = caller.emit(history, call);
        caller.0.commands[start].action = Action::Branch(vec![(true.into(), first)]);
        caller.0
    }

    fn add(&mut self, action: Action) -> Point {
        self.0.commands.push(Command { action, span: self.0.span })
    }

    fn declare(&mut self, role: Role) -> Var {
        self.0.variables.push(Slot::new("history", role));
        self.0.variable(self.0.variables.len() - 1)
    }

    fn call(&mut self, procedure: ProcedureId) -> Point {
        let exits = self.0.exits.clone();
        let resume = |(exit, slots): (_, &Vec<Slot>)| {
            let results = slots.iter().map(|slot| self.declare(slot.role)).collect_vec();
            let values = results.iter().cloned().map(Term::from).collect();
            (results, self.add(Action::Leave(exit, values)))
        };
        let resumptions = exits.iter_enumerated().map(resume).collect();
        let arguments = (0..self.0.arity).map(|id| self.0.variable(id).into()).collect();
        let history = History::Continues(Vec::new());
        self.add(Action::Call(Call { procedure, arguments, resumptions, requires: None, history }))
    }

    /// Commands that emit each finite trace of `history` and then go to `next`. Each derivative is
    /// the head of a loop.
    fn emit(&mut self, history: Events, next: Point) -> Point {
        let first_counter = self.0.variables.len();
        let counters = Counters::new([&history], first_counter);
        let mut states: IndexSet<_, FxBuildHasher> = [history].into_iter().collect();
        let mut heads = vec![self.add(Action::Stop)];
        let mut state = 0;
        while let Some(events) = states.get_index(state).cloned() {
            let mut cases = vec![(events.nullable(), next)];
            for letter in Firsts::letters(&events, []) {
                for step in events.derivatives(&letter) {
                    let mut values = Vec::new();
                    let rest = if state < MOST_STATES { step.rest } else { Events::any().star() };
                    let target = states.insert_full(counters.name(&rest, &mut values)).0;
                    heads.resize_with(states.len(), || self.add(Action::Stop));
                    while self.0.variables.len() < first_counter + values.len() {
                        self.declare(Role::Number);
                    }
                    let set = (first_counter..).map(|id| self.0.variable(id)).take(values.len());
                    let set = Operation::Assign(set.zip(values).collect());
                    let set = self.add(Action::Do(set, heads[target]));
                    let emit = self.add(Action::Do(Operation::Emit(letter.clone()), set));
                    cases.push((step.guard, emit));
                }
            }
            self.0.commands[heads[state]].action = Action::Branch(cases);
            self.0.loops.push(Loop {
                head: heads[state],
                span: self.0.span,
                owner: None,
                termination: None,
            });
            state += 1;
        }
        heads[0]
    }
}
