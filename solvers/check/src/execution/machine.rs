//! Carries out commands.

use std::collections::VecDeque;
use std::time::Instant;

use hornpipe_logic::heap::{Constant, nil};
use hornpipe_logic::pointer::{
    Access, Action, Call, Cells, Exit, Operation, Place, Point, Procedure, ProcedureId, Program,
    Start, Variables,
};
use hornpipe_logic::{Cause, CheckId, Op, Span, Term, Var};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::contracts::{Judge, Promise};
use super::recurrence::{History, Trail};
use super::{Ending, Failure, Fault, Question, Step, Stop};
use crate::satisfaction::Extent;

/// The most steps that a failure lists.
const STEPS_KEPT: usize = 1000;

/// Answers a run's choices.
type Oracle<'o> = &'o mut dyn FnMut(Question) -> Option<u64>;

/// A program that is ready to be run.
pub struct Interpreter<'a> {
    program: &'a Program,
    /// For the head of each loop that must end, its check and the variables that matter there.
    heads: FxHashMap<(ProcedureId, Point), (CheckId, Variables)>,
    deadline: Instant,
}

/// A run in progress.
#[derive(Clone)]
pub struct Machine<'a> {
    interpreter: &'a Interpreter<'a>,
    current: Activation<'a>,
    /// Each with the call that it waits for.
    callers: Vec<(Activation<'a>, Step)>,
    /// The cells that the current procedure may use.
    cells: Cells,
    /// Those, and the ones that callers have kept.
    allocated: FxHashSet<Constant>,
    freed: FxHashMap<Constant, Span>,
    /// The least address above all that the run has seen.
    fresh: u64,
    /// The calls that have not returned, of each procedure that must end.
    nestings: FxHashMap<ProcedureId, Trail>,
    history: History,
    steps: VecDeque<Step>,
    guesses: Vec<(u32, Step)>,
}

/// One call of a procedure.
#[derive(Clone)]
struct Activation<'a> {
    id: ProcedureId,
    procedure: &'a Procedure,
    point: Point,
    variables: Vec<Option<Constant>>,
    promises: Vec<Promise<'a>>,
    /// The caller's cells that the precondition leaves out.
    frame: Cells,
    /// The loops that it has entered and that must end, from the outermost.
    loops: Vec<(Point, Trail)>,
}

/// What keeps a run from going on.
enum Halt {
    Finish,
    Fail(CheckId, Fault),
    Stop(Stop),
}

impl From<Cause> for Halt {
    fn from(cause: Cause) -> Self {
        Self::Stop(cause.into())
    }
}

impl<'a> Interpreter<'a> {
    /// Prepares `program`. No run goes on after `deadline`.
    pub fn new(program: &'a Program, deadline: Instant) -> Self {
        let mut heads = FxHashMap::default();
        for (id, procedure) in program.procedures.iter_enumerated() {
            let live = std::cell::LazyCell::new(|| procedure.live_variables());
            let loops = procedure.loops.iter().filter_map(|it| Some((it.head, it.termination?)));
            heads.extend(loops.map(|(head, check)| ((id, head), (check, live[head].clone()))));
        }
        Self { program, heads, deadline }
    }

