//! Spacer, Z3's Horn engine. Nothing that it answers is checked here.

use std::time::Instant;

use hornpipe_logic::{
    Atom, Cause, Clause, ClauseId, Derivation, Head, HornOutcome, Model, Outcome, PredicateId,
    Quantifier, Step, System, Term, Var,
};
use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use z3::ast::{Ast, Dynamic};
use z3::{AstKind, Fixedpoint, FuncDecl, Params, SatResult};

use crate::context::{Result, gave_up, z3};
use crate::decode::Decoder;
use crate::encode::{Encoder, erased, unique_prefix};
use crate::{Answer, Solver};

/// How Spacer searches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpacerSettings {
    /// Generalise from clusters of similar lemmas (`spacer.global`).
    pub global_guidance: bool,
    /// Look for lemmas that are quantified over array indices.
    pub quantified_lemmas: bool,
}

impl SpacerSettings {
    /// Global guidance and nothing else.
    pub const GLOBAL: Self = Self { global_guidance: true, quantified_lemmas: false };

    fn parameters(self, milliseconds: u32) -> Params {
        let mut parameters = Params::new();
        parameters.set_symbol("engine", "spacer");
        parameters.set_u32("timeout", milliseconds);
        parameters.set_bool("spacer.global", self.global_guidance);
        // These passes can make the model wrong, and leave gaps in the refutation.
        for pass in [
            "xform.inline_eager",
            "xform.inline_linear",
            "xform.slice",
            "xform.subsumption_checker",
            "xform.compress_unbound",
        ] {
            parameters.set_bool(pass, false);
        }
        if self.quantified_lemmas {
            parameters.set_bool("spacer.q3.use_qgen", true);
            parameters.set_bool("spacer.ground_pobs", false);
            parameters.set_bool("spacer.mbqi", false);
        }
        parameters
    }
}

/// Solves `system` with Spacer, which polls `deadline` and may overrun it.
pub fn spacer(system: &System, settings: SpacerSettings, deadline: Instant) -> HornOutcome {
    let solve = || Problem::new(system)?.solve(settings, deadline);
    solve().unwrap_or_else(|cause| {
        Outcome::Unknown(if deadline <= Instant::now() { Cause::Timeout } else { cause })
    })
}

struct Problem<'a> {
    system: &'a System,
    encoder: Encoder,
    relations: IndexVec<PredicateId, FuncDecl>,
    by_name: FxHashMap<String, PredicateId>,
    /// The head of every query.
    failure: FuncDecl,
}

/// A ground atom of Spacer's refutation, or `false`, and the positions of its premises.
struct Inference {
    conclusion: Option<Atom>,
    premises: Vec<usize>,
}

impl<'a> Problem<'a> {
    fn new(system: &'a System) -> Result<Self> {
        let encoder = Encoder::new(&system.datatypes)?;
        let (prefix, bool) = (unique_prefix(), z3::Sort::bool());
        let mut relations = IndexVec::new();
        let mut by_name = FxHashMap::default();
        for (id, predicate) in system.predicates.iter_enumerated() {
            let domain: Vec<_> =
                predicate.parameters.iter().map(|p| encoder.sort(&p.sort)).try_collect()?;
            let name = format!("{prefix}p{}", id.index());
            relations.push(FuncDecl::new(name.as_str(), &domain.iter().collect_vec(), &bool));
            by_name.insert(name, id);
        }
        let failure = FuncDecl::new(format!("{prefix}failure"), &[], &bool);
        Ok(Problem { system, encoder, relations, by_name, failure })
    }

    fn atom(&mut self, atom: &Atom) -> Result<Dynamic> {
        let arguments = self.encoder.terms(&atom.arguments)?;
        Ok(self.relations[atom.predicate].apply(&erased(&arguments)))
    }

    fn rule(&mut self, clause: &Clause) -> Result<Dynamic> {
        let mut body: Vec<_> = clause.body.iter().map(|atom| self.atom(atom)).try_collect()?;
        body.push(self.encoder.term(&clause.constraint)?);
        let head = match &clause.head {
            Head::Atom(atom) => self.atom(atom)?,
            Head::False(_) => self.failure.apply(&[]),
        };
        let (z3, parts) = (&self.encoder.z3, body.iter().map(Ast::get_z3_ast).collect_vec());
        let body = z3.own(z3!(z3, Z3_mk_and(parts.len() as u32, parts.as_ptr())))?;
        let rule = z3.own(z3!(z3, Z3_mk_implies(body.get_z3_ast(), head.get_z3_ast())))?;
        self.encoder.quantify(Quantifier::Forall, &variables(clause), rule)
    }

