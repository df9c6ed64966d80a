//! Decides higher-order Horn problems and sequents.

use std::sync::Arc;

use hornpipe_chc::Strategy;
use hornpipe_logic::{Diagnostic, Span, effect};
use hornpipe_syntax::cyclist::{Library, Text};
use hornpipe_syntax::read_entailments;

use super::compile::text;
use super::{Input, Task};
use crate::prove::prove;
use crate::report::{GoalReport, Halt, SequentReport, SequentsReport};
use crate::sequent::{Detail, Inclusion, Sequent, Verdict, decide};
use crate::source::Sources;
use crate::verify::Tactics;

/// What is wanted of [`Task::prove`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ProveOptions {
    /// The refinement types that the proof gives to relations.
    pub types: bool,
    /// The one strategy that the Horn engine may use.
    pub engine: Option<Strategy>,
}

/// Goals of the form `left |- right`.
#[derive(Clone, Debug)]
pub struct Sequents {
    /// One on each line.
    pub goals: Input,
    /// Whether the whole input is instead one goal.
    pub is_single: bool,
    /// The inductive definitions that they use.
    pub definitions: Option<Input>,
    /// What they are about.
    pub logic: Logic,
}

/// What sequents are about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    /// Symbolic heaps.
    Separation {
        /// Whether the left side may have cells over, which are then reported.
        frame: bool,
    },
    /// First-order logic.
    FirstOrder,
    /// Sets of finite and infinite traces.
    Effects {
        /// Whether to report what remains of the left side after the right.
        residue: bool,
        /// Whether to use the laws of the e-graph.
        laws: bool,
    },
}

type EvidenceTaker<'a> = dyn FnMut(&str, &Verdict) + Send + 'a;

/// The sequents of an input, each with its line and its text.
type Goals = (Vec<Sequent>, Vec<(usize, String)>);

impl Task {
    /// Decides a higher-order Horn problem in Horus's syntax.
    pub fn prove(&self, problem: &Input, options: ProveOptions) -> Result<GoalReport, Halt> {
        self.work(|| {
            let sources = Sources::new(vec![self.read(problem)?]);
            let ProveOptions { types, engine } = options;
            let tactics = Tactics { engine, types, ..Tactics::default() };
            let conclusion = prove(&self.queue, &sources, tactics, self.limits)?;
            Ok(GoalReport::new(conclusion, &sources))
        })
    }

    /// Decides `sequents`. If `evidence` is given, it gets the text of each goal, with its whole
    /// proof or counter-model.
    pub fn prove_sequents(
        &self,
        sequents: &Sequents,
        mut evidence: Option<&mut EvidenceTaker>,
    ) -> Result<SequentsReport, Halt> {
        self.work(|| {
            let (sequents, places) = self.read_sequents(sequents)?;
            let detail = if evidence.is_some() { Detail::Full } else { Detail::CounterModels };
            let verdicts = decide(&self.queue, &sequents, detail, self.limits);
            let reports = places.into_iter().zip(verdicts).map(|((line, text), verdict)| {
                evidence.iter_mut().for_each(|take| take(&text, &verdict));
                SequentReport::new(line, text, verdict)
            });
            Ok(reports.collect())
        })
    }

    fn read_sequents(&self, sequents: &Sequents) -> Result<Goals, Halt> {
        let Sequents { ref goals, is_single, ref definitions, logic } = *sequents;
        let sources =
            Sources::new(vec![self.read(goals)?, self.read_optional(definitions.as_ref())?]);
        self.limits.run(move || {
            let goals = match logic {
                Logic::Separation { frame } => parse(&sources, is_single, |library, text| {
                    let goal = Arc::new(library.entailment(text)?);
                    Ok(if frame { Sequent::Framed(goal) } else { Sequent::Heap(goal) })
                }),
                Logic::FirstOrder => parse(&sources, is_single, |library, text| {
                    Ok(Sequent::FirstOrder(Arc::new(library.problem(text)?)))
                }),
                Logic::Effects { residue, laws } => parse_effects(&sources, |goal| {
                    let inclusion = Inclusion { goal, wants_residue: residue, uses_laws: laws };
                    Sequent::Effects(Arc::new(inclusion))
                }),
            };
            let nothing = || Diagnostic::new(Span::default(), "there is no sequent to prove");
            let goals =
                goals.and_then(|goals| if goals.0.is_empty() { Err(nothing()) } else { Ok(goals) });
            goals.map_err(|error| Halt::located(error, &sources))
        })?
    }
}

/// Reads the first source, as one sequent or as one on each line, under the definitions of the second.
fn parse(
    sources: &Sources,
    is_single: bool,
    read: impl Fn(&Library, Text) -> Result<Sequent, Diagnostic>,
) -> Result<Goals, Diagnostic> {
    let [input, definitions] = [0, 1].map(|file| text(sources, file));
    let library = Library::read(definitions)?;
    let texts = if is_single { vec![input] } else { input.lines().collect() };
    let goals = texts.into_iter().map(|text| {
        Ok((read(&library, text)?, (sources.locate(text.place()).line, text.without_comments())))
    });
    goals.collect()
}

/// Reads the first source as entailments between effects.
fn parse_effects(
    sources: &Sources,
    wrap: impl Fn(effect::Entailment) -> Sequent,
) -> Result<Goals, Diagnostic> {
    let bytes = &sources.files()[0].bytes;
    let goals = read_entailments(0, bytes)?.into_iter().map(|(goal, span)| {
        let text = Text::new(0, &bytes[span.start as usize..span.end as usize]);
        (wrap(goal), (sources.locate(span).line, text.without_comments()))
    });
    Ok(goals.collect())
}
