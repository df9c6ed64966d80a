//! `hornpipe bench report` and `hornpipe bench compare`, and the reports after a run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use hornpipe::bench::report::{self, Sheet, Summary};
use hornpipe::bench::{Comparison, Table, Tolerance, is_results_file};
use hornpipe::report::Status;
use itertools::Itertools;
use serde::Serialize;

use crate::cli::common::Format;
use crate::cli::output::{self, OutputFile};

#[derive(Args)]
#[command(next_help_heading = "Reports")]
pub(super) struct Reports {
    /// Write one page with the summary, the plots and every result
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the summary as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write every run as CSV
    #[arg(long, value_name = "FILE")]
    csv_runs: Option<PathBuf>,
    /// Write the summary as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write the summary as LaTeX
    #[arg(long, value_name = "FILE")]
    latex: Option<PathBuf>,
    /// Write a cactus plot as SVG
    #[arg(long, value_name = "FILE")]
    cactus: Option<PathBuf>,
    /// Write a scatter plot as SVG
    #[arg(long, value_name = "FILE")]
    scatter: Option<PathBuf>,
    /// The back ends of that scatter plot [default: the first two]
    #[arg(long, num_args = 2, value_names = ["ACROSS", "UP"], requires = "scatter", action = clap::ArgAction::Set)]
    pair: Vec<String>,
}

#[derive(Clone, Copy)]
enum Kind {
    Html,
    Csv,
    CsvRuns,
    Markdown,
    Latex,
    Cactus,
    Scatter,
}

/// The reports that were asked for, with files that may be written.
pub(super) struct Outputs {
    files: Vec<(Kind, OutputFile)>,
    pair: Vec<String>,
}

impl Reports {
    /// Refuses, before any work is done, reports that cannot be made on these back ends.
    pub(super) fn prepare(
        &self,
        results: &Path,
        inputs: impl Iterator<Item = PathBuf>,
        backends: &[&str],
    ) -> Result<Outputs> {
        let asked = [
            (Kind::Html, &self.html),
            (Kind::Csv, &self.csv),
            (Kind::CsvRuns, &self.csv_runs),
            (Kind::Markdown, &self.markdown),
            (Kind::Latex, &self.latex),
            (Kind::Cactus, &self.cactus),
            (Kind::Scatter, &self.scatter),
        ];
        let asked = asked
            .into_iter()
            .filter_map(|(kind, path)| Some((kind, path.as_deref()?)))
            .collect_vec();
        let inputs = if asked.is_empty() { Vec::new() } else { inputs.collect() };
        let open = asked.into_iter().map(|(kind, path)| {
            ensure!(!is_results_file(path), "cannot write {}: it holds results", path.display());
            Ok((kind, OutputFile::new(path, &inputs)?))
        });
        let files: Vec<_> = open.try_collect()?;
        let results = OutputFile::new(results, None::<&Path>)?;
        let all = files.iter().map(|(_, file)| file).chain([&results]);
        if let Some(file) = all.duplicates_by(|file| file.destination()).next() {
            bail!("cannot write {file}: it is named twice");
        }
        let pair = match &self.pair[..] {
            [] => backends.iter().take(2).map(|name| name.to_string()).collect(),
            named => named.to_vec(),
        };
        ensure!(self.scatter.is_none() || pair.len() == 2, "a scatter plot needs two back ends");
        if let Some(name) = pair.iter().find(|name| !backends.contains(&name.as_str())) {
            bail!("there is no back end `{name}`, only {}", backends.join(", "));
        }
        Ok(Outputs { files, pair })
    }
}

impl Outputs {
    /// Writes the files, and then prints the summary.
    pub(super) fn write(&self, table: &Table, format: Format) -> Result<()> {
        let summary = Summary::new(table);
        let column =
            |side: usize| table.column(&self.pair[side]).context("a back end has no results");
        for (kind, file) in &self.files {
            file.write(match kind {
                Kind::Html => report::html(table)?.into(),
                Kind::Csv => summary.sheet(true).csv(),
                Kind::CsvRuns => Sheet::of_runs(table).csv(),
                Kind::Markdown => summary.sheet(false).markdown().into(),
                Kind::Latex => summary.sheet(false).latex().into(),
                Kind::Cactus => report::cactus(table)?.into(),
                Kind::Scatter => report::scatter(table, [column(0)?, column(1)?])?.into(),
            })?;
        }
        show(&summary, format, Summary::text)
    }
}

fn show<T: Serialize>(body: &T, format: Format, text: impl Fn(&T) -> String) -> Result<()> {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        version: u32,
        #[serde(flatten)]
        body: &'a T,
    }
    Ok(output::print(match format {
        Format::Text => text(body),
        Format::Json | Format::Sarif => {
            serde_json::to_string(&Versioned { version: hornpipe::report::FORMAT_VERSION, body })?
                + "\n"
        }
    })?)
}

#[derive(Args)]
pub(super) struct Report {
    /// Results files with the same limits
    #[arg(required = true, value_name = "RESULTS")]
    files: Vec<PathBuf>,
    /// How to write the summary
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    reports: Reports,
}

impl Report {
    pub(super) fn execute(&self) -> Result<Status> {
        let table = Table::read(&self.files)?;
        let outputs =
            self.reports.prepare(&self.files[0], self.files.iter().cloned(), &table.names())?;
        outputs.write(&table, self.format).map(|()| Status::Success)
    }
}

#[derive(Args)]
pub(super) struct Compare {
    /// The earlier results
    old: PathBuf,
    /// The later results
    new: PathBuf,
    /// A solved task is slower if it takes more than this many times as long, and --noise more
    #[arg(long, value_name = "FACTOR", default_value_t = 2.0, value_parser = |text: &str| at_least(1.0, text))]
    slowdown: f64,
    /// Differences in time up to this do not count
    #[arg(long, value_name = "SECONDS", default_value_t = 0.5, value_parser = |text: &str| at_least(0.0, text))]
    noise: f64,
    /// How to write the differences
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

fn at_least(least: f64, text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| *number >= least);
    number.ok_or_else(|| format!("expected a number that is at least {least}"))
}

impl Compare {
    pub(super) fn execute(&self) -> Result<Status> {
        let [old, new] = [&self.old, &self.new].map(|path| Table::read(std::slice::from_ref(path)));
        let tolerance = Tolerance { factor: self.slowdown, seconds: self.noise };
        let comparison = Comparison::new(&old?, &new?, tolerance)?;
        show(&comparison, self.format, Comparison::to_string)?;
        Ok(if comparison.has_regressions() { Status::Refuted } else { Status::Success })
    }
}
