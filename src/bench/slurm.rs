//! Carries out a plan as Slurm job arrays.
//!
//! Each element of an array runs a batch of tasks with the runner of a local run, and writes to a
//! file of its own in the workspace. This process copies those lines to the results.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use hornpipe_logic::counted;
use rustc_hash::FxHashMap;

use super::collect::TICK;
use super::journal::Contents;
use super::record::Line;
use super::runner::{LEAST_UNTIMED, LEAST_UNTIMED_MEGABYTES, Runner};
use super::suite::has_extension;
use super::{Answer, Collector, Journal, Machine, Plan, Workspace};
use crate::Verifier;
use crate::queue::wire;

/// The most elements in an array, which is what Slurm allows by default.
const ARRAY_SIZE: usize = 1000;

/// How many arrays in a row may bring no result before the remaining runs are given up.
const FRUITLESS_ROUNDS: usize = 3;

/// The pause between two questions to Slurm grows from the first of these to the second.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(10)];

/// How long Slurm may fail to answer.
const OUTAGE: Duration = Duration::from_secs(600);

/// How long to wait for a cancelled job to go.
const FAREWELL: Duration = Duration::from_secs(5);

/// Slurm signals a job's processes one by one, so a run may see its solver die first.
const LAST_WORDS: Duration = Duration::from_millis(300);

/// Memory for hornpipe's own processes beside a run.
const OWN_MEGABYTES: u64 = 256;

/// The file that holds the name of the jobs that work for a folder.
const NAME_FILE: &str = "job-name";

/// How to submit.
#[derive(Debug)]
pub struct Options {
    /// The tasks in each element of the first array.
    pub batch: usize,
    /// More arguments for `sbatch`, which override hornpipe's.
    pub sbatch: Vec<String>,
}

/// Says so if Slurm cannot be reached.
pub fn find() -> Result<()> {
    let advice =
        "`--executor slurm` needs a cluster, and `sbatch`, `squeue` and `scancel` on the PATH";
    call(Command::new("sbatch").arg("--version")).map(drop).context(advice)
}

/// Cancels a job that an earlier session has left, and takes over its results if they are ours.
pub fn recover(journal: &mut Journal, workspace: &Workspace) -> Result<()> {
    let folder = workspace.slurm();
    let Ok(name) = fs::read_to_string(folder.join(NAME_FILE)) else { return Ok(()) };
    let mut cluster = Cluster { folder, name, read: FxHashMap::default() };
    cluster.cancel().with_context(|| {
        let folder = cluster.folder.display();
        format!("cannot cancel the earlier Slurm job; if it is over, remove {folder}")
    })?;
    if journal.is_resumed() {
        cluster.gather(journal)?;
    }
    cluster.clear();
    Ok(())
}

/// Submits arrays until every run has a result, and gives the number of those that have none.
pub fn run(mut plan: Plan, options: &Options, collector: &mut Collector) -> Result<usize> {
    let folder = collector.workspace.slurm();
    let name = format!("hornpipe-{:08x}", fastrand::u32(..));
    let prepared =
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(NAME_FILE), &name));
    prepared.with_context(|| format!("cannot write {}", folder.display()))?;
    let mut cluster = Cluster { folder, name, read: FxHashMap::default() };
    let (mut round, mut fruitless) = (0, 0);
    while plan.runs() > 0 && fruitless < FRUITLESS_ROUNDS {
        // A task that brings its element down must not take others with it again.
        let batch = if round == 0 { options.batch } else { 1 };
        let (before, again) = (plan.runs(), if round == 0 { "" } else { " that had been lost" });
        let job = cluster.submit(&plan, round, batch, options).inspect_err(|_| cluster.clear())?;
        collector.say(&format!("Slurm job {job} has {}{again}.", counted(before, "run")));
        cluster.follow(collector)?;
        plan.skip_done(collector.journal);
        fruitless = if plan.runs() < before { 0 } else { fruitless + 1 };
        round += 1;
    }
    match plan.runs() {
        0 => cluster.clear(),
        lost => collector.say(&format!(
            "Slurm lost {} {FRUITLESS_ROUNDS} times over. Its logs are in {}.",
            counted(lost, "run"),
            cluster.folder.display()
        )),
    }
    Ok(plan.runs())
}

/// The jobs of one session.
struct Cluster {
    folder: PathBuf,
    name: String,
    /// How much of each element's results has been copied.
    read: FxHashMap<PathBuf, u64>,
}

