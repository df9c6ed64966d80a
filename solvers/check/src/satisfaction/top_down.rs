//! For MEM, CV and DET: at most one rule fits, and it fixes every value, so nothing is undone.

use hornpipe_logic::Cause;
use hornpipe_logic::heap::ShapeId;

use super::machine::{Checkpoint, Machine};
use super::program::Form;
use super::store::{Entry, Mark};

/// The instances that remain to be shown, with their arguments end to end.
#[derive(Default)]
struct Pending {
    shapes: Vec<ShapeId>,
    arguments: Vec<Entry>,
}

pub(super) fn holds(machine: &mut Machine) -> Result<bool, Cause> {
    for case in machine.program.rules(machine.program.query.formula) {
        if case_holds(machine, case)? {
            return Ok(true);
        }
        machine.restore(Checkpoint::default());
    }
    Ok(false)
}

fn case_holds(machine: &mut Machine, case: usize) -> Result<bool, Cause> {
    let (mut pending, mut arguments) = (Pending::default(), machine.stack());
    if !apply(machine, case, &arguments, &mut pending) {
        return Ok(false);
    }
    while let Some(shape) = pending.shapes.pop() {
        machine.tick()?;
        let arity = machine.program.query.definitions.shapes[shape].parameters.len();
        arguments.clear();
        arguments.extend(pending.arguments.drain(pending.arguments.len() - arity..));
        if !machine.program.rules(shape).any(|rule| apply(machine, rule, &arguments, &mut pending))
        {
            return Ok(false);
        }
    }
    Ok(machine.is_complete())
}

/// If the clause fits, takes its cells and adds its calls to `pending`.
fn apply(machine: &mut Machine, clause: usize, arguments: &[Entry], pending: &mut Pending) -> bool {
    machine.store.undo(Mark::default());
    let before = machine.checkpoint();
    let mut place = machine.enter(clause, arguments);
    for atom in machine.rest(place) {
        let fits = match atom.form {
            Form::Same | Form::Differ => machine.compare(place),
            Form::Cell => machine.claim(place, machine.candidate(place, None)),
            Form::Call(shape) => {
                pending.shapes.push(shape);
                pending.arguments.extend(machine.operands(place));
                true
            }
        };
        if !fits {
            machine.restore(before);
            return false;
        }
        place = place.next();
    }
    true
}