    /// The run that begins with `start`, if that meets a precondition. A procedure that has none
    /// takes any heap.
    pub fn start(&'a self, Start { procedure, stack, cells }: &Start) -> Result<Machine<'a>, Stop> {
        let fits = |it: &Procedure| {
            stack.len() == it.variables.len() && stack[..it.arity].iter().all(Option::is_some)
        };
        if !self.program.procedures.get(*procedure).is_some_and(fits)
            || cells.contains_key(&Constant::NIL)
        {
            return Err(Stop::Discarded);
        }
        let values = stack.iter().flatten().chain(cells.keys()).chain(cells.values().flatten());
        let highest = values.filter_map(|value| match value {
            Constant::Address(address) => Some(*address),
            Constant::Number(_) => None,
        });
        let mut machine = Machine {
            interpreter: self,
            current: self.activation(*procedure, stack),
            callers: Vec::new(),
            cells: cells.clone(),
            allocated: cells.keys().copied().collect(),
            freed: FxHashMap::default(),
            fresh: above(highest.max().unwrap_or(0))?,
            nestings: FxHashMap::default(),
            history: History::default(),
            steps: VecDeque::new(),
            guesses: Vec::new(),
        };
        let mut first = machine.current.clone();
        machine.admit(&mut first, stack, Extent::Whole)?.map_err(Stop::Unfit)?;
        machine.current = first;
        Ok(machine)
    }

    /// Runs from `start` for as long as it takes.
    pub fn run(&'a self, start: &Start, oracle: Oracle) -> Ending {
        self.start(start).map_or_else(Ending::Stopped, |machine| machine.run(u64::MAX, oracle))
    }

    fn activation(&self, id: ProcedureId, stack: &[Option<Constant>]) -> Activation<'a> {
        let procedure = &self.program.procedures[id];
        let mut variables = stack[..procedure.arity].to_vec();
        variables.resize(procedure.variables.len(), None);
        let (promises, frame, loops) = Default::default();
        Activation { id, procedure, point: Point::START, variables, promises, frame, loops }
    }
}

/// The next address, with room to spare after it.
fn above(address: u64) -> Result<u64, Cause> {
    let complaint = || Cause::GaveUp("addresses must be below 2^63".into());
    i64::try_from(address).map(|_| address + 1).map_err(|_| complaint())
}

impl<'a> Machine<'a> {
    /// Goes on for at most so many `steps`.
    pub fn run(mut self, steps: u64, oracle: Oracle) -> Ending {
        let halt = loop {
            if self.history.clock == steps {
                break Halt::Stop(Stop::OutOfSteps);
            }
            if self.history.clock.is_multiple_of(256) && Instant::now() > self.interpreter.deadline
            {
                break Cause::Timeout.into();
            }
            if let Err(halt) = self.watch().and_then(|()| self.step(oracle)) {
                break halt;
            }
        };
        match halt {
            Halt::Stop(stop) => Ending::Stopped(stop),
            Halt::Finish => {
                let first = self.callers.into_iter().next().map_or(self.current, |it| it.0);
                Ending::Finished(first.variables, self.cells)
            }
            Halt::Fail(check, fault) => Ending::Failed(Box::new(Failure {
                check,
                fault,
                calls: self.callers.into_iter().map(|(_, call)| call).collect(),
                omitted: self.history.clock - self.steps.len() as u64,
                steps: self.steps.into(),
                guesses: self.guesses,
                cells: self.cells,
            })),
        }
    }

    /// Fails if a procedure or a loop that must end starts again as it did before.
    fn watch(&mut self) -> Result<(), Halt> {
        let Activation { id, procedure, point, ref variables, .. } = self.current;
        let watched = procedure.termination.filter(|_| point == Point::START);
        let (check, trail, live) = if let Some(check) = watched {
            (check, self.nestings.entry(id).or_default(), variables.clone())
        } else if let Some((check, live)) = self.interpreter.heads.get(&(id, point)) {
            // The loops that were entered after this one have been left.
            let loops = &mut self.current.loops;
            let depth = loops.iter().position(|it| it.0 == point).unwrap_or(loops.len());
            loops.resize_with(depth + 1, || (point, Trail::default()));
            let live = live.iter().map(|var| variables[var.id as usize]).collect();
            (*check, &mut loops[depth].1, live)
        } else {
            return Ok(());
        };
        let period = trail.visit(live, &self.cells, &self.history);
        period.map_or(Ok(()), |period| Err(Halt::Fail(check, Fault::Repeats(period))))
    }