impl Cluster {
    /// Gives the job's number.
    fn submit(&self, plan: &Plan, round: usize, batch: usize, options: &Options) -> Result<String> {
        let Plan { limits, backends, pending } = plan;
        let batch = batch.max(pending.len().div_ceil(ARRAY_SIZE)).min(pending.len());
        let stem = format!("{}-{round}", self.name);
        for (index, tasks) in pending.chunks(batch).enumerate() {
            let part = Plan { limits: *limits, backends: backends.clone(), pending: tasks.into() };
            wire::send(File::create(self.folder.join(format!("{stem}-{index}.plan")))?, &part)?;
        }
        let program = std::env::current_exe()?;
        let program = shlex::try_quote(program.to_str().context("hornpipe's path is not UTF-8")?)?;
        // At worst a task is exported, and each back end takes its time and has a model checked.
        let untimed = limits.wall_seconds.max(LEAST_UNTIMED.as_secs_f64());
        let seconds = untimed + backends.len() as f64 * (limits.wall_seconds + untimed);
        let mut sbatch = Command::new("sbatch");
        sbatch.args([
            "--parsable".into(),
            "--no-requeue".into(),
            format!("--array=0-{}", pending.len().div_ceil(batch) - 1),
            format!("--cpus-per-task={}", limits.cores),
            format!("--mem={}", limits.memory_mb.max(LEAST_UNTIMED_MEGABYTES) + OWN_MEGABYTES),
            format!("--time={}", (batch as f64 * seconds / 60.0).ceil() + 1.0),
            format!("--output={stem}-%a.log"),
        ]);
        sbatch.args(&options.sbatch).args(["--job-name", &self.name, "--chdir"]).arg(&self.folder);
        sbatch.arg(format!("--wrap=exec {program} bench element {stem}-$SLURM_ARRAY_TASK_ID.plan"));
        Ok(call(&mut sbatch)?.trim().into())
    }

    /// Gathers results until no job is left.
    fn follow(&mut self, collector: &mut Collector) -> Result<()> {
        let (started, mut answered) = (Instant::now(), Instant::now());
        loop {
            let next = Instant::now() + (started.elapsed() / 10).clamp(PAUSES[0], PAUSES[1]);
            while Instant::now() < next && !collector.is_interrupted() {
                collector.tick();
                std::thread::sleep(TICK);
            }
            if collector.is_interrupted() {
                let is_gone = self
                    .cancel()
                    .with_context(|| format!("cannot cancel the Slurm job {}", self.name))?;
                self.gather(collector.journal)?;
                if is_gone {
                    self.clear();
                }
                collector.abandon();
            }
            let is_busy = self.is_busy();
            self.gather(collector.journal)?;
            match is_busy {
                Ok(false) => return Ok(()),
                Ok(true) => answered = Instant::now(),
                Err(error) if answered.elapsed() > OUTAGE => return Err(error),
                Err(_) => {}
            }
        }
    }

    fn is_busy(&self) -> Result<bool> {
        let jobs =
            call(Command::new("squeue").args(["--noheader", "--format=%i", "--name", &self.name]))?;
        Ok(!jobs.trim().is_empty())
    }

    /// Says whether the jobs are gone.
    fn cancel(&self) -> Result<bool> {
        call(Command::new("scancel").args(["--name", &self.name]))?;
        let started = Instant::now();
        while self.is_busy()? {
            if started.elapsed() > FAREWELL {
                return Ok(false);
            }
            std::thread::sleep(PAUSES[0]);
        }
        Ok(true)
    }

    /// Copies the lines that the elements have finished since the last time.
    fn gather(&mut self, journal: &mut Journal) -> Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if !has_extension(&path, &["jsonl"]) {
                continue;
            }
            let (mut file, mut bytes) = (File::open(&path)?, Vec::new());
            let read = self.read.entry(path).or_default();
            file.seek(SeekFrom::Start(*read))?;
            file.read_to_end(&mut bytes)?;
            for line in
                bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"))
            {
                *read += line.len() as u64;
                // A line that a failing node has garbled is a lost run.
                let Contents { machines, runs, .. } = Contents::read(line).unwrap_or_default();
                machines.into_iter().try_for_each(|machine| journal.add_machine(machine))?;
                runs.into_iter().try_for_each(|run| journal.add_run(run))?;
            }
        }
        Ok(())
    }

    fn clear(&self) {
        fs::remove_dir_all(&self.folder).ok();
    }
}

/// What a command of Slurm prints.
fn call(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    // Ctrl-C must not end it halfway, with a job submitted that nobody knows of.
    let output = command.stdin(Stdio::null()).process_group(0).output();
    let output = output.with_context(|| format!("cannot run `{name}`"))?;
    if !output.status.success() {
        bail!("`{name}` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// Is one element of an array: runs the plan in `file`, and writes the results beside it.
pub fn element(file: &Path, verifier: &Verifier) -> Result<()> {
    let plan: Plan = wire::receive(File::open(file)?)?;
    let mut results =
        File::options().append(true).create(true).open(file.with_extension("jsonl"))?;
    let machine = Machine::this();
    results.write_all(&Line::from(machine.clone()).encode())?;
    let mut runner = Runner::new(&plan, verifier, &machine.host);
    for (task, backends) in &plan.pending {
        for run in runner.runs(task, backends) {
            if run.is_unconfirmed() || matches!(run.answer, Answer::Error | Answer::Unknown) {
                std::thread::sleep(LAST_WORDS);
            }
            results.write_all(&Line::from(run).encode())?;
        }
    }
    Ok(())
}
