//! Symbolic execution from one cut point to the next.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::{Cut, End, Path, Site, Step, UsesHeap, contracts};
use crate::pointer::{Action, Call, Exit, Operation, Point, Procedure, ProcedureId, Program};
use crate::{Atom, Binder, CheckId, PredicateId, Term, Var};

/// A larger term is named by a variable, since terms are walked as trees.
const TERM_LIMIT: u32 = 48;

pub(super) fn of(
    program: &Program,
    cuts: &IndexVec<PredicateId, Cut>,
) -> Result<Vec<Path>, UsesHeap> {
    let sites = cuts.iter_enumerated().map(|(id, cut)| ((cut.procedure, cut.site), id)).collect();
    let mut explorer = Explorer { program, cuts, sites, paths: Vec::new(), pending: Vec::new() };
    for (id, cut) in cuts.iter_enumerated() {
        let start = match cut.site {
            Site::Entry => {
                explorer.begin_runs(id)?;
                Point::START
            }
            Site::Loop(point) | Site::Join(point) => point,
            Site::Exit(_) => continue,
        };
        explorer.execute(cut.procedure, start, State::at(program, id, cut))?;
        while let Some((point, state)) = explorer.pending.pop() {
            explorer.arrive(cut.procedure, point, state)?;
        }
    }
    Ok(explorer.paths)
}

/// A path so far, and what the variables of a procedure hold after it.
#[derive(Clone)]
struct State<'a> {
    procedure: &'a Procedure,
    from: Option<PredicateId>,
    variables: Vec<Binder>,
    steps: Vec<Step>,
    values: FxHashMap<u32, Term>,
}

impl<'a> State<'a> {
    fn at(program: &'a Program, id: PredicateId, cut: &Cut) -> Self {
        let procedure = &program.procedures[cut.procedure];
        let variables = cut.predicate.parameters.clone();
        let ids = (0..procedure.arity as u32).chain(cut.current.iter().map(|var| var.id));
        let values = ids.zip(Binder::vars(&variables, 0)).collect();
        Self { procedure, from: Some(id), variables, steps: Vec::new(), values }
    }

    /// The arguments with which the procedure was called.
    fn arguments(&self) -> Vec<Term> {
        Binder::vars(&self.variables[..self.procedure.arity], 0)
    }

    /// Gives `var` any value.
    fn choose(&mut self, var: &Var) -> Term {
        let value = Term::var(self.variables.len() as u32, var.sort.clone());
        let name = self.procedure.variables.get(var.id as usize).map(|slot| slot.name.clone());
        self.variables.push(Binder::new(name.unwrap_or_else(|| "z".into()), var.sort.clone()));
        self.values.insert(var.id, value.clone());
        value
    }

    fn value(&mut self, term: &Term) -> Term {
        for var in term.vars() {
            if !self.values.contains_key(&var.id) {
                self.choose(&var);
            }
        }
        term.substitute(&|var| self.values.get(&var.id).cloned())
    }

    fn assign(&mut self, pairs: &[(Var, Term)]) {
        let values: Vec<_> = pairs.iter().map(|pair| self.value(&pair.1)).collect();
        for ((var, _), value) in pairs.iter().zip(values) {
            if value.size() > TERM_LIMIT {
                let name = self.choose(var);
                self.steps.push(Step::Assume(name.equals(&value)));
            } else {
                self.values.insert(var.id, value);
            }
        }
    }

    /// The state in which `condition` holds too, unless it plainly does not.
    fn assuming(&self, condition: Term) -> Option<Self> {
        let denied = Step::Assume(condition.not());
        if condition.as_bool() == Some(false) || self.steps.contains(&denied) {
            return None;
        }
        let mut state = self.clone();
        state.steps.extend(condition.conjuncts().iter().cloned().map(Step::Assume));
        Some(state)
    }

    /// The same path, with the variables of a contract of `procedure` that is called on `arguments`.
    fn in_contract(&self, procedure: &'a Procedure, arguments: &[Term]) -> Self {
        Self { procedure, values: (0..).zip(arguments.iter().cloned()).collect(), ..self.clone() }
    }

    fn end(self, end: End) -> Path {
        Path { from: self.from, variables: self.variables, steps: self.steps, end }
    }
}

struct Explorer<'a> {
    program: &'a Program,
    cuts: &'a IndexVec<PredicateId, Cut>,
    sites: FxHashMap<(ProcedureId, Site), PredicateId>,
    paths: Vec<Path>,
    pending: Vec<(Point, State<'a>)>,
}

impl<'a> Explorer<'a> {
    fn begin_runs(&mut self, entry: PredicateId) -> Result<(), UsesHeap> {
        let cut = &self.cuts[entry];
        let start = State { from: None, ..State::at(self.program, entry, cut) };
        let mut conditions = Vec::new();
        if self.program.entries.contains(&cut.procedure) {
            conditions.push(true.into());
        }
        for contract in &start.procedure.contracts {
            conditions.push(contracts::formula(&contract.requires, &|_| false)?);
        }
        for condition in conditions {
            let mut state = start.clone();
            let condition = state.value(&condition);
            let end = End::Reach(Atom { predicate: entry, arguments: start.arguments() });
            self.paths.extend(state.assuming(condition).map(|state| state.end(end)));
        }
        Ok(())
    }

