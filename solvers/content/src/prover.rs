//! Entailment modulo definitions and lemmas: an e-graph picks instances, and SMT does the rest.
//!
//! The functions are uninterpreted in the query. If it fails, a lemma is sought for each blocked
//! call, and then the values that calls are stuck on are taken by cases, at most twice.

use std::time::Instant;

use hornpipe_logic::{Instance, Lemma, Op, Sort, Term, simplify_formula};
use hornpipe_rewrite::lists::{Blockage, Graph, Rule, Signature, wave_rules};
use hornpipe_smt::{Answer, Solver};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::induction::Hypotheses;

/// The steps that Z3 gets for one check.
const SOLVER_EFFORT: u32 = 400_000;
/// Facts are split into at most this many cases.
const CASE_LIMIT: usize = 16;

/// How far to go for a goal. Each stage includes those before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// Rewriting with the rules that there are.
    Rewrite,
    /// Lemmas for where that is blocked.
    Speculate,
    /// A case analysis of each value that blocks a call.
    Unfold,
    /// The same for its parts.
    UnfoldAgain,
}

/// Which goals follow from some facts?
#[derive(Clone, Copy)]
pub(crate) struct Task<'t> {
    pub(crate) facts: &'t Term,
    pub(crate) goals: &'t [Term],
    /// Instances that are likely to be of use.
    pub(crate) hints: &'t [Instance],
    pub(crate) stage: Stage,
}

/// The answer to a [`Task`].
#[derive(Default)]
pub(crate) struct Sifted {
    /// The positions of the goals that follow.
    pub(crate) proved: Vec<usize>,
    /// The instances that they need.
    pub(crate) instances: Vec<Instance>,
}

pub(crate) struct Prover<'a> {
    pub(crate) signature: &'a Signature,
    pub(crate) lemmas: Vec<Lemma>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) deadline: Instant,
    examined: FxHashSet<Blockage>,
    solver: Option<Solver>,
}

impl<'a> Prover<'a> {
    pub(crate) fn new(signature: &'a Signature, deadline: Instant) -> Self {
        let rules =
            signature.functions.indices().flat_map(|id| wave_rules(signature, id)).collect();
        Self {
            signature,
            lemmas: Vec::new(),
            rules,
            deadline,
            examined: FxHashSet::default(),
            solver: None,
        }
    }

    pub(crate) fn is_late(&self) -> bool {
        Instant::now() >= self.deadline
    }

    pub(crate) fn solver(&mut self) -> &mut Solver {
        let solver = self.solver.get_or_insert_with(|| {
            let mut solver = Solver::new(&self.signature.datatypes);
            solver.declare(&self.signature.functions);
            solver.set_effort(SOLVER_EFFORT);
            solver
        });
        solver.set_deadline(self.deadline);
        solver
    }

    pub(crate) fn formula(&self, instance: &Instance) -> Term {
        instance.formula(&self.signature.functions.raw, &self.lemmas)
    }

    /// The instances by which `facts` contradict each other, if they are found to.
    pub(crate) fn refute(
        &mut self,
        facts: &Term,
        hints: &[Instance],
        stage: Stage,
    ) -> Option<Vec<Instance>> {
        let sifted = self.sift(Task { facts, goals: &[false.into()], hints, stage }, None);
        (!sifted.proved.is_empty()).then_some(sifted.instances)
    }

    /// Proves the goals that it can, each with as little effort as it takes.
    pub(crate) fn sift(&mut self, task: Task, induction: Option<&Hypotheses>) -> Sifted {
        let mut sifted = Sifted::default();
        let mut open = (0..task.goals.len()).collect_vec();
        let mut instances = task.hints.to_vec();
        let mut graphs = Vec::new();
        if task.goals.iter().chain([task.facts]).any(has_call) {
            let splits = induction.map_or(true.into(), |it| it.cases.clone());
            let all = cases(task.facts, false).into_iter().cartesian_product(splits.disjuncts());
            graphs.extend(
                all.map(|(case, split)| self.graph(&Term::and([case, split.clone()]), task.goals)),
            );
        }
        let own = induction.map_or(&[][..], |it| &it.rules);
        for stage in [Stage::Rewrite, Stage::Speculate, Stage::Unfold, Stage::UnfoldAgain] {
            if stage > task.stage || open.is_empty() || self.is_late() {
                break;
            }
            let before = instances.len();
            for graph in &mut graphs {
                self.rewrite(graph, stage, own);
                instances.extend_from_slice(graph.instances());
            }
            instances = instances.into_iter().unique().collect();
            if stage > Stage::Rewrite && instances.len() == before {
                continue;
            }
            let state =
                |it| induction.and_then(|own| own.formula(it)).unwrap_or_else(|| self.formula(it));
            let formulas = instances.iter().map(state).collect_vec();
            let (proved, core) = self.entailed(task, &open, formulas);
            open.retain(|goal| !proved.contains(goal));
            sifted.proved.extend(proved);
            sifted.instances.extend(core.into_iter().filter_map(|at| instances.get(at).cloned()));
        }
        sifted
    }

