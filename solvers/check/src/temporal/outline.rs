//! A program as the product needs it: its paths, and its temporal clauses.

use std::collections::{BTreeMap, BTreeSet};

use hornpipe_logic::blocks::{Blocks, End, Path, Site, Step, UsesHeap};
use hornpipe_logic::effect::{Case, conjoin};
use hornpipe_logic::ltl::Ltl;
use hornpipe_logic::pointer::{Action, History, Point, ProcedureId, Program, Temporal};
use hornpipe_logic::{Binder, CheckId, Datatypes, Term, reached};
use index_vec::IndexVec;
use itertools::Itertools;

use super::history::with_histories;
use super::measures::{Measures, Observer};
use super::{Claim, Property, Scope};

/// Paths are cut once they have made so many calls. Each is a step of every product.
const MOST_CALLS: usize = 48;

/// Has a run with the same events for each run of a program, whose procedures keep their numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    /// The datatypes of its terms.
    pub datatypes: Datatypes,
    /// Its paths.
    pub blocks: Blocks,
    /// What each parameter of each procedure tells of the parameters that it has in the program.
    pub meanings: IndexVec<ProcedureId, Vec<Observer>>,
    clauses: IndexVec<ProcedureId, Temporal>,
    histories: BTreeMap<(ProcedureId, Point), History>,
}

impl Outline {
    /// The outline that has just the runs of `program`.
    pub fn exact(program: &Program) -> Result<Self, UsesHeap> {
        let program = with_histories(program);
        let mut histories = BTreeMap::new();
        for (id, procedure) in program.procedures.iter_enumerated() {
            for (point, command) in procedure.commands.iter_enumerated() {
                if let Action::Call(call) = &command.action {
                    histories.insert((id, point), call.history.clone());
                }
            }
        }
        let (after, emits, satisfies) = Default::default();
        let none = Temporal { assumes: true.into(), after, emits, satisfies };
        let procedures = || program.procedures.iter();
        let clauses = procedures().map(|it| {
            translated(it.temporal.as_ref().unwrap_or(&none), it.arity, &mut Term::clone)
        });
        let meanings = procedures()
            .map(|it| (0..it.arity).map(|id| Observer::Value(it.variable(id).into())).collect());
        Ok(Self {
            datatypes: program.datatypes.clone(),
            blocks: Blocks::with_calls(&program, MOST_CALLS)?,
            meanings: meanings.collect(),
            clauses: clauses.collect(),
            histories,
        })
    }

    /// The outline of `program` in which data gives way to integers and Booleans that describe it.
    pub fn measured(program: &Program) -> Result<Self, UsesHeap> {
        let (mut outline, measures) = (Self::exact(program)?, Measures::of(program));
        for id in outline.clauses.indices() {
            let mut terms = measures.over(outline.parameters(id));
            outline.meanings[id] = terms.observers().cloned().collect();
            let (arity, clauses) = (terms.variables().len(), &mut outline.clauses[id]);
            let facts = terms.facts();
            *clauses = translated(clauses, arity, &mut |term| terms.scalar(term));
            clauses.assumes = Term::and([clauses.assumes.clone(), facts]);
        }
        for cut in &mut outline.blocks.cuts {
            cut.predicate.parameters =
                measures.over(&cut.predicate.parameters).variables().to_vec();
            cut.current.clear();
        }
        outline.blocks.paths.iter_mut().for_each(|path| *path = measured(path, &measures));
        Ok(Self { datatypes: Datatypes::new(), ..outline })
    }

    /// The parameters of a procedure.
    pub fn parameters(&self, procedure: ProcedureId) -> &[Binder] {
        let entry = self.blocks.at(procedure, Site::Entry).expect("each procedure has an entry");
        &self.blocks.cuts[entry].predicate.parameters
    }

    /// What holds of the arguments of each call that does not fail at once.
    pub fn assumption(&self, procedure: ProcedureId) -> &Term {
        &self.clauses[procedure].assumes
    }

    /// The history of the call at `point`, unless `path` begins a run.
    pub(super) fn history(&self, path: &Path, point: Point) -> Option<&History> {
        self.histories.get(&(self.blocks.cuts[path.from?].procedure, point))
    }

