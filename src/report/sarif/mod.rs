//! A whole run as a log in SARIF 2.1.0, for code scanning and for editors.

mod place;
mod rules;

use std::hash::Hasher;
use std::path::PathBuf;

use fnv::FnvHasher;
use hornpipe_logic::counted;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use self::place::{Root, message};
use super::check::Standing;
use super::dossier::{Dossier, Merged};
use super::sequent::Answer;
use super::{
    CheckResult, Counterexample, Examined, Findings, GoalReport, Report, SequentsReport, Status,
};
use crate::source::Location;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// The most choices of one run that get a location.
const CHOICES_SHOWN: usize = 32;

/// A log that is being put together.
#[derive(Debug)]
pub struct Sarif {
    root: Root,
    results: Vec<Value>,
    notifications: Vec<Value>,
    /// Hosts that know nothing of `kind` would raise an alert for each, so they are only counted.
    proved: usize,
    /// How often each hash of a rule and a text has been met.
    occurrences: FxHashMap<u64, usize>,
}

impl Sarif {
    /// An empty log, whose paths start from the absolute path `folder`.
    pub fn new(folder: PathBuf) -> Self {
        let (results, notifications, occurrences) = Default::default();
        Self { root: Root(folder), results, notifications, proved: 0, occurrences }
    }

    /// Adds programs. A check in a module that several of them use gives one result.
    pub fn add_programs(&mut self, programs: &[Examined]) {
        let dossier = Dossier::new(programs);
        for merged in dossier.files.iter().flat_map(|file| &file.checks) {
            self.check(merged, &dossier);
        }
        let warnings = programs.iter().filter_map(Examined::results).flat_map(|it| &it.warnings);
        for warning in warnings.unique_by(|it| (it.location.to_string(), &it.message)) {
            let mut result = self.result(rules::WARNING, &warning.location.file, &warning.message);
            result["level"] = "warning".into();
            self.push(result, &warning.message, self.root.place(&warning.location, &dossier));
        }
        programs.iter().for_each(|program| _ = self.findings(&program.report, &dossier));
    }

    /// Adds a Horn problem, whose place is its file.
    pub fn add_problem(&mut self, report: &Report<GoalReport>) {
        let (standing, text) = match self.findings(report, &Dossier::default()) {
            None => return,
            Some(GoalReport::Proved { .. }) => (Standing::Proved, String::new()),
            Some(GoalReport::Refuted { witness }) if witness.is_empty() => {
                (Standing::Fails, "the goal holds".into())
            }
            Some(GoalReport::Refuted { witness }) => {
                (Standing::Fails, format!("the goal holds with {}", witness.iter().format(", ")))
            }
            Some(GoalReport::Unknown(why)) => {
                (Standing::Unknown, format!("cannot tell whether the goal holds: {}", why.reason))
            }
        };
        if let Some(result) = self.judged(rules::GOAL, &report.file, "", standing) {
            self.push(result, &text, self.root.line(&report.file, 1));
        }
    }

    /// Adds sequents, whose places are their lines.
    pub fn add_sequents(&mut self, report: &Report<SequentsReport>) {
        for goal in self.findings(report, &Dossier::default()).iter().flat_map(|it| &it.goals) {
            let (standing, headline) = match goal.verdict {
                Answer::Proved => (Standing::Proved, "it holds"),
                Answer::Refuted => (Standing::Fails, "this does not hold"),
                Answer::Unknown => (Standing::Unknown, "cannot tell whether this holds"),
            };
            if let Some(result) = self.judged(rules::SEQUENT, &report.file, &goal.sequent, standing)
            {
                let text = format!("{headline}: {}\n{}", goal.sequent, goal.details());
                self.push(result, text.trim_end(), self.root.line(&report.file, goal.line));
            }
        }
    }

    /// The log of a run that ends with `status`.
    pub fn finish(self, status: Status) -> String {
        let driver = json!({
            "name": env!("CARGO_PKG_NAME"),
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": rules::all(),
        });
        let invocation = json!({
            "executionSuccessful": self.notifications.is_empty(),
            "exitCode": status.code(),
            "toolExecutionNotifications": self.notifications.into_iter().unique().collect_vec(),
        });
        let mut run = json!({
            "tool": { "driver": driver },
            "invocations": [invocation],
            "originalUriBaseIds": self.root.bases(),
            "columnKind": "utf16CodeUnits",
            "properties": { "proved": self.proved },
        });
        // `json!` would copy the results.
        run["results"] = self.results.into();
        let mut log = json!({ "$schema": SCHEMA, "version": "2.1.0" });
        log["runs"] = vec![run].into();
        format!("{log:#}\n")
    }