    /// A graph in which `facts` hold and `terms` occur.
    pub(crate) fn graph(&self, facts: &Term, terms: &[Term]) -> Graph<'a> {
        let mut graph = Graph::new(self.signature);
        graph.assume(facts);
        terms.iter().for_each(|term| graph.mention(term));
        graph
    }

    /// Does what `stage` adds, with `own` rules besides the prover's.
    pub(crate) fn rewrite(&mut self, graph: &mut Graph, stage: Stage, own: &[Rule]) {
        if stage >= Stage::Unfold {
            graph.unfold_blindly();
        }
        while !self.is_late() {
            graph.saturate(self.rules.iter().chain(own));
            let known = self.lemmas.len();
            for blockage in graph.blockages() {
                if stage >= Stage::Speculate && !self.is_late() && self.examined.insert(blockage) {
                    self.unblock(blockage);
                }
            }
            if self.lemmas.len() == known {
                return;
            }
        }
    }

    /// The `open` goals that follow from the facts and `formulas`, and which of these they need.
    fn entailed(
        &mut self,
        task: Task,
        open: &[usize],
        mut formulas: Vec<Term>,
    ) -> (Vec<usize>, Vec<usize>) {
        let denial =
            |open: &[usize]| Term::and(open.iter().map(|at| task.goals[*at].clone())).not();
        if simplify_formula(&Term::and([task.facts.clone(), denial(open)])).as_bool() == Some(false)
        {
            return (open.to_vec(), Vec::new());
        }
        self.solver().scoped(|solver| {
            solver.assert(task.facts);
            let mut open = open.to_vec();
            while !open.is_empty() {
                formulas.push(denial(&open));
                let before = open.len();
                match solver.check_assuming(&formulas) {
                    Answer::Unsat => return (open, solver.core()),
                    Answer::Sat => {
                        open.retain(|at| solver.value(&task.goals[*at]) == Some(true.into()))
                    }
                    Answer::Unknown(_) => {}
                }
                if open.len() == before {
                    open.truncate(before / 2);
                }
                formulas.pop();
            }
            (Vec::new(), Vec::new())
        })
    }
}

pub(crate) fn has_call(term: &Term) -> bool {
    term.any(&mut |part| matches!(part.as_app(), Some((Op::Call(_), _))))
}

/// Formulas whose disjunction is `facts`, and in which an equation between data is no longer under
/// `||`, where an e-graph cannot use it. With `and_denials`, neither is the negation of one.
pub(crate) fn cases(facts: &Term, and_denials: bool) -> Vec<Term> {
    fn has_equation(formula: &Term, and_denials: bool) -> bool {
        match formula.as_app() {
            Some((Op::And | Op::Or, parts)) => parts.iter().any(|it| has_equation(it, and_denials)),
            Some((Op::Not, [denied])) => and_denials && has_equation(denied, true),
            Some((Op::Eq, sides)) => {
                let is_constant =
                    |side: &Term| matches!(side.as_app(), Some((Op::Construct(_), [])));
                matches!(sides[0].sort(), Sort::Data(_)) && !sides.iter().any(is_constant)
            }
            _ => false,
        }
    }
    let (mut pending, mut done) = (vec![facts.clone()], Vec::new());
    while let Some(case) = pending.pop() {
        let case = simplify_formula(&case);
        let mut parts = case.conjuncts().to_vec();
        let room = CASE_LIMIT.saturating_sub(pending.len() + done.len());
        let splits =
            |it: &Term| (2..=room).contains(&it.disjuncts().len()) && has_equation(it, and_denials);
        match parts.iter().position(splits).map(|at| parts.remove(at)) {
            Some(choice) => pending.extend(
                choice.disjuncts().iter().map(|it| Term::and(parts.iter().chain([it]).cloned())),
            ),
            None if case.as_bool() == Some(false) => {}
            None => done.push(case),
        }
    }
    done
}
