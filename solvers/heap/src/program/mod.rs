//! The search for cyclic proofs of pointer programs. `docs/engines/heap.md` describes it.

mod abstraction;
mod arrive;
mod calls;
mod consequence;
mod describe;
mod execute;
mod explore;
mod fallback;
mod family;
mod flow;
mod holders;
mod invent;
mod lemmas;
mod profile;
mod show;
mod strategy;
mod theory;
mod witness;

use std::time::Instant;

use hornpipe_check::entailment::{Arithmetic, Calculus};
use hornpipe_check::hoare::vocabulary;
use hornpipe_logic::pointer::{Certificate, ProcedureId, Program, Reduction};
use hornpipe_logic::{Cause, ProofEdge};

use self::flow::{Flow, Flows};
use self::theory::Theory;
use crate::engine::THOROUGHNESS;
use crate::prover::Prover;
use crate::summaries::Knowledge;

/// A checked proof of the shapes of a program, and what it leaves open.
#[derive(Clone, Debug)]
pub struct Shapes {
    /// The proof.
    pub certificate: Certificate,
    /// What the checker made of it.
    pub reduction: Reduction,
    edges: Vec<Vec<ProofEdge>>,
}

/// Proves as much as it can of the shapes and the termination of `program`. It never starts Z3.
pub fn prove_shapes(program: &Program, deadline: Instant) -> Result<Shapes, Cause> {
    let arithmetic = &Arithmetic::for_labels(deadline);
    let mut vocabulary = vocabulary(program, &[]);
    let flows = Flow::of(program);
    if infers(program, &flows) {
        invent::invent(&mut vocabulary, program);
    }
    let definitions = &vocabulary.definitions;
    let knowledge = Knowledge::about(definitions, definitions.shapes.indices(), arithmetic);
    let calculus = Calculus { definitions, summaries: &knowledge.summaries, arithmetic };
    let theory = Theory::new(
        Prover::new(calculus, &knowledge, THOROUGHNESS),
        &vocabulary,
        program.definitions.shapes.len(),
    );
    let mut shapes = strategy::search(&theory, program, &flows)?;
    let Reduction { program, versions, .. } = &mut shapes.reduction;
    for (version, procedure) in versions.iter_mut().zip(&program.procedures) {
        let invariants = version.invariants.iter_mut().map(|it| &mut it.heap);
        invariants
            .chain(&mut version.ensures)
            .for_each(|it| *it = theory.tidy(it, &procedure.variables));
    }
    Ok(shapes)
}

/// Whether some procedure of `program` needs assertions that are not written.
fn infers(program: &Program, flows: &Flows) -> bool {
    program.procedures.indices().any(|id| infers_in(program, flows, id))
}

/// Whether procedure `id` has a loop or very many paths, or calls one without contracts.
fn infers_in(program: &Program, flows: &Flows, id: ProcedureId) -> bool {
    let procedure = &program.procedures[id];
    !procedure.loops.is_empty()
        || flows[id].is_tangled
        || procedure.callees().any(|it| program.procedures[it].contracts.is_empty())
}
