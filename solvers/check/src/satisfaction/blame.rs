//! Says why a formula fails: at the point where the attempt that got furthest stopped.
//!
//! That is a cell that is missing, does not fit, is owned twice or is left over, or a constraint
//! that is false. Before any search, a cell is found to be left over if no rule has its width or,
//! under CV, if no pointers lead to it. The bottom-up algorithm names a leftover cell or an atom of
//! the formula itself.

use hornpipe_logic::heap::{CellId, Constant, NIL, Snapshot};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::machine::Place;
use super::program::{Atom, Clause, Form, Operand, Program};
use super::store::Entry;

/// What keeps a heap from satisfying a formula.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The address at fault, unless it is a constraint or a predicate.
    pub address: Option<Constant>,
    /// What is wrong.
    pub message: String,
}

/// How far an attempt got.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Progress {
    pub(super) owned: usize,
    pub(super) unfolded: u32,
    pub(super) position: u32,
    /// A missing cell says more than a base case that does not apply.
    pub(super) is_cell: bool,
}

#[derive(Clone, Copy)]
enum Obstacle {
    Atom { place: Place, is_taken: bool },
    Leftover(CellId),
}

#[derive(Default)]
pub(super) struct Blame {
    furthest: Option<(Progress, Obstacle)>,
    /// The variables of the clause at fault.
    values: Vec<Entry>,
}

impl Blame {
    pub(super) fn is_passed_by(&self, progress: Progress) -> bool {
        self.furthest.is_none_or(|(furthest, _)| progress > furthest)
    }

    pub(super) fn atom(
        &mut self,
        progress: Progress,
        place: Place,
        values: impl Iterator<Item = Entry>,
        is_taken: bool,
    ) {
        self.furthest = Some((progress, Obstacle::Atom { place, is_taken }));
        self.values.clear();
        self.values.extend(values);
    }

    pub(super) fn leftover(&mut self, progress: Progress, cell: CellId) {
        if self.is_passed_by(progress) {
            self.furthest = Some((progress, Obstacle::Leftover(cell)));
        }
    }

    pub(super) fn explain(&self, program: &Program, snapshot: &Snapshot) -> Fault {
        match self.furthest {
            None => Fault { address: None, message: "nothing satisfies the formula".into() },
            Some((progress, Obstacle::Leftover(cell))) => {
                let complaint = match snapshot.cells().len() - progress.owned - 1 {
                    0 => "is left over".to_owned(),
                    others => format!("is left over, with {others} more"),
                };
                cell_fault(snapshot, cell, &complaint)
            }
            Some((_, Obstacle::Atom { place, is_taken })) => {
                let clause = &program.clauses[place.clause as usize];
                let scene = Scene { program, snapshot, clause, values: &self.values };
                scene.fault(&clause.atoms[place.position as usize], is_taken)
            }
        }
    }
}

/// A cell whose width no rule has.
pub(super) fn misfit(program: &Program, snapshot: &Snapshot) -> Option<Fault> {
    let cells = program.clauses.iter().flat_map(|clause| clause.all(Form::Cell));
    let widths: FxHashSet<_> = cells.map(|cell| cell.operands.len() - 1).collect();
    let cell = snapshot.cells().find(|cell| !widths.contains(&snapshot.fields(*cell).len()))?;
    Some(cell_fault(snapshot, cell, "is left over, as the formula describes no cell of its width"))
}

/// A cell to which no pointers lead from the formula's variables.
pub(super) fn unreachable(program: &Program, snapshot: &Snapshot) -> Option<Fault> {
    let mut is_reached = vec![false; snapshot.cells().len()];
    let mut pending = program.query.arguments.clone();
    while let Some(value) = pending.pop() {
        if let Some(cell) = snapshot.cell_at(value)
            && !std::mem::replace(&mut is_reached[cell.index()], true)
        {
            pending.extend(snapshot.fields(cell));
        }
    }
    let cell = snapshot.cells().find(|cell| !is_reached[cell.index()])?;
    Some(cell_fault(snapshot, cell, "is left over, as the formula's variables do not lead to it"))
}

