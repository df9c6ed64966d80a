//! Checks a certificate as a whole.

use std::collections::BTreeSet;
use std::time::Instant;

use hornpipe_logic::heap::{Heap, Role, Shape, Slot};
use hornpipe_logic::pointer::{
    Action, Assertion, Certificate, Exit, Node, Operation, Point, Procedure, Program, Reduction,
    Triple,
};
use hornpipe_logic::{List, ProofEdge, Sort};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;

use super::follow::{Follower, Setting};
use super::heap_free;
use super::rules::{Rules, roles};
use super::standing::{Graph, leading_to};
use crate::entailment::{Arithmetic, Calculus, fits, require};

/// What a certificate shows.
#[derive(Clone, Debug)]
pub struct Checked {
    /// What is left to show.
    pub reduction: Reduction,
    /// The links and calls of each node, with their traces. Lemmas are numbered after the nodes.
    pub edges: Vec<Vec<ProofEdge>>,
}

/// What a proof of `program` may mention: its own definitions, `shapes`, lists of integers if cells
/// that no predicate describes have some, and `@` on each kind of list. It has no procedures.
pub fn vocabulary(program: &Program, shapes: &[Shape]) -> Program {
    let (mut datatypes, mut functions) = (program.datatypes.clone(), program.functions.clone());
    let mut definitions = program.definitions.clone();
    let mut fields = definitions
        .undescribed()
        .into_iter()
        .flat_map(|it| roles(&program.definitions.records[it].fields));
    if fields.contains(&Role::Number) && List::find(&Sort::Int, &datatypes).is_none() {
        List::declare(Sort::Int, &mut datatypes);
    }
    for list in datatypes.indices().filter_map(|id| List::of(id, &datatypes)) {
        list.append(&mut functions);
    }
    definitions.shapes.extend(shapes.iter().cloned());
    Program { datatypes, functions, definitions, ..Program::default() }
}

/// Checks that `certificate` covers every contract and entry of `program`, then each lemma and
/// each rule instance, and then which cycles meet the descent condition.
pub fn check_program(
    program: &Program,
    certificate: &Certificate,
    deadline: Instant,
) -> Result<Checked, String> {
    let vocabulary = vocabulary(program, &certificate.shapes);
    let arithmetic = &Arithmetic::for_labels(deadline);
    let calculus = Calculus {
        definitions: &vocabulary.definitions,
        summaries: &certificate.summaries,
        arithmetic,
    };
    require(is_well_formed(program, certificate, calculus), "the certificate is ill-formed")?;
    require(covers(program, &certificate.triples.raw), "a contract or an entry is left out")?;
    calculus.check_summaries()?;
    let (mut lemmas, mut debts) = (Vec::new(), Vec::new());
    for proof in &certificate.lemmas {
        let lemma = &proof.nodes.first().ok_or("a lemma is empty")?.sequent;
        calculus.check(lemma, proof)?;
        lemmas.push(lemma);
        debts.push(arithmetic.debts());
    }
    let mut starts = index_vec![None; certificate.triples.len()];
    for (id, node) in certificate.nodes.iter_enumerated().filter(|it| it.1.point == Point::START) {
        starts[node.triple].get_or_insert(id);
    }
    let starts: Option<_> = starts.into_iter().collect();
    let allocating = leading_to(program, allocates);
    let setting = Setting {
        certificate,
        lemmas,
        starts: starts.ok_or("a triple has no proof")?,
        allocates: program.procedures.indices().map(|id| allocating.contains(&id)).collect(),
        needs_traces: program
            .procedures
            .iter()
            .flat_map(Procedure::termination_checks)
            .next()
            .is_some(),
    };
    let follow = |(id, node): (_, &Node)| {
        let rules = Rules { calculus, program, triple: &certificate.triples[node.triple] };
        Follower::check(&setting, rules, id).map_err(|it| format!("node {}: {it}", id.index()))
    };
    let followed: Vec<_> = certificate.nodes.iter_enumerated().map(follow).try_collect()?;
    let (bodies, supports): (Vec<_>, Vec<_>) = followed.into_iter().unzip();
    let graph = Graph::new(program, &setting, IndexVec::from_vec(supports), debts);
    let (checks, procedures) = graph.standings();
    let (program, versions) = heap_free::translate(&graph, &bodies, vocabulary);
    Ok(Checked {
        reduction: Reduction { program, versions, checks, procedures },
        edges: graph.edges(),
    })
}

