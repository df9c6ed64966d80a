//! The order in which the methods are tried: the cheapest first, until no query is left.
//!
//! A check that a random run fails is given up at once.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use hornpipe_logic::{
    Cause, CheckId, Clause, ClauseId, Function, FunctionId, Head, HornSolver, Outcome, PredicateId,
    System, Term, Value, reached,
};
use hornpipe_rewrite::lists::Signature;
use index_vec::IndexVec;
use itertools::Itertools;

use crate::flow::Flow;
use crate::guess::{Table, conserved, restated, simplified};
use crate::knowledge::{Formulas, Knowledge};
use crate::measures::Measured;
use crate::prover::{Prover, Stage};
use crate::sample::Samples;
use crate::{Contents, trim};

/// The Horn engine gets no more than this while there are other methods to try.
const FIRST_TURN: Duration = Duration::from_secs(1);

/// A way to find facts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    /// The clauses' own formulas, and what middle-out reasoning finds each loop to conserve.
    Rippling,
    /// Equations that the samples suggest.
    Equations,
    /// Permutations and bounds that they suggest.
    Orders,
    /// Both, under each of some tests.
    Cases,
}

/// Proves as many queries of `system`, whose terms call `functions`, as it can.
///
/// The model has yet to be checked.
pub(crate) fn solve(
    system: &System,
    functions: &IndexVec<FunctionId, Function>,
    deadline: Instant,
    horn: HornSolver,
) -> Contents {
    let terms = system.clauses.iter().flat_map(Clause::terms);
    let mut signature = Signature::new(&system.datatypes, functions, terms);
    let flow = Flow::of(system, &mut signature);
    // What is proved by then has to be trimmed and checked.
    let spare = deadline.saturating_duration_since(Instant::now()) / 6;
    let mut engine = Engine {
        prover: Prover::new(&signature, deadline - spare),
        knowledge: Knowledge::new(system, &signature),
        flow: &flow,
        open: system.clauses.indices().filter(|id| check_of(system, *id).is_some()).collect(),
        unproved: BTreeMap::new(),
    };
    engine.search(horn);
    let cause = match engine.prover.is_late() {
        true => Cause::Timeout,
        false => Cause::GaveUp("no invariant was found that implies it".into()),
    };
    let Engine { mut prover, knowledge, open, mut unproved, .. } = engine;
    unproved.extend(open.iter().filter_map(|id| Some((check_of(system, *id)?, cause.clone()))));
    let is_proved =
        |id: &ClauseId| check_of(system, *id).is_some_and(|it| !unproved.contains_key(&it));
    prover.deadline = deadline;
    let model = trim::model(
        &knowledge,
        &mut prover,
        &system.clauses.indices().filter(is_proved).collect_vec(),
    );
    Contents { unproved: unproved.into_iter().collect(), model, sites: BTreeMap::new() }
}

fn check_of(system: &System, clause: ClauseId) -> Option<CheckId> {
    system.clauses[clause].head.check()
}

struct Engine<'a> {
    prover: Prover<'a>,
    knowledge: Knowledge<'a>,
    flow: &'a Flow,
    /// The queries that are still to be excluded.
    open: Vec<ClauseId>,
    /// The checks that have been given up.
    unproved: BTreeMap<CheckId, Cause>,
}

