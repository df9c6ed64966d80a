//! Symbolic execution: a rule for each command.

use hornpipe_logic::heap::{Cell, Heap, RecordId, Role, Sequent, Slot};
use hornpipe_logic::pointer::{
    Access, Action, Assertion, Exit, Node, Operation, Place, Point, Procedure, Program, Triple,
};
use hornpipe_logic::{Term, Var};
use itertools::Itertools;

use crate::entailment::{Calculus, State, declare, require, require_values};

type Result<T> = std::result::Result<T, &'static str>;

/// A larger term gets a name when it is assigned, so that terms do not double at every step.
const TERM_LIMIT: u32 = 24;

/// The states at one point of a procedure.
#[derive(Clone, Debug)]
pub struct Configuration {
    /// The point.
    pub point: Point,
    /// The heap, and what is known of the values.
    pub state: State,
    /// The value of each variable of the procedure, where it has one.
    pub store: Vec<Option<Term>>,
    /// Whether there may be cells that `state` does not describe, though the triple is exact.
    pub is_littered: bool,
}

/// The rules, for the body of one triple.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    /// The rules for heaps.
    pub calculus: Calculus<'a>,
    /// The program.
    pub program: &'a Program,
    /// The triple.
    pub triple: &'a Triple,
}

/// The role of each of `slots`.
pub fn roles(slots: &[Slot]) -> impl Iterator<Item = Role> + Clone {
    slots.iter().map(|slot| slot.role)
}

/// Variables with `slots`, numbered from `first`.
pub fn variables(slots: &[Slot], first: usize) -> Vec<Term> {
    roles(slots).zip(first as u32..).map(|(role, id)| Term::var(id, role.sort())).collect()
}

/// Whether `triple` may leave cells out of what it ensures at `exit`.
fn may_lose(triple: &Triple, exit: Exit) -> bool {
    !triple.is_exact || !triple.covers_exceptions && exit != Exit::RETURN
}

impl Configuration {
    /// The value of a term of the procedure.
    pub fn value(&self, term: &Term) -> Result<Term> {
        let value = |var: &Var| self.store[var.id as usize].clone();
        require(term.vars().iter().all(|var| value(var).is_some()), "a variable has no value")?;
        Ok(self.state.facts().resolve(&term.substitute(&value)))
    }

    /// The value of each of `terms`.
    pub fn values<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> Result<Vec<Term>> {
        terms.into_iter().map(|term| self.value(term)).collect()
    }

    /// The same point and store with another heap.
    pub fn with(&self, state: State) -> Self {
        Self { state, store: self.store.clone(), ..*self }
    }

    fn assign(&mut self, var: &Var, mut value: Term, role: Role) {
        if value.size() > TERM_LIMIT {
            let name = self.state.facts.declare(role);
            self.state.facts.assume(&name.equals(&value));
            value = name;
        }
        self.store[var.id as usize] = Some(value);
    }

    /// The position of the cell that `access` uses.
    fn cell(&self, access: &Access) -> Result<usize> {
        let address = self.value(&access.address)?;
        let is_it = |cell: &Cell| self.state.facts().same(&cell.address, &address) == Some(true);
        self.state.cells().iter().position(is_it).ok_or("the cell is not there")
    }

    fn field(&mut self, place: &Place) -> Result<&mut Term> {
        let index = self.cell(&place.cell)?;
        let cell = &mut self.state.cells[index];
        require(place.record.is_none_or(|it| it == cell.record), "the cell is of another kind")?;
        cell.fields.get_mut(place.field).ok_or("the cell has no such field")
    }
}

