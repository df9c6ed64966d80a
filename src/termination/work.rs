//! One round of a worker's search for lassos and for measures.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hornpipe_bugs::{LassoClient, Lassos};
use hornpipe_check::{check_lasso, replay};
use hornpipe_core::Program;
use hornpipe_core::interpret::{Code, Divergence, Lasso, Turn, Witness};
use hornpipe_core::termination::{Calls, Obligations, Purpose, Recursion, instrument};
use hornpipe_logic::ranking::{Graph, show};
use hornpipe_logic::{Cause, CheckId, Int, Name, Term, part_way};
use hornpipe_ranking::{Candidate, Learner, Sample, rank_without_invariants};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Argument, Method};

/// The most steps that measures are learnt from. Those of a recursion that ends need far fewer.
const MOST_SAMPLES: usize = 40;

/// How long past the deadline a lasso that has been found may still be checked.
const LATE_CHECK: Duration = Duration::from_millis(50);

/// What is known of a recursion that is not proved.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Lesson {
    /// Whether it is known to have no ranking that holds whatever it is called on.
    pub(super) needs_invariants: bool,
    /// Steps that runs have taken, each of which refuted some measures.
    pub(super) samples: Vec<Sample>,
    pub(super) rejected: Vec<Candidate>,
    /// Measures that no run has refuted yet, and the same in words.
    pub(super) candidate: Option<Candidate>,
    pub(super) shown: Vec<(Name, String)>,
    pub(super) is_given_up: bool,
}

/// A round of work on a program's infinite runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub(super) program: Arc<Program>,
    pub(super) obligations: Arc<Obligations>,
    /// The checks to decide.
    pub(super) wanted: BTreeSet<CheckId>,
    /// The termination checks that are not proved, whether they are wanted or not.
    pub(super) in_doubt: BTreeSet<CheckId>,
    pub(super) lessons: BTreeMap<usize, Lesson>,
    /// The first round makes only short random runs.
    pub(super) round: u32,
}

/// What a [`Task`] comes to. Its rankings and lassos have been checked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub(super) ranked: BTreeMap<usize, Argument>,
    pub(super) lessons: BTreeMap<usize, Lesson>,
    pub(super) divergences: Vec<Divergence>,
    /// Whether there was no time to try some recursion by itself.
    pub(super) is_unfinished: bool,
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let candidates = self.lessons.values().filter(|it| it.candidate.is_some());
        let candidates =
            candidates.flat_map(|it| &it.shown).map(|(name, it)| format!("{name}: {it}"));
        let (ranked, lassos) = (self.ranked.len(), self.divergences.len());
        write!(f, "{ranked} ranked, {lassos} lassos, candidates [{}]", candidates.format("; "))
    }
}

/// Checks the lassos that fail a wanted check, and puts them into words.
struct Judge<'a> {
    task: &'a Task,
    code: &'a Code<'a>,
    deadline: Instant,
    wanted: BTreeSet<CheckId>,
    in_doubt: BTreeSet<CheckId>,
    divergences: Vec<Divergence>,
}

impl Judge<'_> {
    fn failing(&self, turn: &Turn) -> Vec<CheckId> {
        let Task { program, obligations, .. } = self.task;
        let endless = obligations.blame(program, &turn.starts, |it| self.in_doubt.contains(&it));
        let all = endless.into_iter().chain(turn.broken.iter().map(|broken| broken.0));
        all.filter(|check| self.wanted.contains(check)).unique().collect()
    }
}

impl LassoClient for Judge<'_> {
    fn wants(&self, turn: &Turn) -> bool {
        !self.failing(turn).is_empty()
    }

    fn take(&mut self, lasso: Lasso) {
        let Ok(turn) = check_lasso(self.code, &lasso, self.deadline + LATE_CHECK) else { return };
        for check in self.failing(&turn) {
            self.divergences.extend(lasso.describe(self.code, &turn, check));
            self.wanted.remove(&check);
        }
    }

    fn is_content(&self) -> bool {
        let is_temporal = |check: &CheckId| {
            self.task.program.checks[*check].kind.aspect() == hornpipe_core::Aspect::Temporal
        };
        self.in_doubt.is_empty()
            || !self.wanted.iter().any(|it| is_temporal(it) || self.in_doubt.contains(it))
    }
}