    fn arrive(
        &mut self,
        id: ProcedureId,
        point: Point,
        mut state: State<'a>,
    ) -> Result<(), UsesHeap> {
        let cut = |site| self.sites.get(&(id, site)).copied();
        let Some(predicate) = cut(Site::Loop(point)).or_else(|| cut(Site::Join(point))) else {
            return self.execute(id, point, state);
        };
        let mut arguments = state.arguments();
        let current = self.cuts[predicate].current.iter();
        arguments.extend(current.map(|var| state.value(&var.clone().into())));
        self.paths.push(state.end(End::Reach(Atom { predicate, arguments })));
        Ok(())
    }

    fn execute(
        &mut self,
        id: ProcedureId,
        point: Point,
        mut state: State<'a>,
    ) -> Result<(), UsesHeap> {
        match &self.program.procedures[id].commands[point].action {
            Action::Do(operation, next) => {
                match operation {
                    Operation::Assign(pairs) => state.assign(pairs),
                    Operation::Choose(vars) => vars.iter().for_each(|var| drop(state.choose(var))),
                    Operation::Emit(event) => state.steps.push(Step::Emit(point, event.clone())),
                    Operation::Hint(_) => {}
                    _ => return Err(UsesHeap),
                }
                self.pending.push((*next, state));
            }
            Action::Branch(cases) => {
                for (condition, next) in cases.iter().rev() {
                    let condition = state.value(condition);
                    self.pending.extend(state.assuming(condition).map(|state| (*next, state)));
                }
            }
            Action::Switch(..) => return Err(UsesHeap),
            Action::Call(call) => self.call(point, call, state)?,
            Action::Leave(exit, values) => self.leave(id, *exit, values, state)?,
            Action::Fail(check) => self.paths.push(state.end(End::Fail(*check))),
            Action::Stop => self.paths.push(state.end(End::Stop)),
        }
        Ok(())
    }

    fn call(&mut self, point: Point, call: &Call, mut state: State<'a>) -> Result<(), UsesHeap> {
        let callee = &self.program.procedures[call.procedure];
        let arguments: Vec<_> = call.arguments.iter().map(|term| state.value(term)).collect();
        if let Some(check) = call.requires.filter(|_| !callee.contracts.is_empty()) {
            let is_ghost = |var: &Var| var.id as usize >= callee.arity;
            let cases: Vec<_> =
                callee.contracts.iter().flat_map(|it| it.requires.clone()).collect();
            let met = contracts::formula(&cases, &is_ghost)?;
            self.fail_if(state.in_contract(callee, &arguments), &met.not(), check);
        }
        let predicate = self.sites[&(call.procedure, Site::Entry)];
        let entry = Atom { predicate, arguments: arguments.clone() };
        self.paths.push(state.clone().end(End::Enter(point, entry)));
        for (exit, (results, next)) in call.resumptions.iter_enumerated().rev() {
            let mut state = state.clone();
            let results = results.iter().map(|var| state.choose(var));
            let arguments = arguments.iter().cloned().chain(results).collect();
            let predicate = self.sites[&(call.procedure, Site::Exit(exit))];
            state.steps.push(Step::Call(point, Atom { predicate, arguments }));
            self.pending.push((*next, state));
        }
        Ok(())
    }

    fn leave(
        &mut self,
        id: ProcedureId,
        exit: Exit,
        values: &[Term],
        mut state: State<'a>,
    ) -> Result<(), UsesHeap> {
        let values: Vec<_> = values.iter().map(|term| state.value(term)).collect();
        let (procedure, mut arguments) = (state.procedure, state.arguments());
        for contract in procedure.contracts.iter().filter(|_| exit == Exit::RETURN) {
            let mut state = state.in_contract(procedure, &arguments);
            let requires = state.value(&contracts::formula(&contract.requires, &|_| false)?);
            let Some(mut state) = state.assuming(requires) else { continue };
            state.values.extend(contract.results.iter().map(|var| var.id).zip(values.clone()));
            let ensures = contracts::formula(&contract.ensures, &|_| false)?;
            self.fail_if(state, &ensures.not(), contract.broken);
        }
        arguments.extend(values);
        let predicate = self.sites[&(id, Site::Exit(exit))];
        self.paths.push(state.end(End::Reach(Atom { predicate, arguments })));
        Ok(())
    }

    fn fail_if(&mut self, mut state: State<'a>, condition: &Term, check: CheckId) {
        let condition = state.value(condition);
        self.paths.extend(state.assuming(condition).map(|state| state.end(End::Fail(check))));
    }
}