    fn solve(mut self, settings: SpacerSettings, deadline: Instant) -> Result<HornOutcome> {
        let time = deadline.checked_duration_since(Instant::now()).ok_or(Cause::Timeout)?;
        let engine = Fixedpoint::new();
        engine.set_params(&settings.parameters(time.as_millis().min(1 << 31) as u32 + 1));
        self.encoder.z3.status()?;
        self.relations.iter().chain([&self.failure]).for_each(|r| engine.register_relation(r));
        for clause in &self.system.clauses {
            let rule = self.rule(clause)?;
            engine.add_rule(&rule, None);
            self.encoder.z3.status()?;
        }
        let query = self.failure.apply(&[]);
        let reachable = engine.query(&query);
        self.encoder.z3.status()?;
        let answer = || self.encoder.z3.require(engine.get_answer()).map(Dynamic::from);
        match reachable {
            SatResult::Unsat => self.model(&answer()?).map(Outcome::Proved),
            SatResult::Sat => {
                replay(self.system, &self.inferences(answer()?)?, deadline).map(Outcome::Refuted)
            }
            SatResult::Unknown => Err(gave_up(&engine.get_reason_unknown())),
        }
    }

    fn predicate(&self, ast: &Dynamic) -> Option<PredicateId> {
        self.by_name.get(&ast.safe_decl().ok()?.name()).copied()
    }

    /// Reads a conjunction of definitions, each `forall x. P(x) = formula`.
    fn model(&self, answer: &Dynamic) -> Result<Model> {
        let z3 = &self.encoder.z3;
        // Z3 says nothing of predicates that it dropped as empty or as irrelevant.
        let mut formulas =
            inhabited(self.system).into_iter().map(Term::from).collect::<IndexVec<_, _>>();
        let mut pending = vec![answer.clone()];
        while let Some(part) = pending.pop() {
            if part.kind() == AstKind::Quantifier {
                pending.push(z3.own(z3!(z3, Z3_get_quantifier_body(part.get_z3_ast())))?);
                continue;
            }
            let (atom, formula) = match (part.decl().name().as_str(), part.children().as_slice()) {
                ("and", parts) => {
                    pending.extend_from_slice(parts);
                    continue;
                }
                ("=" | "iff", [atom, formula]) => (atom.clone(), formula.clone()),
                ("not", [atom]) => (atom.clone(), z3.own(z3!(z3, Z3_mk_false()))?),
                _ => (part, z3.own(z3!(z3, Z3_mk_true()))?),
            };
            if let Some(predicate) = self.predicate(&atom) {
                formulas[predicate] = self.definition(predicate, &atom, &formula)?;
            }
        }
        Ok(Model { formulas, ..Model::default() })
    }

    fn definition(&self, predicate: PredicateId, atom: &Dynamic, body: &Dynamic) -> Result<Term> {
        let parameters = &self.system.predicates[predicate].parameters;
        let mut bound = Vec::new();
        for ((argument, parameter), id) in atom.children().iter().zip(parameters).zip(0..) {
            if argument.kind() != AstKind::Var {
                return Err(gave_up("its model is not a list of definitions"));
            }
            let index = z3!(self.encoder.z3, Z3_get_index_value(argument.get_z3_ast()));
            bound.push((index, Term::var(id, parameter.sort.clone())));
        }
        bound.sort_by_key(|(index, _)| std::cmp::Reverse(*index));
        let bound = bound.into_iter().map(|(_, parameter)| parameter).collect_vec();
        Decoder::new(&self.encoder, parameters.len() as u32).body(body, &bound)
    }