impl Task {
    /// Does the work.
    pub(crate) fn answer(&self, deadline: Instant) -> Progress {
        let code = Code::new(&self.program);
        let (wanted, in_doubt) = (self.wanted.clone(), self.in_doubt.clone());
        let mut judge =
            Judge { task: self, code: &code, deadline, wanted, in_doubt, divergences: Vec::new() };
        let mut progress = Progress { lessons: self.lessons.clone(), ..Progress::default() };
        Lassos::new(&code, part_way(deadline, 3), &mut judge).sample(self.round);
        let failed = |judge: &Judge, id: usize| {
            let check = self.recursion(id).check;
            self.wanted.contains(&check) && !judge.wanted.contains(&check)
        };
        progress.lessons.retain(|id, _| !failed(&judge, *id));
        if !judge.is_content() {
            self.rank(&mut progress, part_way(deadline, 2));
            for check in progress.ranked.keys().map(|id| self.recursion(*id).check) {
                if progress.lessons.keys().all(|id| self.recursion(*id).check != check) {
                    judge.in_doubt.remove(&check);
                }
            }
        }
        // Where termination is not asked, measures only serve to steer runs towards cycles.
        let is_asked =
            progress.lessons.keys().any(|id| self.wanted.contains(&self.recursion(*id).check));
        if !judge.is_content() && !progress.is_unfinished && (is_asked || self.round > 0) {
            self.learn(
                &mut progress.lessons,
                &mut Lassos::new(&code, deadline, &mut judge),
                deadline,
            );
        }
        Progress { divergences: judge.divergences, ..progress }
    }

    fn recursion(&self, id: usize) -> &Recursion {
        &self.obligations.recursions[id]
    }

    /// Ranks the recursions that end whatever they are called on.
    fn rank(&self, progress: &mut Progress, deadline: Instant) {
        let ids = progress
            .lessons
            .iter()
            .filter(|it| !it.1.needs_invariants)
            .map(|it| *it.0)
            .collect_vec();
        let calls =
            Calls::of(&self.program, &ids.iter().map(|id| self.recursion(*id)).collect_vec());
        for (done, (id, Calls { graph, .. })) in ids.iter().zip(calls).enumerate() {
            if Instant::now() >= deadline {
                progress.is_unfinished = true;
                return;
            }
            match rank_without_invariants(&graph, part_way(deadline, (ids.len() - done).min(2))) {
                Ok(ranking) => {
                    let measures = named(&graph, |at| ranking.describe_at(&graph, at));
                    progress.ranked.insert(*id, Argument { method: Method::Ranking, measures });
                    progress.lessons.remove(id);
                }
                Err(cause) => {
                    let lesson = progress.lessons.entry(*id).or_default();
                    lesson.needs_invariants = cause != Cause::Timeout;
                }
            }
        }
    }

    /// Improves measures until no run is found on which they do not fall. Such a run may also be on
    /// its way into a cycle.
    fn learn(&self, lessons: &mut BTreeMap<usize, Lesson>, lassos: &mut Lassos, deadline: Instant) {
        let recursions = lessons.keys().map(|id| self.recursion(*id)).collect_vec();
        let pupil = |((lesson, recursion), calls): ((_, _), Calls)| {
            Pupil::new(lesson, recursion, calls.graph)
        };
        let guesses = Calls::guess(&self.program, &recursions);
        let mut pupils = lessons.values_mut().zip(recursions).zip(guesses).map(pupil).collect_vec();
        pupils
            .iter_mut()
            .filter(|it| it.lesson.candidate.is_none())
            .for_each(|it| it.propose(deadline));
        while !lassos.is_over() {
            // A failure names only its check, so recursions that share one are tested in turns.
            let mut waiting =
                pupils.iter_mut().filter(|it| it.lesson.candidate.is_some()).collect_vec();
            let mut has_learnt = false;
            while !waiting.is_empty() {
                let mut checks = BTreeSet::new();
                let batch =
                    waiting.extract_if(.., |it| checks.insert(it.recursion.check)).collect_vec();
                has_learnt |= self.test(batch, lassos, deadline);
            }
            if !has_learnt {
                break;
            }
        }
    }