impl Engine<'_> {
    fn search(&mut self, horn: HornSolver) {
        self.close(Stage::Unfold);
        if self.is_over() {
            return;
        }
        let system = self.knowledge.system;
        let sampler = self.knowledge.sampler.clone();
        let samples = Samples::of(system, sampler, &self.wanted(), self.prover.deadline);
        self.open.retain(|id| check_of(system, *id).is_none_or(|it| !samples.failed.contains(&it)));
        let cause = Cause::GaveUp("the shapes that were found do not rule out a failure".into());
        self.unproved.extend(samples.failed.iter().map(|check| (*check, cause.clone())));

        let mut guesses = Guesses::default();
        for method in [Method::Rippling, Method::Equations, Method::Orders] {
            self.guess(method, &samples, &mut guesses);
        }
        let is_final = self.measure(horn, Instant::now() + FIRST_TURN);
        self.close(Stage::UnfoldAgain);
        if self.guess(Method::Cases, &samples, &mut guesses) || !is_final {
            self.measure(horn, self.prover.deadline);
        }
    }

    fn is_over(&self) -> bool {
        self.open.is_empty() || self.prover.is_late()
    }

    /// Drops the queries that the facts exclude.
    fn close(&mut self, stage: Stage) {
        self.open.retain(|query| !self.knowledge.excludes(&mut self.prover, *query, stage));
    }

    /// The predicates that the open queries rest on.
    fn wanted(&self) -> BTreeSet<PredicateId> {
        let clauses = &self.knowledge.system.clauses;
        let premises =
            |clause: &Clause| clause.body.iter().map(|atom| atom.predicate).collect_vec();
        let rules = clauses.iter().filter_map(|it| Some((it.head.atom()?.predicate, it)));
        let rules = rules.into_group_map();
        let starts = self.open.iter().flat_map(|id| premises(&clauses[*id]));
        reached(starts, |it| rules.get(&it).into_iter().flatten().copied().flat_map(premises))
    }

    /// Adds the guesses of `method` to those made before, and says whether any more were proved.
    fn guess(&mut self, method: Method, samples: &Samples, guesses: &mut Guesses) -> bool {
        if self.is_over() {
            return false;
        }
        let (system, wanted) = (self.knowledge.system, self.wanted());
        let calls = system.clauses.iter().flat_map(|clause| clause.body.iter().skip(1));
        let summaries: BTreeSet<_> = calls.map(|atom| atom.predicate).collect();
        let table = |id: PredicateId| Table {
            signature: self.prover.signature,
            parameters: &system.predicates[id].parameters,
            subjects: &self.flow.subjects[id],
            uniformities: &self.flow.uniformities,
            is_summary: summaries.contains(&id),
            rows: samples.facts[id].iter().map(Vec::<Value>::as_slice).collect(),
        };
        let tables: IndexVec<PredicateId, _> =
            system.predicates.indices().map(|id| wanted.contains(&id).then(|| table(id))).collect();
        if method == Method::Rippling {
            guesses.literals = restated(&self.knowledge, &self.prover, &tables);
            guesses.made.resize(tables.len(), Vec::new());
        }
        let before = guesses.made.clone();
        for (id, table) in tables.iter_enumerated() {
            let Some(table) = table.as_ref().filter(|_| !self.prover.is_late()) else {
                guesses.made[id].clear();
                continue;
            };
            let literals = &guesses.literals[id];
            let found = match method {
                Method::Rippling => {
                    let given = literals.iter().cloned().chain([Term::from(false)]);
                    guesses.made[id].extend(given.filter(|it| table.holds(it)));
                    conserved(&self.knowledge, &guesses.made, &mut self.prover, id, table)
                }
                Method::Equations => table.equations(),
                Method::Orders => table.orders(),
                Method::Cases => table.by_cases(literals),
            };
            guesses.made[id].extend(found);
            guesses.made[id] = simplified(&mut self.prover, &guesses.made[id]);
        }
        guesses.made != before && self.learn(guesses.made.clone())
    }

    fn learn(&mut self, guesses: Formulas) -> bool {
        let is_news = self.knowledge.strengthen(&mut self.prover, guesses);
        if is_news {
            self.close(Stage::Unfold);
        }
        is_news
    }

    /// Gives the numbers to the Horn engine, and says whether more time would not help it.
    fn measure(&mut self, horn: HornSolver, deadline: Instant) -> bool {
        if self.is_over() {
            return true;
        }
        let wanted = self.wanted();
        let mut measured =
            Measured::new(&mut self.knowledge, &mut self.prover, self.flow, &wanted, &self.open);
        while measured.system.clauses.iter().any(|clause| clause.head.atom().is_none()) {
            match horn(&measured.system, deadline.min(self.prover.deadline)) {
                Outcome::Proved(model) => {
                    if model.functions.is_empty()
                        && model.formulas.len() == measured.system.predicates.len()
                    {
                        self.learn(measured.guesses(&model));
                    }
                    break;
                }
                // The measures say too little for that check, and may say enough for the others.
                Outcome::Refuted(derivation) => {
                    let last = derivation
                        .steps
                        .last()
                        .and_then(|it| measured.system.clauses.get(it.clause));
                    let Some(head @ Head::False(_)) = last.map(|it| it.head.clone()) else { break };
                    measured.system.clauses.retain(|clause| clause.head != head);
                }
                Outcome::Unknown(cause) => return cause != Cause::Timeout,
            }
        }
        true
    }
}

#[derive(Default)]
struct Guesses {
    /// The clauses' own formulas, whether they hold or not.
    literals: Formulas,
    /// All that have been made. One that is not inductive may become so with later ones.
    made: Formulas,
}
