//! From the name of a back end to a program that is known to start.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use hornpipe_chc::Strategy;
use itertools::Itertools;
use serde::Deserialize;

use super::keeper::{Ending, FILE, Job, Quota};
use super::response::excerpt;
use super::{Adapter, Backend, Keeper};

/// What a program may spend on saying its version.
const VERSION_QUOTA: Quota =
    Quota { wall: Duration::from_secs(10), cpu: Duration::from_secs(60), memory: 4 << 30 };

/// The exit statuses with which a shell script or the loader says that something is missing.
const CANNOT_START: [i32; 2] = [126, 127];

/// The back ends that can be named: those that are built in, and the entries of a TOML file.
#[derive(Debug, Default)]
pub struct Catalogue {
    entries: BTreeMap<String, Entry>,
    /// The file's folder, from which its relative paths start.
    folder: PathBuf,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Entry {
    adapter: Option<Adapter>,
    program: Option<PathBuf>,
    args: Vec<String>,
    /// The arguments that make the program print its version.
    version: Option<Vec<String>>,
}

impl Catalogue {
    /// With the entries of `file`, if there is one.
    pub fn new(file: Option<&Path>) -> Result<Self> {
        let Some(file) = file else { return Ok(Self::default()) };
        let read = || anyhow::Ok(toml::from_str(&crate::source::read_text(file)?)?);
        let entries: BTreeMap<String, Entry> =
            read().with_context(|| format!("cannot read {}", file.display()))?;
        if let Some(name) = entries.keys().find(|name| own_engine(name).is_some()) {
            bail!("cannot read {}: the name `{name}` is taken", file.display());
        }
        let mut folder = path::absolute(file)?;
        folder.pop();
        Ok(Self { entries, folder })
    }

    /// Finds the back end that is called `name`, and asks it for its version.
    pub fn find(&self, name: &str, keeper: &mut Keeper) -> Result<Backend> {
        let (entry, folder) = match self.entries.get(name) {
            Some(entry) => (entry.clone(), self.folder.clone()),
            None => (self.built_in(name)?, std::env::current_dir()?),
        };
        let adapter = entry.adapter.unwrap_or(Adapter::Command);
        let wanted = entry.program.or_else(|| adapter.program());
        let wanted = wanted.with_context(|| format!("the back end `{name}` needs a `program`"))?;
        let missing = |why: String| {
            let naming = match adapter {
                Adapter::Z3 | Adapter::Eldarica | Adapter::Golem | Adapter::Hoice => {
                    "; then put it on the PATH, or name it as in `--backend NAME@PROGRAM`"
                }
                _ => "",
            };
            anyhow!("the back end `{name}` is missing: {why}.\n{}{naming}.", adapter.advice())
        };
        let program = locate(&wanted, &folder)
            .ok_or_else(|| missing(format!("there is no program `{}`", wanted.display())))?;

        let [before, after] = adapter.arguments().map(|words| words.iter().map(|w| w.to_string()));
        let mut command = vec![program.to_str().context("a program's path must be UTF-8")?.into()];
        command.extend(before.chain(entry.args).chain(after));
        if adapter == Adapter::Command && !command.iter().any(|word| word.contains(FILE)) {
            command.push(FILE.into());
        }
        let usual = (adapter != Adapter::Command).then(|| vec![adapter.version_argument().into()]);
        let version = match entry.version.or(usual) {
            Some(arguments) => version(&program, arguments, &folder, keeper).map_err(missing)?,
            None => "unknown".into(),
        };
        Ok(Backend { name: name.into(), adapter, command, version, folder: folder.into() })
    }

    /// The entry that `ADAPTER[:SETTING][@PROGRAM]` stands for.
    fn built_in(&self, name: &str) -> Result<Entry> {
        let Some(Name { adapter, setting, program }) = Name::parse(name) else {
            let built_in = Adapter::BUILT_IN.iter().map(|(name, _)| *name);
            let known = built_in.chain(self.entries.keys().map(String::as_str)).join(", ");
            bail!("there is no back end `{name}`. There are {known}; `--config FILE` adds others");
        };
        if let (true, Some(Err(why)), None) =
            (adapter.is_hornpipe(), setting.map(str::parse::<Strategy>), program)
        {
            bail!("there is no back end `{name}`: after the colon, {why}");
        }
        ensure!(setting != Some(""), "the back end `{name}` has nothing after its colon");
        let args = setting.map(|setting| adapter.setting(setting)).into_iter().collect();
        Ok(Entry { adapter: Some(adapter), program: program.map(Into::into), args, version: None })
    }
}

/// The parts of `ADAPTER[:SETTING][@PROGRAM]`.
struct Name<'a> {
    adapter: Adapter,
    setting: Option<&'a str>,
    program: Option<&'a str>,
}

impl<'a> Name<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let split = |text: &'a str, mark| {
            text.split_once(mark).map_or((text, None), |(first, rest)| (first, Some(rest)))
        };
        let (head, program) = split(name, '@');
        let (head, setting) = split(head, ':');
        let (_, adapter) = Adapter::BUILT_IN.into_iter().find(|(known, _)| *known == head)?;
        Some(Self { adapter, setting, program })
    }
}

/// If `name` stands for this very program's Horn engine: the one strategy that it may use, if any.
pub fn own_engine(name: &str) -> Option<Option<Strategy>> {
    let parts =
        Name::parse(name).filter(|parts| parts.adapter.is_hornpipe() && parts.program.is_none())?;
    parts.setting.map(str::parse).transpose().ok()
}

/// The file that a shell in `folder` would run.
fn locate(program: &Path, folder: &Path) -> Option<PathBuf> {
    let folders = match program.components().count() {
        1 => std::env::split_paths(&std::env::var_os("PATH")?).collect(),
        _ => vec![PathBuf::new()],
    };
    let mut candidates = folders.iter().map(|searched| folder.join(searched).join(program));
    let found = candidates.find(|path| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    });
    path::absolute(found?).ok()
}

/// The first line that the program prints, or why it cannot start.
fn version(
    program: &Path,
    arguments: Vec<String>,
    folder: &Path,
    keeper: &mut Keeper,
) -> Result<String, String> {
    let command = [program.into()].into_iter().chain(arguments.into_iter().map(OsString::from));
    let job = Job {
        command: command.collect(),
        folder: folder.into(),
        input: None,
        quota: VERSION_QUOTA,
    };
    let finished = keeper.run(&job);
    let mut lines = finished.stdout.lines().chain(finished.stderr.lines());
    let first = lines.find(|line| !line.trim().is_empty()).map(excerpt);
    match (&finished.ending, finished.ending.code()) {
        (Ending::Failed(why), _) => Err(why.clone()),
        (_, Some(code)) if CANNOT_START.contains(&code) => {
            Err(format!("it does not start: {}", first.unwrap_or(finished.ending.to_string())))
        }
        (_, Some(0)) if let Some(first) = first => Ok(first),
        _ => Ok("unknown".into()),
    }
}