impl<'a> Rules<'a> {
    /// The procedure of the triple.
    pub fn procedure(&self) -> &'a Procedure {
        &self.program.procedures[self.triple.procedure]
    }

    /// The command that is next at `at`.
    pub fn action(&self, at: &Configuration) -> &'a Action {
        &self.procedure().commands[at.point].action
    }

    /// What `node` asserts, unless that is evidently contradictory.
    pub fn open(&self, node: &Node) -> Option<Configuration> {
        let (procedure, fixed) = (self.procedure(), &self.triple.fixed);
        let Assertion { bound, heap } = &node.assertion;
        let free = roles(fixed).chain(roles(bound)).collect();
        let state =
            self.calculus.start(&Sequent { free, left: heap.clone(), ..Sequent::default() })?;
        let mut store = variables(&fixed[..procedure.arity], 0).into_iter().map(Some).collect_vec();
        store.resize(procedure.variables.len(), None);
        if node.point != Point::START {
            let changed = procedure.commands.iter().flat_map(|it| it.action.targets());
            changed.for_each(|var| store[var.id as usize] = None);
        }
        for (holder, value) in node.holders.iter().zip(variables(bound, fixed.len())) {
            store[holder.id as usize] = Some(value);
        }
        Some(Configuration { point: node.point, state, store, is_littered: false })
    }

    /// The cases after a command that neither calls nor leaves.
    pub fn execute(&self, mut at: Configuration) -> Result<Vec<Configuration>> {
        match self.action(&at) {
            Action::Do(operation, next) => {
                self.operate(&mut at, operation)?;
                at.point = *next;
                let Some(state) = std::mem::take(&mut at.state).settled() else {
                    return Ok(vec![]);
                };
                Ok(vec![Configuration { state, ..at }])
            }
            Action::Branch(cases) => {
                let conditions = at.values(cases.iter().map(|case| &case.0))?;
                let cases = conditions.iter().zip(cases).filter_map(|(condition, (_, point))| {
                    let state = self.calculus.assume(&at.state, condition)?;
                    Some(Configuration { point: *point, ..at.with(state) })
                });
                Ok(cases.collect())
            }
            Action::Switch(access, cases) => {
                let record = at.state.cells()[at.cell(access)?].record;
                let cases = cases.iter().filter(|case| case.0 == record);
                let cases = cases.map(|(_, point)| Configuration { point: *point, ..at.clone() });
                Some(cases.collect_vec()).filter(|it| !it.is_empty()).ok_or("no kind fits the cell")
            }
            Action::Fail(_) | Action::Stop => Ok(Vec::new()),
            Action::Call(_) | Action::Leave(..) => Err("the command has a rule of its own"),
        }
    }

    fn operate(&self, at: &mut Configuration, operation: &Operation) -> Result<()> {
        let role = |var: &Var| self.procedure().variables[var.id as usize].role;
        match operation {
            Operation::Assign(pairs) => {
                let values = at.values(pairs.iter().map(|pair| &pair.1))?;
                pairs.iter().zip(values).for_each(|((var, _), it)| at.assign(var, it, role(var)));
            }
            Operation::Choose(vars) => {
                for var in vars {
                    at.store[var.id as usize] = Some(at.state.facts.declare(role(var)));
                }
            }
            Operation::Load(var, place) => {
                let value = at.field(place)?.clone();
                at.assign(var, value, role(var));
            }
            Operation::Store(place, value) => *at.field(place)? = at.value(value)?,
            Operation::Allocate(var, record, fields) => self.allocate(at, var, *record, fields)?,
            Operation::Free(access) => drop(at.state.cells.remove(at.cell(access)?)),
            Operation::Emit(_) | Operation::Hint(_) => {}
        }
        Ok(())
    }

    fn allocate(
        &self,
        at: &mut Configuration,
        var: &Var,
        record: RecordId,
        fields: &[Term],
    ) -> Result<()> {
        let fields = at.values(fields)?;
        let address = at.state.facts.declare(Role::Location);
        at.store[var.id as usize] = Some(address.clone());
        let heap = Heap { cells: vec![Cell { address, record, fields }], ..Heap::default() };
        at.state.add(heap, self.calculus.summaries, |_| None);
        Ok(())
    }

    /// What a call leaves alone, if it meets `callee` with `values` for the fixed variables.
    pub fn frame(&self, at: &Configuration, callee: &Triple, values: &[Term]) -> Result<State> {
        let Action::Call(call) = self.action(at) else { return Err("there is no call") };
        let has_contracts = !self.program.procedures[call.procedure].contracts.is_empty();
        let is_for_it =
            callee.procedure == call.procedure && callee.contract.is_some() == has_contracts;
        require(is_for_it, "the triple is not for this call")?;
        require_values(&at.state, values, roles(&callee.fixed))?;
        let mut wanted = callee.requires.map(|term| term.instantiate(values));
        wanted
            .pure
            .extend(at.values(&call.arguments)?.iter().zip(values).map(|(a, b)| a.equals(b)));
        let mut frame = at.state.clone();
        self.calculus.take(&mut frame, &wanted)?;
        Ok(frame)
    }

    /// The cases after that call: its `frame`, with each case of each exit of `callee`.
    pub fn resume(
        &self,
        (at, frame): (&Configuration, &State),
        callee: &Triple,
        values: &[Term],
    ) -> Vec<((Exit, usize), Configuration)> {
        let Action::Call(call) = self.action(at) else { return Vec::new() };
        let mut cases = Vec::new();
        for (exit, (results, point)) in call.resumptions.iter_enumerated() {
            for (case, Assertion { bound, heap }) in callee.ensures[exit].iter().enumerate() {
                let mut state = frame.clone();
                let own = declare(&mut state, roles(bound));
                let values = [values, &own].concat();
                state
                    .add(heap.map(|it| it.instantiate(&values)), self.calculus.summaries, |_| None);
                let Some(state) = state.settled() else { continue };
                let mut next = Configuration { point: *point, ..at.with(state) };
                next.is_littered |= self.triple.is_exact && may_lose(callee, exit);
                results
                    .iter()
                    .zip(own)
                    .for_each(|(var, it)| next.store[var.id as usize] = Some(it));
                cases.push(((exit, case), next));
            }
        }
        cases
    }

    /// Whether cells may be left over where `at` links to a node or, if it `leaves`, leaves.
    pub fn allows_garbage(&self, at: &Configuration, leaves: bool) -> bool {
        match self.action(at) {
            Action::Leave(exit, _) if leaves => may_lose(self.triple, *exit),
            _ => !self.triple.is_exact,
        }
    }

    /// Confirms that `at` is among the states of `node`, with `values` for its bound variables.
    pub(super) fn link(&self, at: Configuration, node: &Node, values: &[Term]) -> Result<()> {
        require(node.point == at.point, "the node is at another point")?;
        let held = at.values(&node.holders.iter().cloned().map(Term::from).collect_vec())?;
        let allows_garbage = self.allows_garbage(&at, false);
        self.meet(at, &node.assertion, (&held, values), allows_garbage)
    }

    /// Confirms that `at` leaves in one `case` of what is ensured.
    pub(super) fn leave(&self, at: Configuration, case: usize, values: &[Term]) -> Result<Exit> {
        let Action::Leave(exit, results) = self.action(&at) else {
            return Err("it does not leave");
        };
        let assertion = self.triple.ensures[*exit].get(case).ok_or("there is no such case")?;
        let (results, allows_garbage) = (at.values(results)?, self.allows_garbage(&at, true));
        self.meet(at, assertion, (&results, values), allows_garbage).map(|()| *exit)
    }

    fn meet(
        &self,
        Configuration { mut state, is_littered, .. }: Configuration,
        assertion: &Assertion,
        (held, values): (&[Term], &[Term]),
        allows_garbage: bool,
    ) -> Result<()> {
        require_values(&state, values, roles(&assertion.bound))?;
        let all = [&variables(&self.triple.fixed, 0), values].concat();
        let mut wanted = assertion.heap.map(|term| term.instantiate(&all));
        wanted.pure.extend(held.iter().zip(values).map(|(a, b)| a.equals(b)));
        self.calculus.take(&mut state, &wanted)?;
        let is_empty = state.cells().is_empty() && state.parts().is_empty() && !is_littered;
        require(is_empty || allows_garbage, "part of the heap is left over")
    }
}
