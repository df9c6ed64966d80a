//! What `verify` and `prove` say about all their inputs together.

use std::io;
use std::time::Instant;

use anyhow::Context;
use clap::Arg;
use clap::ValueEnum;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use hornpipe::report::{Report, Results, Sarif, Status, Totals};
use serde::Serialize;

use super::common::Format;
use super::output::{self, wants_colour};
use super::status;

/// Adds `sarif` to the values of `--format`.
pub(super) fn with_sarif(format: Arg) -> Arg {
    let usual = Format::value_variants().iter().filter_map(Format::to_possible_value);
    let sarif = PossibleValue::new("sarif").help("One SARIF 2.1.0 log for the whole run");
    let parser = PossibleValuesParser::new(usual.chain([sarif]));
    format.value_parser(parser.map(|name| Format::from_str(&name, false).unwrap_or(Format::Sarif)))
}

/// The inputs of one command.
pub(super) struct Batch {
    format: Format,
    size: usize,
    finished: usize,
    started: Instant,
    totals: Totals,
    /// The log, if that is the format. The command adds its reports to it.
    pub(super) sarif: Option<Sarif>,
}

impl Batch {
    pub(super) fn new(format: Format, size: usize) -> anyhow::Result<Self> {
        let folder = (format == Format::Sarif).then(std::env::current_dir).transpose();
        let sarif = folder.context("cannot find the current folder")?.map(Sarif::new);
        status::count(0, size);
        Ok(Self {
            format,
            size,
            finished: 0,
            started: Instant::now(),
            totals: Totals::default(),
            sarif,
        })
    }

    /// Whether the output is text about more than one input.
    pub(super) fn is_text_of_several(&self) -> bool {
        self.format == Format::Text && self.size > 1
    }

    /// Prints the next report. `text` puts it into words, with colour or without.
    pub(super) fn show<T: Results + Serialize>(
        &mut self,
        report: &Report<T>,
        text: impl FnOnce(bool) -> String,
    ) -> io::Result<()> {
        self.totals.add(report.status());
        self.finished += 1;
        status::count(self.finished, self.size);
        self.format.show(report, text)
    }

    /// Prints the log or the closing line, where `word` names the verdicts.
    pub(super) fn finish(self, noun: &str, word: fn(Status) -> &'static str) -> io::Result<Status> {
        let status = self.totals.status();
        if self.is_text_of_several() {
            let colour = wants_colour(io::stdout());
            output::print(self.totals.text(noun, word, self.started.elapsed(), colour))?;
        }
        self.sarif.map_or(Ok(()), |log| output::print(log.finish(status))).map(|()| status)
    }
}