    fn step(&mut self, oracle: Oracle) -> Result<(), Halt> {
        let Activation { id, procedure, point, .. } = self.current;
        let action = &procedure.commands[point].action;
        let mut step = Step { procedure: id, point, values: Vec::new(), case: 0 };
        if !matches!(action, Action::Branch(_)) {
            let operands = action.operands().into_iter();
            step.values = operands.map(|term| self.value(term, oracle)).try_collect()?;
        }
        match action {
            Action::Do(operation, next) => {
                let assigned = self.operate(operation, &step.values, oracle)?;
                self.assign(&action.targets(), &assigned);
                step.values.extend(assigned);
                self.current.point = *next;
            }
            Action::Branch(cases) => {
                step.case = self.branch(cases, oracle)?;
                self.current.point = cases[step.case].1;
            }
            Action::Call(call) => self.call(call, &step)?,
            Action::Leave(exit, _) => self.leave(*exit, &step.values)?,
            Action::Fail(check) => return Err(Halt::Fail(*check, Fault::Explicit)),
            Action::Stop => return Err(Halt::Finish),
            Action::Switch(..) => return Err(typed()),
        }
        if self.steps.len() == STEPS_KEPT {
            self.steps.pop_front();
        }
        self.steps.push_back(step);
        self.history.clock += 1;
        Ok(())
    }

    /// Carries out `operation` on the values of its `operands`, and gives those of its targets.
    fn operate(
        &mut self,
        operation: &Operation,
        operands: &[Constant],
        oracle: Oracle,
    ) -> Result<Vec<Constant>, Halt> {
        match operation {
            Operation::Assign(_) => return Ok(operands.to_vec()),
            Operation::Choose(vars) => {
                return vars.iter().map(|_| self.choose(Question::Value, oracle)).collect();
            }
            Operation::Load(_, place) => return Ok(vec![*self.field(place, operands[0])?]),
            Operation::Store(place, _) => *self.field(place, operands[0])? = operands[1],
            Operation::Allocate(..) => {
                let address = self.choose(Question::Address, oracle)?;
                if address == Constant::NIL || !self.allocated.insert(address) {
                    return Err(Halt::Stop(Stop::Discarded));
                }
                self.history.used.insert(address, self.history.clock);
                self.cells.insert(address, operands.to_vec());
                return Ok(vec![address]);
            }
            Operation::Free(access) => {
                self.cell(access, operands[0])?;
                self.cells.remove(&operands[0]);
                self.allocated.remove(&operands[0]);
                let Activation { procedure, point, .. } = self.current;
                self.freed.insert(operands[0], procedure.commands[point].span);
            }
            Operation::Emit(_) | Operation::Hint(_) => {}
        }
        Ok(Vec::new())
    }

    fn cell(&mut self, access: &Access, address: Constant) -> Result<&mut [Constant], Halt> {
        self.history.used.insert(address, self.history.clock);
        let fault = match (self.cells.get_mut(&address), self.freed.get(&address)) {
            (Some(fields), _) => return Ok(fields),
            _ if address == Constant::NIL => Fault::Nil,
            _ if self.allocated.contains(&address) => Fault::Foreign(address),
            (None, Some(span)) => Fault::Freed(address, *span),
            (None, None) => Fault::Dangling(address),
        };
        Err(Halt::Fail(access.check, fault))
    }

    fn field(&mut self, place: &Place, address: Constant) -> Result<&mut Constant, Halt> {
        let field = self.cell(&place.cell, address)?.get_mut(place.field);
        field.ok_or(Halt::Fail(place.cell.check, Fault::Narrow(address)))
    }

    fn branch(&mut self, cases: &[(Term, Point)], oracle: Oracle) -> Result<usize, Halt> {
        let truths: Vec<_> = cases.iter().map(|case| self.truth(&case.0, oracle)).try_collect()?;
        let open = truths.into_iter().positions(|holds| holds).collect_vec();
        let answer =
            if open.len() > 1 { oracle(Question::Branch(open.len() as u64)) } else { Some(0) };
        answer.and_then(|it| open.get(it as usize).copied()).ok_or(Halt::Stop(Stop::Discarded))
    }

    fn call(&mut self, call: &Call, step: &Step) -> Result<(), Halt> {
        let arguments = step.values.iter().copied().map(Some).collect_vec();
        let mut callee = self.interpreter.activation(call.procedure, &arguments);
        let stack = callee.variables.clone();
        if let Err(reason) = self.admit(&mut callee, &stack, Extent::Part)? {
            let fails = |check| Halt::Fail(check, Fault::Unmet(reason));
            return Err(call.requires.map_or(Halt::Stop(Stop::Discarded), fails));
        }
        self.callers.push((std::mem::replace(&mut self.current, callee), step.clone()));
        Ok(())
    }