    /// Looks for runs that refute the measures of `pupils`, and says whether it found one.
    fn test(&self, mut pupils: Vec<&mut Pupil>, lassos: &mut Lassos, deadline: Instant) -> bool {
        let claims =
            pupils.iter().filter_map(|it| Some((it.recursion, it.lesson.candidate.as_deref()?)));
        let Some(program) = instrument(&self.program, &claims.collect_vec(), Purpose::Test) else {
            pupils.iter_mut().for_each(|pupil| pupil.give_up());
            return false;
        };
        let checks = pupils.iter().map(|pupil| pupil.recursion.check).collect_vec();
        let mut witnesses = Vec::new();
        hornpipe_bugs::quick(&program, &checks, |witness| witnesses.push(witness));
        if witnesses.is_empty() && self.round > 0 {
            hornpipe_bugs::search(&program, &checks, part_way(deadline, 2), |it| {
                witnesses.push(it)
            });
        }
        for witness in &witnesses {
            lassos.follow(witness);
            if let Some(pupil) = pupils.iter_mut().find(|it| it.recursion.check == witness.check) {
                pupil.learn_from(&program, witness);
                pupil.propose(deadline);
            }
        }
        !witnesses.is_empty()
    }
}

/// Each function of `graph`, with the measures that `describe` gives it.
fn named(graph: &Graph, describe: impl Fn(usize) -> Option<String>) -> Vec<(Name, String)> {
    let functions = graph.locations.iter().enumerate();
    functions
        .map(|(id, at)| (at.name.clone(), describe(id).unwrap_or("never recurring".into())))
        .collect()
}

/// A recursion whose measures are being learnt.
struct Pupil<'a> {
    lesson: &'a mut Lesson,
    recursion: &'a Recursion,
    graph: Graph,
    learner: Learner,
}

impl<'a> Pupil<'a> {
    fn new(lesson: &'a mut Lesson, recursion: &'a Recursion, graph: Graph) -> Self {
        let learner = Learner::new(&graph, &(0..graph.transitions.len()).collect_vec());
        Self { lesson, recursion, graph, learner }
    }

    fn give_up(&mut self) {
        (self.lesson.candidate, self.lesson.is_given_up) = (None, true);
    }

    fn propose(&mut self, deadline: Instant) {
        let Self { lesson, graph, learner, .. } = self;
        if lesson.is_given_up || lesson.samples.len() + lesson.rejected.len() > MOST_SAMPLES {
            return self.give_up();
        }
        learner.samples.clone_from(&lesson.samples);
        learner.rejected.clone_from(&lesson.rejected);
        // That no step has been seen need not mean that none is taken.
        let guess = lesson.samples.is_empty().then(|| learner.guess()).flatten();
        lesson.candidate = guess.or_else(|| learner.propose(deadline));
        lesson.is_given_up = lesson.candidate.is_none() && Instant::now() < deadline;
        lesson.shown = named(graph, |at| {
            let names = graph.locations[at].parameters.iter().map(|it| it.name.to_string());
            let measures: &[Term] = &lesson.candidate.as_ref()?[at];
            (!measures.is_empty()).then(|| show(measures, &names.collect_vec(), false))
        });
    }

    /// Takes the step at which `witness` fails. If that is no news, the measures must have wrapped.
    fn learn_from(&mut self, program: &Program, witness: &Witness) {
        let number =
            |text: &str| text.parse::<Int>().ok().or(text.parse::<bool>().ok().map(Int::from));
        let sample = || {
            let details = replay(program, witness).ok()?.details;
            let mut numbers = details
                .iter()
                .map(|(_, text)| number(text))
                .collect::<Option<Vec<_>>>()?
                .into_iter();
            let (from, to) =
                numbers.by_ref().filter_map(|it| usize::try_from(it).ok()).next_tuple()?;
            let source =
                numbers.by_ref().take(self.graph.locations[from].parameters.len()).collect();
            Some(Sample { from, to, source, target: numbers.collect(), marked: true })
        };
        match sample().filter(|sample| !self.lesson.samples.contains(sample)) {
            Some(sample) => self.lesson.samples.push(sample),
            None => self.lesson.rejected.extend(self.lesson.candidate.take()),
        }
    }
}
