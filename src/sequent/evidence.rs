//! Proofs and counter-models of any logic, put into words.

use hornpipe_core::interpret::InitialHeap;
use hornpipe_logic::fol::{self, Printer};
use hornpipe_logic::heap::{Block, Entailment, Role, Slot, Witness};
use hornpipe_logic::{Name, Proof};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use crate::report::Named;

/// A cyclic proof.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProofGraph {
    /// The steps that together give the goal.
    pub roots: Vec<usize>,
    /// The steps, each before those that it is the first to need.
    pub steps: Vec<Step>,
    /// What the left side has over, in each of some cases, where that was asked.
    pub frames: Vec<String>,
    /// Why the goal may not say what was meant.
    pub warning: Option<String>,
}

/// One rule instance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// Its conclusion.
    pub sequent: String,
    /// Its rule.
    pub rule: String,
    /// Its premises.
    pub premises: Vec<Edge>,
}

/// Leads to a premise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    /// The position of the step that proves it.
    pub step: usize,
    /// Whether it closes a cycle.
    pub back_link: bool,
    /// Whether some trace progresses along it.
    pub progress: bool,
}

impl ProofGraph {
    /// The graph of several proofs side by side.
    pub(crate) fn new(proofs: impl IntoIterator<Item = Proof<String, String>>) -> Self {
        let mut graph = Self::default();
        proofs.into_iter().for_each(|proof| graph.extend(&proof, &[0]));
        graph
    }

    /// Adds the steps that these nodes of `proof` need, each once.
    pub(crate) fn extend(&mut self, proof: &Proof<String, String>, roots: &[usize]) {
        let mut visits = vec![Visit::NotYet; proof.nodes.len()];
        for root in roots {
            let step = self.add(proof, *root, &mut visits).step;
            self.roots.push(step);
        }
    }

    /// The graph that proves the goals of both.
    pub(crate) fn beside(mut self, mut other: Self) -> Self {
        let edges = other.steps.iter_mut().flat_map(|step| &mut step.premises);
        let positions = edges.map(|edge| &mut edge.step).chain(&mut other.roots);
        positions.for_each(|position| *position += self.steps.len());
        self.roots.append(&mut other.roots);
        self.steps.append(&mut other.steps);
        self
    }

    pub(super) fn of_first_order(problem: &fol::Problem, proof: &fol::Proof) -> Self {
        let printer = Printer(problem);
        Self::new([
            proof.map(|sequent, rule| (printer.sequent(sequent), printer.rule(sequent, rule)))
        ])
    }

    fn add(&mut self, proof: &Proof<String, String>, node: usize, visits: &mut [Visit]) -> Edge {
        let edge = |step, back_link| Edge { step, back_link, progress: false };
        let step = match visits[node] {
            Visit::Open(step) => return edge(step, true),
            Visit::Done(step) => return edge(step, false),
            Visit::NotYet => self.steps.len(),
        };
        visits[node] = Visit::Open(step);
        let (sequent, rule) = (proof.nodes[node].sequent.clone(), proof.nodes[node].rule.clone());
        self.steps.push(Step { sequent, rule, premises: Vec::new() });
        for premise in &proof.nodes[node].premises {
            let progress = premise.trace.iter().any(|pair| pair.progress);
            let edge = Edge { progress, ..self.add(proof, premise.target, visits) };
            self.steps[step].premises.push(edge);
        }
        visits[node] = Visit::Done(step);
        edge(step, false)
    }
}

/// How far a depth-first walk is with a node, and the step that it has made of it.
#[derive(Clone, Copy)]
enum Visit {
    NotYet,
    Open(usize),
    Done(usize),
}

/// Values at which the left side of a sequent holds and its right side does not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct CounterModel {
    /// The variables.
    pub stack: Vec<Named>,
    /// The cells; first-order logic has no heap.
    pub heap: Option<Vec<HeapCell>>,
    /// Between effects: the finite trace or the lasso.
    pub trace: Option<String>,
    /// Between effects: what remains of the left side after the right, where that was asked.
    pub residue: Option<String>,
}

/// JSON leaves out what only effects have. The workers' format has no way to.
impl Serialize for CounterModel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_json = serializer.is_human_readable();
        let mut fields = serializer.serialize_struct("CounterModel", 4)?;
        fields.serialize_field("stack", &self.stack)?;
        fields.serialize_field("heap", &self.heap)?;
        for (name, text) in [("trace", &self.trace), ("residue", &self.residue)] {
            if text.is_some() || !is_json {
                fields.serialize_field(name, text)?;
            }
        }
        fields.end()
    }
}

/// A cell of a [`CounterModel`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapCell {
    /// Where it is.
    pub address: String,
    /// The name of its kind, which may be empty.
    pub record: Name,
    /// What it holds.
    pub fields: Vec<String>,
}

impl std::fmt::Display for HeapCell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} |-> {}({})", self.address, self.record, self.fields.join(", "))
    }
}

impl CounterModel {
    pub(super) fn of_first_order(problem: &fol::Problem, model: &fol::CounterModel) -> Self {
        let values = model.values.iter().map(|value| Printer(problem).term(value));
        Self {
            stack: problem.variables.iter().cloned().zip(values).map_into().collect(),
            ..Self::default()
        }
    }

    pub(super) fn of_heap(goal: &Entailment, witness: &Witness) -> Self {
        let show = |(slot, value): (&Slot, &i64)| match slot.role {
            Role::Location => format!("{value:#x}"),
            _ => value.to_string(),
        };
        let cases = goal.left.iter().chain(&goal.right);
        let bound: FxHashSet<_> = cases.flat_map(|case| &case.exists).map(|var| var.id).collect();
        let free = goal
            .variables
            .iter()
            .zip(&witness.stack)
            .zip(0..)
            .filter(|(_, id)| !bound.contains(id));
        let stack = free.map(|((slot, value), _)| {
            let name = if slot.role == Role::Label {
                format!("[{}]", slot.name).into()
            } else {
                slot.name.clone()
            };
            Named { name, value: show((slot, value)) }
        });
        let cell = |(address, Block { record, fields }): (&i64, &Block)| {
            let record = &goal.definitions.records[*record];
            let fields = record.fields.iter().zip(fields).map(show).collect();
            HeapCell { address: format!("{address:#x}"), record: record.name.clone(), fields }
        };
        Self {
            stack: stack.collect(),
            heap: Some(witness.memory.iter().map(cell).collect()),
            ..Self::default()
        }
    }
}

impl From<&InitialHeap> for CounterModel {
    fn from(heap: &InitialHeap) -> Self {
        let cells = heap.cells.iter().map(|cell| HeapCell {
            address: cell.name.clone(),
            record: cell.constructor.clone().unwrap_or_default(),
            fields: cell.fields.clone(),
        });
        Self {
            stack: heap.variables.iter().cloned().map_into().collect(),
            heap: Some(cells.collect()),
            ..Self::default()
        }
    }
}
