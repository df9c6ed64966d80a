//! The effects of procedures, proved and written as in a contract.

use std::time::Instant;

use hornpipe_check::temporal::{Behaviour, Claim, Observer, Property, Scope, excerpt};
use hornpipe_logic::blocks::Path;
use hornpipe_logic::effect::{Case, Effect, Printer, Syntax};
use hornpipe_logic::pointer::{ProcedureId, Program};
use hornpipe_logic::{
    Cause, ConstructorId, HornSolver, List, Name, Notation, Op, Sort, Term, part_way, unused_name,
};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::forward::conjectures;
use super::prove::{by_monitor, first_success, outline};

/// A procedure that can emit an event, with its effect or the reason why none was proved.
pub type Described = (ProcedureId, Result<Description, Cause>);

/// The traces of the calls of a procedure in which the run does not fail. A part with no
/// trace is left out.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Description {
    /// Those that return, raise an exception, exit, or emit for ever.
    pub emits: String,
    /// Those that return.
    pub returns: Option<String>,
    /// Those that raise an exception.
    pub raises: Option<String>,
    /// Those that end the run by `exit`.
    pub exits: Option<String>,
    /// Those that emit for ever.
    pub forever: Option<String>,
    /// Those that go on for ever without another event.
    pub falls_silent: Option<String>,
}

/// Infers and proves the effect of each procedure that has one of these names and can emit an event.
pub fn describe(
    program: &Program,
    names: &[Name],
    deadline: Instant,
    horn: HornSolver,
) -> Result<Vec<Described>, Cause> {
    let names: FxHashSet<_> = names.iter().collect();
    let mut procedures = outline(program)?.leading_to(Path::emits);
    procedures.retain(|id| program.procedures.get(*id).is_some_and(|it| names.contains(&it.name)));
    // One share of the time is kept back, so that a slow function does not lose the others' effects.
    let mut left = procedures.len() + 1;
    let describe = |procedure| {
        let deadline = part_way(deadline, left);
        left -= 1;
        (procedure, describe_entry(&excerpt(program, &[procedure]), deadline, horn))
    };
    Ok(procedures.into_iter().map(describe).collect())
}

fn describe_entry(
    program: &Program,
    deadline: Instant,
    horn: HornSolver,
) -> Result<Description, Cause> {
    let (outline, procedure) = (outline(program)?, program.entries[0]);
    let writer = Writer { program, procedure, meanings: &outline.meanings[procedure] };
    first_success(&conjectures(&outline, procedure, deadline), deadline, |behaviour, deadline| {
        let property = Property::Behaves(Behaviour { excuses_failures: true, ..behaviour.clone() });
        let claim = Claim::new(procedure, Scope::AnyCall, property);
        by_monitor(&outline, &claim, deadline, horn).map(|_| writer.description(behaviour))
    })
}

/// Writes effects over the parameters that a procedure has in an outline.
struct Writer<'a> {
    program: &'a Program,
    procedure: ProcedureId,
    meanings: &'a [Observer],
}

impl Writer<'_> {
    fn description(&self, behaviour: &Behaviour) -> Description {
        let part = |effect: &Effect| (!effect.cases.is_empty()).then(|| self.effect(effect));
        Description {
            emits: self.effect(&behaviour.emitted()),
            returns: part(&behaviour.returns),
            raises: part(&behaviour.raises),
            exits: part(&behaviour.exits),
            forever: part(&behaviour.forever),
            falls_silent: part(&behaviour.falls_silent),
        }
    }

    fn effect(&self, effect: &Effect) -> String {
        let name = |meaning: &Observer| match meaning {
            Observer::Value(term) | Observer::Tag(term) => self.term(term),
            Observer::Size(term) if self.is_list(term) => format!("length {}", self.term(term)),
            Observer::Size(term) => format!("size {}", self.term(term)),
        };
        let mut names = self.meanings.iter().map(name).collect_vec();
        let case = |case: &Case| {
            Case::new(self.without_tags(&case.guard, &mut names), case.events.clone())
        };
        let effect = effect.cases.iter().map(case).collect();
        Printer { syntax: Syntax::Contract, names: &names }.effect(&effect)
    }

    fn is_list(&self, term: &Term) -> bool {
        matches!(term.sort(), Sort::Data(id) if List::of(*id, &self.program.datatypes).is_some())
    }

    /// A term over the variables of the procedure.
    fn term(&self, term: &Term) -> String {
        let Program { datatypes, functions, procedures, .. } = self.program;
        let (procedure, mut variables) = (&procedures[self.procedure], Vec::new());
        // A parameter may hide a variable that a callee reads.
        for slot in &procedure.variables[..procedure.arity] {
            variables.push(unused_name(&slot.name, &variables));
        }
        Notation { variables: &variables, datatypes, functions }.show(term)
    }

    /// Restates each test of a tag by the constructors that pass it, which are added to `names`.
    fn without_tags(&self, guard: &Term, names: &mut Vec<String>) -> Term {
        if let Some((Op::And | Op::Or, _)) = guard.as_app() {
            return guard.map_operands(|part| self.without_tags(part, names));
        }
        let tag =
            guard.vars().into_iter().find_map(|var| match self.meanings.get(var.id as usize)? {
                Observer::Tag(value) if let Sort::Data(datatype) = value.sort() => {
                    Some((var, value, *datatype))
                }
                _ => None,
            });
        let Some((tag, value, datatype)) = tag else { return guard.clone() };
        let cases = ConstructorId::all(datatype, &self.program.datatypes).map(|constructor| {
            let declared = constructor.lookup(&self.program.datatypes);
            let fields = if declared.fields.is_empty() { "" } else { " _" };
            names.push(format!("{} = {}{fields}", self.term(value), declared.name));
            let test = Term::var(names.len() as u32 - 1, Sort::Bool);
            let rest = guard.substitute(&|var| (*var == tag).then(|| Term::int(constructor.index)));
            Term::and([test, self.without_tags(&rest, names)])
        });
        Term::or(cases)
    }
}