fn allocates(procedure: &Procedure) -> bool {
    let mut commands = procedure.commands.iter();
    commands.any(|it| matches!(it.action, Action::Do(Operation::Allocate(..), _)))
}

/// Whether there is a triple for each entry, and each case of each contract.
fn covers(program: &Program, triples: &[Triple]) -> bool {
    let stated: BTreeSet<_> = triples.iter().map(|it| (it.procedure, it.contract)).collect();
    let has = |id, case| stated.contains(&(id, Some(case)));
    let is_met = |(id, procedure): (_, &Procedure)| {
        let mut contracts = procedure.contracts.iter().enumerate();
        contracts.all(|(index, it)| (0..it.requires.len()).all(|case| has(id, (index, case))))
    };
    program.procedures.iter_enumerated().all(is_met)
        && (program.entries.iter())
            .all(|id| triples.contains(&Triple::of_entry(*id, &program.procedures[*id])))
}

/// Whether `triple` says what its contract does, but for more facts in what it ensures. Of
/// exceptions the contract says nothing, so the triple may say whatever it proves.
fn is_faithful(procedure: &Procedure, triple: &Triple) -> bool {
    let Some((index, case)) = triple.contract else { return true };
    if procedure.contracts.get(index).is_none_or(|it| case >= it.requires.len()) {
        return false;
    }
    let (stated, mut weaker) =
        (Triple::stated(triple.procedure, procedure, (index, case)), triple.clone());
    for (case, stated) in weaker.ensures[Exit::RETURN].iter_mut().zip(&stated.ensures[Exit::RETURN])
    {
        case.heap.pure.truncate(stated.heap.pure.len());
    }
    weaker.ensures.raw[1..].clone_from_slice(&stated.ensures.raw[1..]);
    weaker.covers_exceptions = false;
    weaker == stated
}

fn is_well_formed(program: &Program, certificate: &Certificate, calculus: Calculus) -> bool {
    let is_over = |heap: &Heap, first: &[Slot], second: &[Slot]| {
        fits(heap, &roles(first).chain(roles(second)).collect_vec(), calculus.definitions)
    };
    let is_shape = |shape: &Shape| {
        shape.rules.iter().all(|it| is_over(&it.body, &shape.parameters, &it.locals))
    };
    let is_triple = |triple: &Triple| {
        let Some(procedure) = program.procedures.get(triple.procedure) else { return false };
        let is_case = |case: &Assertion, results: &[Slot]| {
            is_over(&case.heap, &triple.fixed, &case.bound)
                && roles(&case.bound).take(results.len()).eq(roles(results))
        };
        let mut exits = triple.ensures.iter().zip(&procedure.exits);
        roles(&triple.fixed)
            .take(procedure.arity)
            .eq(roles(&procedure.variables[..procedure.arity]))
            && is_over(&triple.requires, &triple.fixed, &[])
            && triple.ensures.len() == procedure.exits.len()
            && exits.all(|(cases, results)| cases.iter().all(|case| is_case(case, results)))
            && is_faithful(procedure, triple)
    };
    let is_node =
        |node: &Node| {
            let Some(triple) = certificate.triples.get(node.triple) else { return false };
            let (procedure, Assertion { bound, heap }) =
                (&program.procedures[triple.procedure], &node.assertion);
            let held =
                node.holders.iter().map(|it| Some(procedure.variables.get(it.id as usize)?.role));
            node.point < procedure.commands.len()
                && is_over(heap, &triple.fixed, bound)
                && held.eq(roles(bound).take(node.holders.len()).map(Some))
                && node.holders.iter().all(|it| *it == procedure.variable(it.id as usize))
                && node.holders.iter().all_unique()
                && node.sums.iter().flatten().all(|it| {
                    roles(&triple.fixed).chain(roles(bound)).nth(*it) == Some(Role::Label)
                })
                && (node.point != Point::START || *heap == triple.requires)
        };
    certificate.shapes.iter().all(is_shape)
        && certificate.triples.iter().all(is_triple)
        && certificate.nodes.iter().all(is_node)
}