    /// Lists the hyper-resolution steps of a proof, premises first and the query last.
    fn inferences(&self, proof: Dynamic) -> Result<Vec<Inference>> {
        let mut decoder = Decoder::new(&self.encoder, 0);
        let mut inferences = Vec::new();
        let mut positions = FxHashMap::default();
        let mut seen = FxHashSet::default();
        let mut pending = vec![(proof, false)];
        while let Some((step, premises_done)) = pending.pop() {
            if !step.is_app() || step.decl().name() == "asserted" {
                continue;
            }
            let mut premises = step.children();
            let Some(conclusion) = premises.pop() else { continue };
            if !premises_done {
                if seen.insert(step.get_z3_ast()) {
                    pending.push((step, true));
                    pending.extend(premises.into_iter().map(|premise| (premise, false)));
                }
                continue;
            }
            let premises = premises.iter().filter_map(|p| positions.get(&p.get_z3_ast()).copied());
            let premises = premises.collect();
            if let Some(predicate) = self.predicate(&conclusion) {
                let arguments =
                    conclusion.children().iter().map(|a| decoder.term(a)).try_collect()?;
                positions.insert(step.get_z3_ast(), inferences.len());
                inferences
                    .push(Inference { conclusion: Some(Atom { predicate, arguments }), premises });
            } else {
                inferences.push(Inference { conclusion: None, premises });
                return Ok(inferences);
            }
        }
        Err(gave_up("its refutation applies no query"))
    }
}

fn variables(clause: &Clause) -> Vec<Var> {
    clause.variables.iter().zip(0..).map(|(v, id)| Var { id, sort: v.sort.clone() }).collect()
}

/// Which predicates could be derived if every constraint were true.
fn inhabited(system: &System) -> IndexVec<PredicateId, bool> {
    let mut inhabited = index_vec![false; system.predicates.len()];
    loop {
        let mut changed = false;
        for clause in &system.clauses {
            if let Some(head) = clause.head.atom()
                && clause.body.iter().all(|atom| inhabited[atom.predicate])
            {
                changed |= !std::mem::replace(&mut inhabited[head.predicate], true);
            }
        }
        if !changed {
            return inhabited;
        }
    }
}

/// Finds the clause and the values behind each inference, which Z3 does not tell.
fn replay(system: &System, inferences: &[Inference], deadline: Instant) -> Result<Derivation> {
    let mut solver = Solver::new(&system.datatypes);
    solver.set_deadline(deadline);
    let clauses = system.clauses.iter_enumerated();
    let by_head = clauses.map(|(id, clause)| (clause.head.atom().map(|a| a.predicate), id));
    let mut rules: FxHashMap<_, Vec<_>> = FxHashMap::default();
    by_head.for_each(|(head, id)| rules.entry(head).or_default().push(id));
    let steps = inferences.iter().map(|inference| {
        let head = inference.conclusion.as_ref().map(|atom| atom.predicate);
        let premises = inference.premises.iter();
        let premises = premises.filter_map(|&p| Some((p, inferences[p].conclusion.as_ref()?)));
        let premises = premises.collect_vec();
        let mut rules = rules.get(&head).into_iter().flatten();
        rules.find_map(|&id| {
            instance(&mut solver, system, id, inference.conclusion.as_ref(), &premises)
        })
    });
    let steps = steps.collect::<Option<_>>();
    Ok(Derivation {
        steps: steps.ok_or(Cause::Unconfirmed("Spacer's refutation has gaps".into()))?,
    })
}

/// An instance of a clause that derives `conclusion` from some of `premises`.
fn instance(
    solver: &mut Solver,
    system: &System,
    id: ClauseId,
    conclusion: Option<&Atom>,
    premises: &[(usize, &Atom)],
) -> Option<Step> {
    let clause = &system.clauses[id];
    let same = |a: &Atom, b: &Atom| Term::all_equal(&a.arguments, &b.arguments);
    let choices = clause.body.iter().map(|atom| {
        let fitting = premises.iter().filter(|(_, fact)| fact.predicate == atom.predicate);
        fitting.map(|(position, fact)| (*position, same(atom, fact))).collect_vec()
    });
    let choices = choices.collect_vec();
    if choices.iter().any(Vec::is_empty) {
        return None;
    }
    solver.scoped(|solver| {
        solver.assert(&clause.constraint);
        if let Some((head, fact)) = clause.head.atom().zip(conclusion) {
            solver.assert(&same(head, fact));
        }
        for choice in &choices {
            solver.assert(&Term::or(choice.iter().map(|(_, matches)| matches.clone())));
        }
        (solver.check() == Answer::Sat).then_some(())?;
        let values = solver.values(&variables(clause).into_iter().map(Term::from).collect_vec())?;
        let premises = choices.iter().map(|choice| match choice.as_slice() {
            [(only, _)] => Some(*only),
            _ => Some(choice.iter().find(|(_, m)| solver.value(m) == Some(true.into()))?.0),
        });
        Some(Step { clause: id, values, premises: premises.collect::<Option<_>>()? })
    })
}