    /// The `after` clauses of the call that `path` ends in, each as its procedure and position, with
    /// their checks.
    pub(super) fn clauses_checked(
        &self,
        path: &Path,
    ) -> impl Iterator<Item = ((ProcedureId, usize), CheckId)> + use<'_> {
        let checked = match &path.end {
            End::Enter(point, entry)
                if let Some(History::Continues(checks)) = self.history(path, *point) =>
            {
                Some((self.blocks.cuts[entry.predicate].procedure, checks))
            }
            _ => None,
        };
        checked.into_iter().flat_map(|(callee, checks)| {
            checks.iter().enumerate().map(move |(clause, check)| ((callee, clause), *check))
        })
    }

    /// The claims, of either scope, that together say that none of `checks` ever fails.
    pub fn claims(&self, checks: &[CheckId], scope: Scope) -> Vec<Claim> {
        let (checks, mut properties) = (BTreeSet::from_iter(checks), Vec::new());
        for (id, Temporal { emits, satisfies, .. }) in self.clauses.iter_enumerated() {
            let emits = emits.iter().filter(|it| checks.contains(&it.1));
            properties.extend(emits.map(|it| (id, Property::Emits(it.0.clone()))));
            let formulas = satisfies.iter().filter(|it| checks.contains(&it.1));
            let formulas = formulas.flat_map(|it| conjuncts(&it.0));
            properties.extend(formulas.map(|it| (id, Property::Satisfies(it))));
        }
        let mut calls = BTreeMap::<_, BTreeSet<_>>::new();
        for (clause, check) in self.blocks.paths.iter().flat_map(|it| self.clauses_checked(it)) {
            if checks.contains(&check) {
                calls.entry(clause).or_default().insert(check);
            }
        }
        properties.extend(calls.into_iter().map(|((callee, clause), checks)| {
            (callee, Property::After(self.clauses[callee].after[clause].clone(), checks))
        }));
        let claim = |(procedure, property)| Claim::new(procedure, scope, property);
        properties.into_iter().map(claim).collect()
    }

    /// The procedures that have a path which passes `test`, or call one that leads to such a path.
    pub fn leading_to(&self, test: impl Fn(&Path) -> bool) -> BTreeSet<ProcedureId> {
        let Blocks { cuts, paths } = &self.blocks;
        let paths = paths.iter().filter_map(|path| Some((cuts[path.from?].procedure, path)));
        let calls = paths.clone().filter_map(|(caller, path)| match &path.end {
            End::Enter(_, entry) => Some((cuts[entry.predicate].procedure, caller)),
            _ => None,
        });
        let callers = calls.into_group_map();
        let passing = paths.filter(|(_, path)| test(path)).map(|(id, _)| id);
        reached(passing, |id| callers.get(&id).into_iter().flatten().copied())
    }
}

/// Formulas whose conjunction is `formula`. Their monitors add up, where its own would multiply.
fn conjuncts(formula: &Ltl) -> Vec<Ltl> {
    match formula {
        Ltl::And(first, second) => [conjuncts(first), conjuncts(second)].concat(),
        Ltl::Always(body) => conjuncts(body).into_iter().map(|it| Ltl::Always(it.into())).collect(),
        _ => vec![formula.clone()],
    }
}

/// `steps` with each run of assumptions as one, which a product then takes at once.
fn condensed(steps: Vec<Step>) -> Vec<Step> {
    let runs = steps.chunk_by(|a, b| matches!((a, b), (Step::Assume(_), Step::Assume(_))));
    let condition = |step: &Step| match step {
        Step::Assume(condition) => Some(condition.clone()),
        _ => None,
    };
    let one = |run: &[Step]| match run {
        [only] => only.clone(),
        _ => Step::Assume(conjoin(run.iter().filter_map(condition))),
    };
    runs.map(one).collect()
}

/// Leaves out each case of an effect, and each part of the assumption, that `translate` does not
/// state over so many parameters. That only asks for more.
fn translated(
    clauses: &Temporal,
    arity: usize,
    translate: &mut impl FnMut(&Term) -> Term,
) -> Temporal {
    let mut clauses = clauses.clone();
    let assumed = translate(&clauses.assumes);
    let assumed = assumed.conjuncts().iter().filter(|part| part.fresh_id() as usize <= arity);
    clauses.assumes = Term::and(assumed.cloned());
    for effect in clauses.after.iter_mut().chain(clauses.emits.iter_mut().map(|it| &mut it.0)) {
        let cases = effect.cases.iter().filter(|case| case.bound.is_empty());
        let cases = cases.map(|it| Case::new(translate(&it.guard), it.events.map_terms(translate)));
        *effect = cases.filter(|case| case.fresh_id() as usize <= arity).collect();
    }
    clauses
}

fn measured(path: &Path, measures: &Measures) -> Path {
    let mut terms = measures.over(&path.variables);
    let step = |step: &Step| match step {
        Step::Assume(condition) => Step::Assume(terms.scalar(condition)),
        Step::Call(point, exit) => Step::Call(*point, terms.atom(exit)),
        Step::Emit(..) => step.clone(),
    };
    let mut steps = path.steps.iter().map(step).collect_vec();
    let end = match &path.end {
        End::Reach(atom) => End::Reach(terms.atom(atom)),
        End::Enter(point, entry) => End::Enter(*point, terms.atom(entry)),
        End::Fail(_) | End::Stop => path.end.clone(),
    };
    steps.insert(0, Step::Assume(terms.facts()));
    Path { from: path.from, variables: terms.variables().to_vec(), steps: condensed(steps), end }
}