    /// Leaves `callee` the cells of the first precondition that holds, and binds it by every
    /// contract whose precondition describes just those. Otherwise says why the last does not hold.
    fn admit(
        &mut self,
        callee: &mut Activation<'a>,
        stack: &[Option<Constant>],
        mut extent: Extent,
    ) -> Result<Result<(), String>, Cause> {
        let mut refusal = Ok(());
        for contract in &callee.procedure.contracts {
            let mut judge = self.judge(callee.procedure);
            let mut fresh = || {
                self.fresh += 1;
                Constant::Address(self.fresh - 1)
            };
            match judge.admit(contract, stack, extent, &mut fresh)? {
                Ok((promise, footprint)) => {
                    let taken =
                        footprint.iter().flat_map(|it| self.cells.remove_entry(it)).collect();
                    callee.frame.append(&mut std::mem::replace(&mut self.cells, taken));
                    callee.promises.push(promise);
                    extent = Extent::Whole;
                }
                Err(reason) => refusal = Err(reason),
            }
        }
        Ok(if callee.promises.is_empty() { refusal } else { Ok(()) })
    }

    fn leave(&mut self, exit: Exit, results: &[Constant]) -> Result<(), Halt> {
        for promise in std::mem::take(&mut self.current.promises) {
            if exit == Exit::RETURN
                && let Some((check, fault)) =
                    self.judge(self.current.procedure).breach(promise, results)?
            {
                return Err(Halt::Fail(check, fault));
            }
        }
        let (caller, _) = self.callers.pop().ok_or(Halt::Finish)?;
        let callee = std::mem::replace(&mut self.current, caller);
        self.cells.extend(callee.frame);
        self.nestings.entry(callee.id).and_modify(Trail::retreat);
        let Action::Call(call) = &self.current.procedure.commands[self.current.point].action else {
            unreachable!("a caller waits at a call");
        };
        let (targets, next) = &call.resumptions[exit];
        self.assign(targets, results);
        self.current.point = *next;
        Ok(())
    }

    fn judge(&self, procedure: &'a Procedure) -> Judge<'a> {
        let Interpreter { program, deadline, .. } = *self.interpreter;
        Judge::new(&program.definitions, procedure, &self.cells, deadline)
    }

    fn assign(&mut self, targets: &[Var], values: &[Constant]) {
        for (target, value) in targets.iter().zip(values) {
            self.current.variables[target.id as usize] = Some(*value);
        }
    }

    fn truth(&mut self, formula: &Term, oracle: Oracle) -> Result<bool, Halt> {
        match formula.as_app() {
            Some((Op::Not, [inner])) => Ok(!self.truth(inner, oracle)?),
            Some((Op::Eq, [a, b])) => Ok(self.value(a, oracle)? == self.value(b, oracle)?),
            _ => formula.as_bool().ok_or_else(typed),
        }
    }

    /// A variable that has not been assigned gets its value when it is first read.
    fn value(&mut self, term: &Term, oracle: Oracle) -> Result<Constant, Halt> {
        let Some(var) = term.as_var() else {
            return if *term == nil() { Ok(Constant::NIL) } else { Err(typed()) };
        };
        if let Some(value) = self.current.variables[var.id as usize] {
            return Ok(value);
        }
        let value = self.choose(Question::Value, oracle)?;
        let Activation { id: procedure, point, .. } = self.current;
        self.guesses.push((var.id, Step { procedure, point, values: vec![value], case: 0 }));
        Ok(*self.current.variables[var.id as usize].insert(value))
    }

    fn choose(&mut self, question: fn(u64) -> Question, oracle: Oracle) -> Result<Constant, Halt> {
        let answer = oracle(question(self.fresh)).ok_or(Halt::Stop(Stop::Discarded))?;
        if (1..self.fresh).contains(&answer) {
            self.history.coincidence = Some(self.history.clock);
        }
        self.fresh = self.fresh.max(above(answer)?);
        Ok(Constant::Address(answer))
    }
}

fn typed() -> Halt {
    Cause::GaveUp("only programs that do no more than compare their values can be run".into())
        .into()
}
