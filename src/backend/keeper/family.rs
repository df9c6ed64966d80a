//! The descendants of the keeper: finding, measuring and ending them.
//!
//! They are found through Linux's `/proc`. Elsewhere only the job's process group is ended, and
//! its use of CPU and memory is known only once it has ended.

use std::fs;
use std::io;
use std::os::unix::fs::DirEntryExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use libc::pid_t;
use rustc_hash::{FxHashMap, FxHashSet};

/// The unit of `ru_maxrss`.
const MAXRSS_BYTES: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

/// A job's first process, and all that come from it.
pub(super) struct Family {
    founder: pid_t,
    /// The founder's wait status, once it has ended.
    status: Option<i32>,
    /// The CPU time of those that have been waited for.
    cpu: Duration,
    peak_memory: u64,
}

impl Family {
    pub(super) fn found(mut command: Command) -> io::Result<Self> {
        command.process_group(0);
        #[cfg(target_os = "linux")]
        // SAFETY: `prctl` is a plain system call. It ends the job if the keeper itself is killed.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
        let founder = command.spawn()?.id() as pid_t;
        Ok(Self { founder, status: None, cpu: Duration::ZERO, peak_memory: 0 })
    }

    /// The wait status of the first process, if it has ended.
    pub(super) fn founder_status(&mut self) -> Option<i32> {
        self.bury();
        self.status
    }

    /// Waits for the children that have ended, and says whether any are left.
    fn bury(&mut self) -> bool {
        loop {
            // SAFETY: `rusage` is plain integers.
            let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
            // SAFETY: both pointers are to live values.
            let pid = unsafe { libc::wait4(-1, &raw mut status, libc::WNOHANG, &raw mut usage) };
            if pid <= 0 {
                return pid == 0;
            }
            for time in [usage.ru_utime, usage.ru_stime] {
                self.cpu += Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
            }
            self.peak_memory = self.peak_memory.max(usage.ru_maxrss as u64 * MAXRSS_BYTES);
            if pid == self.founder {
                self.status.get_or_insert(status);
            }
        }
    }

    /// How many they are, the CPU time that they have had, and the bytes that they keep resident.
    pub(super) fn measure(&mut self, census: &mut Census) -> (usize, Duration, u64) {
        let members = census.descendants();
        // SAFETY: `sysconf` only reads.
        let [hertz, page] = [libc::_SC_CLK_TCK, libc::_SC_PAGESIZE]
            .map(|name| unsafe { libc::sysconf(name) } as u64);
        let ticks: u64 = members.iter().map(|member| member.ticks).sum();
        // Processes of one program share its code, which is counted once.
        let (own, mapped): (Vec<_>, Vec<_>) = members.iter().filter_map(Process::pages).unzip();
        let memory = (own.iter().sum::<u64>() + mapped.iter().max().unwrap_or(&0)) * page;
        self.peak_memory = self.peak_memory.max(memory);
        (members.len(), self.cpu + Duration::from_millis(ticks * 1000 / hertz), memory)
    }

    /// Ends them all, and gives their CPU time and their peak of memory.
    pub(super) fn end(mut self) -> (Duration, u64) {
        let kill = |target| {
            // SAFETY: the target is a descendant or its group.
            unsafe { libc::kill(target, libc::SIGKILL) };
        };
        kill(-self.founder);
        while self.bury() {
            for member in Census::default().descendants() {
                kill(member.pid);
            }
            std::thread::sleep(Duration::from_micros(200));
        }
        (self.cpu, self.peak_memory)
    }
}

/// What `/proc/PID/stat` says.
struct Process {
    pid: pid_t,
    parent: pid_t,
    /// Its own CPU time, and that of the children that it has waited for.
    ticks: u64,
}

impl Process {
    fn read(pid: pid_t) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The second field is the name, which may hold anything.
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        let ticks = (14..=17).map(field).sum::<Option<u64>>()?;
        Some(Self { pid, parent: field(4)? as pid_t, ticks })
    }

    /// Its resident pages: those of its own, and those of files.
    fn pages(&self) -> Option<(u64, u64)> {
        let statm = fs::read_to_string(format!("/proc/{}/statm", self.pid)).ok()?;
        let mut fields = statm.split(' ').skip(1).map(|field| field.parse::<u64>().ok());
        let (resident, mapped) = (fields.next()??, fields.next()??);
        Some((resident.saturating_sub(mapped), mapped))
    }
}

/// Finds this process's descendants.
#[derive(Default)]
pub(super) struct Census {
    /// Processes that are none, and so never will be. The inode tells a reused number apart.
    strangers: FxHashMap<pid_t, u64>,
}

impl Census {
    /// Also makes this process adopt the orphans among its descendants.
    pub(super) fn new() -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        // SAFETY: this only sets a flag of the process.
        if unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Self::default())
    }

    fn descendants(&mut self) -> Vec<Process> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let listed: FxHashMap<pid_t, u64> = entries
            .filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.ino())))
            .collect();
        self.strangers.retain(|pid, inode| listed.get(pid) == Some(inode));
        let own = std::process::id() as pid_t;
        let unplaced =
            listed.keys().filter(|pid| **pid != own && !self.strangers.contains_key(pid));
        let mut unplaced: Vec<_> = unplaced.filter_map(|pid| Process::read(*pid)).collect();
        let (mut kin, mut descendants) = (FxHashSet::from_iter([own]), Vec::new());
        // One whose parent has just ended stays unplaced until the next census.
        loop {
            let before = unplaced.len();
            unplaced.retain(|process| {
                let is_stranger =
                    process.parent == 0 || self.strangers.contains_key(&process.parent);
                self.strangers.extend(is_stranger.then(|| (process.pid, listed[&process.pid])));
                !is_stranger
            });
            let is_kin =
                |process: &mut Process| kin.contains(&process.parent) && kin.insert(process.pid);
            descendants.extend(unplaced.extract_if(.., is_kin));
            if unplaced.len() == before {
                return descendants;
            }
        }
    }
}