    /// The results of `report`. If it has none, a notification says why.
    fn findings<'r, T>(&mut self, report: &'r Report<T>, dossier: &Dossier) -> Option<&'r T> {
        let halt = match &report.result {
            Findings::Found(results) => return Some(results),
            Findings::Halted(halt) => halt,
        };
        let location = match halt.location() {
            Some(place) => self.root.place(place, dossier),
            None => {
                json!({ "physicalLocation": { "artifactLocation": self.root.artifact(&report.file) } })
            }
        };
        let text = message(&format!("{}: {}", halt.status().answer(), halt.message()));
        self.notifications
            .push(json!({ "level": "error", "message": text, "locations": [location] }));
        None
    }

    /// The start of a result. Its fingerprint rests on `text` and not on a line number, so it
    /// outlasts edits elsewhere and changes of layout.
    fn result(&mut self, rule: &str, file: &str, text: &str) -> Value {
        let (mut hasher, artifact) = (FnvHasher::default(), self.root.artifact(file));
        let words = [rule, artifact["uri"].as_str().unwrap_or_default(), "\n"].into_iter();
        words.chain(text.split_whitespace()).for_each(|word| hasher.write(word.as_bytes()));
        let earlier = self.occurrences.entry(hasher.finish()).or_default();
        *earlier += 1;
        let fingerprint = format!("{:016x}:{earlier}", hasher.finish());
        json!({ "ruleId": rule, "partialFingerprints": { "textHash/v1": fingerprint } })
    }

    /// The same for something with a standing, unless it is proved. Even then it counts as an
    /// occurrence, so that mending one check does not rename its equals.
    fn judged(&mut self, rule: &str, file: &str, text: &str, standing: Standing) -> Option<Value> {
        let mut result = self.result(rule, file, text);
        // Only the kind `fail` may have a level.
        match standing {
            Standing::Proved => self.proved += 1,
            Standing::Fails => (result["kind"], result["level"]) = ("fail".into(), "error".into()),
            Standing::Unknown => result["kind"] = "open".into(),
            Standing::Unused => {
                (result["kind"], result["ruleId"]) = ("informational".into(), rules::UNUSED.into());
            }
        }
        (standing != Standing::Proved).then_some(result)
    }

    fn push(&mut self, mut result: Value, text: &str, location: Value) {
        result["ruleIndex"] = json!(result["ruleId"].as_str().and_then(rules::position));
        (result["message"], result["locations"]) = (message(text), json!([location]));
        self.results.push(result);
    }

    fn check(&mut self, merged: &Merged, dossier: &Dossier) {
        let (check, place) = (merged.first(), &merged.first().location);
        let Some(mut result) =
            self.judged(check.kind, &place.file, &place.excerpt.text, check.standing())
        else {
            return;
        };
        let described = |place: &Location, text: &str| {
            let mut location = self.root.place(place, dossier);
            location["message"] = message(text);
            location
        };
        let mut related =
            Vec::from_iter(check.clause.iter().map(|it| described(it, "the precondition")));
        let mut flows = Vec::new();
        for (program, check) in &merged.0 {
            let CheckResult::Fails(run) = &check.result else { continue };
            let choices = run.choices.iter().take(CHOICES_SHOWN);
            related.extend(choices.map(|it| described(&it.location, &it.to_string())));
            let steps =
                steps(run, place).map(|(at, text)| json!({ "location": described(at, &text) }));
            let entry = run.call.as_deref().unwrap_or("the top level");
            flows.push(json!({
                "message": message(&format!("{entry}, in {program}")),
                "threadFlows": [{ "locations": steps.collect_vec() }],
            }));
        }
        related.iter_mut().zip(1..).for_each(|(location, id)| location["id"] = json!(id));
        for (field, items) in [("relatedLocations", related), ("codeFlows", flows)] {
            if !items.is_empty() {
                result[field] = items.into();
            }
        }
        self.push(result, &check.text(), self.root.place(place, dossier));
    }
}

/// What happens on the way to the failure at `end`. A pointer program's steps include its calls.
fn steps<'r>(
    run: &'r Counterexample,
    end: &'r Location,
) -> impl Iterator<Item = (&'r Location, String)> {
    let calls = run.calls.iter().filter(|_| run.steps.is_empty()).map(|frame| {
        let text = match frame.omitted_before as usize {
            0 => frame.call.clone(),
            omitted => format!("{}, after {}", frame.call, counted(omitted, "other call")),
        };
        (&frame.location, text)
    });
    let steps = run.steps.iter().map(|taken| (&taken.location, taken.step.clone()));
    let cycle = run.cycle.iter().map(|it| (&it.location, format!("{} repeats for ever", it.head)));
    calls.chain(steps).chain(cycle).chain([(end, run.message.clone())])
}