fn cell_fault(snapshot: &Snapshot, cell: CellId, complaint: &str) -> Fault {
    let address = Some(snapshot.constant(snapshot.address(cell)));
    Fault { address, message: format!("the cell {} {complaint}", show_cell(snapshot, cell)) }
}

fn show_cell(snapshot: &Snapshot, cell: CellId) -> String {
    let mut fields = snapshot.fields(cell).iter().map(|value| snapshot.constant(*value));
    format!("{} |-> ({})", snapshot.constant(snapshot.address(cell)), fields.join(", "))
}

/// A use of a clause.
struct Scene<'a> {
    program: &'a Program<'a>,
    snapshot: &'a Snapshot,
    clause: &'a Clause,
    values: &'a [Entry],
}

impl Scene<'_> {
    fn fault(&self, atom: &Atom, is_taken: bool) -> Fault {
        let (address, complaint) = match atom.form {
            Form::Same | Form::Differ => (None, "is false".into()),
            Form::Call(_) => (None, "holds of no part of the cells that remain".into()),
            Form::Cell => self.cell_complaint(atom, is_taken),
        };
        let known = atom.operands.iter().flatten().unique().filter_map(|variable| {
            Some(format!("{} = {}", self.name(Some(*variable)), self.value(*variable)?))
        });
        let known = known.collect_vec().join(", ");
        let known = if known.is_empty() { known } else { format!(", where {known},") };
        Fault {
            address,
            message: format!("{}`{}`{known} {complaint}", self.context(), self.text(atom)),
        }
    }

    fn cell_complaint(&self, atom: &Atom, is_taken: bool) -> (Option<Constant>, String) {
        let address = match atom.operands[0].map(|variable| self.values[variable as usize]) {
            Some(Entry::Open(_)) => return (None, "fits none of the cells that remain".into()),
            Some(Entry::Known(address)) => address,
            None => NIL,
        };
        let shown = self.snapshot.constant(address);
        let complaint = match self.snapshot.cell_at(address) {
            None => format!("needs a cell at {shown}, but there is none"),
            Some(_) if is_taken => format!("needs the cell at {shown}, which another atom owns"),
            Some(cell) => format!("does not fit the cell {}", show_cell(self.snapshot, cell)),
        };
        (Some(shown), complaint)
    }

    /// The instance that was being unfolded.
    fn context(&self) -> String {
        let (query, shape) = (self.program.query, self.clause.shape);
        if shape == query.formula {
            return String::new();
        }
        let arguments = (0..self.clause.arity as u32).map(|variable| self.value(variable));
        let arguments =
            arguments.map(|value| value.map_or("_".into(), |v| v.to_string())).join(", ");
        format!("in {}({arguments}), ", query.definitions.shapes[shape].name)
    }

    fn value(&self, variable: u32) -> Option<Constant> {
        match self.values[variable as usize] {
            Entry::Known(value) => Some(self.snapshot.constant(value)),
            Entry::Open(_) => None,
        }
    }

    fn name(&self, operand: Operand) -> &str {
        let shape = &self.program.query.definitions.shapes[self.clause.shape];
        let mut slots = shape.parameters.iter().chain(&shape.rules[self.clause.rule].locals);
        operand.and_then(|variable| slots.nth(variable as usize)).map_or("nil", |slot| &slot.name)
    }

    fn text(&self, atom: &Atom) -> String {
        let names = atom.operands.iter().map(|operand| self.name(*operand)).collect_vec();
        match atom.form {
            Form::Same => names.join("="),
            Form::Differ => names.join("!="),
            Form::Cell => format!("{}->{}", names[0], names[1..].join(",")),
            Form::Call(shape) => {
                format!(
                    "{}({})",
                    self.program.query.definitions.shapes[shape].name,
                    names.join(",")
                )
            }
        }
    }
}
