//! Reports as the marks that an editor shows in a document.

use std::sync::Arc;

use hornpipe::Tally;
use hornpipe::report::{CheckReport, CheckResult, Halt, ProgramReport, Results, Warning};
use hornpipe::source::Location;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, NumberOrString,
    Range,
};

use super::subject::File;
use super::text::Text;

/// The most choices of a run that get a link each.
const CHOICES_LINKED: usize = 12;

/// Makes the diagnostics of one document. What happens in one of its modules is shown here too, as
/// it may be this program's use of the module that is at fault.
pub(super) struct Marker {
    main: Arc<File>,
    others: Vec<Arc<File>>,
    /// About the choice of those files.
    warnings: Vec<Warning>,
}

impl Marker {
    pub(super) fn new(main: Arc<File>, others: Vec<Arc<File>>, warnings: Vec<Warning>) -> Self {
        Self { main, others, warnings }
    }

    pub(super) fn all(&self, report: &ProgramReport) -> Vec<Diagnostic> {
        self.marks(report, |_| true)
    }

    /// Those of an interim report, in which a check that is unknown may still be settled.
    pub(super) fn settled(&self, report: &ProgramReport) -> Vec<Diagnostic> {
        self.marks(report, |check| !matches!(check.result, CheckResult::Unknown(_)))
    }

    pub(super) fn halt(&self, halt: &Halt) -> Diagnostic {
        let (severity, code, message) = match halt {
            Halt::Rejected { message, location: Some(location) } => {
                return self.mark(DiagnosticSeverity::ERROR, "rejected", message, location, &[]);
            }
            Halt::Rejected { message, .. } => {
                (DiagnosticSeverity::ERROR, "rejected", message.clone())
            }
            Halt::Unknown { message } => {
                (DiagnosticSeverity::WARNING, "unknown", format!("unknown ({message})"))
            }
            Halt::InternalError { message } => {
                let message = format!("internal error ({message}); please report it");
                (DiagnosticSeverity::ERROR, "internal_error", message)
            }
        };
        diagnostic(top(&self.main.text), severity, code, message)
    }

    fn marks(&self, report: &ProgramReport, is_due: fn(&CheckReport) -> bool) -> Vec<Diagnostic> {
        let warnings = self.warnings.iter().chain(&report.warnings);
        let warnings = warnings.filter(|warning| self.is_here(&warning.location)).map(|warning| {
            self.mark(
                DiagnosticSeverity::WARNING,
                "warning",
                &warning.message,
                &warning.location,
                &[],
            )
        });
        let checks = report.checks.iter().filter(|check| is_due(check));
        checks.filter_map(|check| self.check(check)).chain(warnings).collect()
    }

    fn check(&self, check: &CheckReport) -> Option<Diagnostic> {
        let mut links = Vec::new();
        links.extend(check.clause.iter().map(|at| (at, "the precondition".to_owned())));
        let (severity, mut calls) = match &check.result {
            CheckResult::Fails(run) => {
                links.extend(run.calls.iter().map(|it| (&it.location, format!("via {}", it.call))));
                links.extend(
                    (run.choices.iter().take(CHOICES_LINKED))
                        .map(|it| (&it.location, format!("with {} = {}", it.source, it.value))),
                );
                links.extend(
                    (run.cycle.iter())
                        .map(|it| (&it.location, format!("{} repeats for ever", it.head))),
                );
                (DiagnosticSeverity::ERROR, run.calls.iter().map(|it| &it.location).collect())
            }
            CheckResult::Unknown(why) if !why.is_cut_short => (DiagnosticSeverity::WARNING, vec![]),
            CheckResult::Unused if self.is_here(&check.location) => {
                (DiagnosticSeverity::HINT, vec![])
            }
            _ => return None,
        };
        calls.retain(|call| self.is_here(call));
        let mut mark = self.mark(severity, check.kind, &check.text(), &check.location, &calls);
        let links = links.into_iter().filter_map(|(at, message)| self.link(at, message));
        mark.related_information.get_or_insert_default().extend(links);
        mark.related_information.take_if(|links| links.is_empty());
        if matches!(check.result, CheckResult::Unused) {
            mark.tags = Some(vec![DiagnosticTag::UNNECESSARY]);
        }
        Some(mark)
    }

    /// A place in another file is stood for by the last of the `calls` that lead there from this
    /// one, or else by the top of this one.
    fn mark(
        &self,
        severity: DiagnosticSeverity,
        code: &str,
        message: &str,
        location: &Location,
        calls: &[&Location],
    ) -> Diagnostic {
        let text = &self.main.text;
        if self.is_here(location) {
            return diagnostic(text.range(location), severity, code, message.into());
        }
        let range = calls.last().map_or_else(|| top(text), |call| text.range(call));
        let file = location.file.rsplit('/').next().unwrap_or_default();
        let message = format!("in {file}, line {}: {message}", location.line);
        let link = self.link(location, "the place in that file".into());
        Diagnostic {
            related_information: link.map(|link| vec![link]),
            ..diagnostic(range, severity, code, message)
        }
    }

    fn link(&self, at: &Location, message: String) -> Option<DiagnosticRelatedInformation> {
        let file = [&self.main].into_iter().chain(&self.others).find(|it| it.name == at.file)?;
        let location = lsp_types::Location::new(file.uri.clone(), file.text.range(at));
        Some(DiagnosticRelatedInformation { location, message })
    }

    fn is_here(&self, location: &Location) -> bool {
        location.file == self.main.name
    }
}

/// The hint that gives the verdict, as the last line of `hornpipe verify` does.
pub(super) fn verdict(report: &ProgramReport, text: &Text) -> Diagnostic {
    let verdict = report.status().verdict();
    let message = format!("{verdict} ({})", report.tally());
    diagnostic(top(text), DiagnosticSeverity::HINT, verdict, message)
}

/// The hint that stands in its place while the file is in some other `state`.
pub(super) fn no_verdict(
    state: &str,
    Tally { settled, total, .. }: Tally,
    text: &Text,
) -> Diagnostic {
    let message = match total {
        0 => state.into(),
        _ => format!("{state} ({settled} of {total} settled)"),
    };
    diagnostic(top(text), DiagnosticSeverity::HINT, state, message)
}

/// Where to say what is about the whole file.
fn top(text: &Text) -> Range {
    Range::new(text.position((1, 0)), text.position(text.end_of_word((1, 0))))
}

fn diagnostic(
    range: Range,
    severity: DiagnosticSeverity,
    code: &str,
    message: String,
) -> Diagnostic {
    Diagnostic {
        range,
        severity: Some(severity),
        code: Some(NumberOrString::String(code.into())),
        source: Some("hornpipe".into()),
        message,
        ..Diagnostic::default()
    }
}
