//! Clauses over integers and Booleans alone, in which data is known by its measures.
//!
//! Measures are lengths, constructors, and each function of the program to an integer or a Boolean.
//! What follows for them from the equations found so far is part of each clause. The Horn engine's
//! model is one more set of guesses.

use std::collections::BTreeSet;

use hornpipe_logic::{
    Atom, Binder, Clause, ClauseId, ConstructorId, Head, Model, Predicate, PredicateId, Sort,
    System, Term,
};
use hornpipe_rewrite::lists::{Arithmetic, Signature, is_plain};
use index_vec::IndexVec;
use itertools::Itertools;

use crate::flow::Flow;
use crate::knowledge::{Formulas, Knowledge, said_of};
use crate::prover::{Prover, Stage, cases, has_call};

/// The most results of functions that one predicate gets as parameters.
const CALL_LIMIT: usize = 16;
/// Fields of fields are looked at to this depth.
const FIELD_DEPTH: usize = 2;

/// A system for the Horn engine, whose models give guesses.
pub(crate) struct Measured {
    pub(crate) system: System,
    /// What each parameter of each predicate stands for.
    measures: Formulas,
}

impl Measured {
    /// The rules for the `wanted` predicates, and `queries`, with all that is known as premises.
    ///
    /// The instances that this takes become hints, by which the guesses are proved.
    pub(crate) fn new(
        knowledge: &mut Knowledge,
        prover: &mut Prover,
        flow: &Flow,
        wanted: &BTreeSet<PredicateId>,
        queries: &[ClauseId],
    ) -> Self {
        let system = knowledge.system;
        let measures = system.predicates.iter().zip(&flow.subjects);
        let measures: Formulas =
            measures.map(|(it, own)| measures_of(prover.signature, it, own)).collect();
        let predicates =
            system.predicates.iter().zip(&measures).map(|(predicate, measures)| Predicate {
                name: predicate.name.clone(),
                parameters: measures.iter().map(|it| Binder::new("m", it.sort().clone())).collect(),
            });
        let system = System {
            predicates: predicates.collect(),
            datatypes: IndexVec::new(),
            clauses: IndexVec::new(),
        };
        let mut this = Self { system, measures };
        for (id, clause) in knowledge.system.clauses.iter_enumerated() {
            if clause.head.atom().map_or(queries.contains(&id), |it| wanted.contains(&it.predicate))
            {
                this.add(knowledge, prover, id);
            }
        }
        this
    }

    fn add(&mut self, knowledge: &mut Knowledge, prover: &mut Prover, id: ClauseId) {
        let clause = &knowledge.system.clauses[id];
        let premises = knowledge.premises(clause);
        let has_data = |term: &Term| has_call(term) || term.any(&mut |it| !is_plain(it.sort()));
        if clause.variables.iter().all(|it| is_plain(&it.sort))
            && !clause.terms().chain([&premises]).any(has_data)
        {
            self.system.clauses.push(Clause { constraint: premises, ..clause.clone() });
            return;
        }
        let of_atom = |atom: &Atom| said_of(&self.measures, atom);
        let terms = clause.atoms().flat_map(of_atom).collect_vec();
        let is_query = clause.head.atom().is_none();
        for case in cases(&premises, is_query) {
            if is_query && let Some(instances) = prover.refute(&case, &[], Stage::Unfold) {
                knowledge.hints[id].extend(instances);
                continue;
            }
            let mut graph = prover.graph(&case, &terms);
            prover.rewrite(&mut graph, Stage::Speculate, &[]);
            for lists in prover.signature.all_lists() {
                for list in graph.terms(&lists.list.sort()) {
                    graph.mention(&prover.signature.call(lists.length, vec![list]));
                }
            }
            prover.rewrite(&mut graph, Stage::Speculate, &[]);
            knowledge.hints[id].extend_from_slice(graph.instances());
            let Arithmetic { variables, constraint, terms } = graph.arithmetic(&terms);
            let mut terms = terms.into_iter();
            let mut atom = |&Atom { predicate, .. }: &Atom| Atom {
                predicate,
                arguments: terms.by_ref().take(self.measures[predicate].len()).collect(),
            };
            let body = clause.body.iter().map(&mut atom).collect();
            let head = clause.head.atom().map_or(clause.head.clone(), |it| Head::Atom(atom(it)));
            self.system.clauses.push(Clause { variables, body, constraint, head });
        }
        knowledge.hints[id] = knowledge.hints[id].drain(..).unique().collect();
    }

    /// What `model` says of the predicates as they were given.
    pub(crate) fn guesses(&self, model: &Model) -> Formulas {
        let formulas = model.formulas.iter().zip(&self.measures);
        formulas
            .map(|(formula, measures)| formula.instantiate(measures).conjuncts().to_vec())
            .collect()
    }
}

/// The plain parameters of `predicate`, and what functions and tests make of the others.
fn measures_of(signature: &Signature, predicate: &Predicate, subjects: &[Term]) -> Vec<Term> {
    let own = Binder::vars(&predicate.parameters, 0);
    let mut found = own.iter().flat_map(|it| surface(signature, it, FIELD_DEPTH)).collect_vec();
    let recursive = signature
        .vocabulary
        .iter()
        .filter(|id| signature.descent(**id).is_some_and(|it| !it.is_empty()));
    let calls =
        recursive.flat_map(|id| signature.calls(*id, subjects)).filter(|it| is_plain(it.sort()));
    found.extend(calls.take(CALL_LIMIT));
    found
}

/// The constructor of `value` and its plain fields. For a list, its length says enough.
fn surface(signature: &Signature, value: &Term, depth: usize) -> Vec<Term> {
    let datatypes = &signature.datatypes;
    match value.sort() {
        sort if is_plain(sort) => vec![value.clone()],
        sort @ Sort::Data(id) if depth > 0 && signature.lists(sort).is_none() => {
            let tests = ConstructorId::all(*id, datatypes).skip(1).map(|it| value.is(it));
            let fields =
                ConstructorId::all(*id, datatypes).flat_map(|it| it.fields_of(value, datatypes));
            let fields = fields.filter(|field| field.sort() != sort);
            tests.chain(fields.flat_map(|field| surface(signature, &field, depth - 1))).collect()
        }
        _ => Vec::new(),
    }
}
