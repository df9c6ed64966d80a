//! The Linux control group through which a container or a batch system caps memory. The kernel
//! enforces that cap by killing, so it is better not reached.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static OURS: LazyLock<Group> = LazyLock::new(|| {
    let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    Group::find(Path::new("/sys/fs/cgroup"), &memberships)
});

/// The most bytes that this process may keep resident, together with the others of its group.
pub(super) fn cap() -> Option<u64> {
    static CAP: LazyLock<Option<u64>> = LazyLock::new(|| OURS.cap());
    *CAP
}

/// How many processes of the group the kernel has killed for want of memory.
pub(crate) fn kills_for_memory() -> u64 {
    OURS.kills()
}

/// Makes this the process to kill when several reach the cap together.
pub(crate) fn volunteer_for_killing() {
    fs::write("/proc/self/oom_score_adj", "1000").ok();
}

struct Group {
    folder: PathBuf,
    /// The names of two files, which differ between the kernel's two interfaces.
    cap_file: &'static str,
    events_file: &'static str,
}

impl Group {
    fn find(mount: &Path, memberships: &str) -> Self {
        let path = |marker| memberships.lines().find_map(|line| Some(line.split_once(marker)?.1));
        let (folder, cap_file, events_file) = match path(":memory:/") {
            Some(path) => {
                (mount.join("memory").join(path), "memory.limit_in_bytes", "memory.oom_control")
            }
            None => (mount.join(path("0::/").unwrap_or_default()), "memory.max", "memory.events"),
        };
        Self { folder, cap_file, events_file }
    }

    /// The file called `name` of this group, then of each that contains it.
    fn files(&self, name: &str) -> impl Iterator<Item = String> {
        self.folder.ancestors().filter_map(move |folder| fs::read_to_string(folder.join(name)).ok())
    }

    fn cap(&self) -> Option<u64> {
        self.files(self.cap_file).filter_map(|cap| cap.trim().parse().ok()).min()
    }

    fn kills(&self) -> u64 {
        let events = self.files(self.events_file).next().unwrap_or_default();
        events.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cap_and_kills(memberships: &str, files: &[(&str, &str)]) -> (Option<u64>, u64) {
        let mount = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let path = mount.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        let group = Group::find(mount.path(), memberships);
        (group.cap(), group.kills())
    }

    #[test]
    fn the_tightest_cap_of_the_enclosing_groups_counts() {
        let files = [
            ("slurm/memory.max", "4096\n"),
            ("slurm/job/memory.max", "1024\n"),
            ("slurm/job/step/memory.max", "max\n"),
            ("slurm/job/step/memory.events", "oom 5\noom_kill 2\noom_group_kill 0\n"),
        ];
        assert_eq!(cap_and_kills("0::/slurm/job/step\n", &files), (Some(1024), 2));
        assert_eq!(cap_and_kills("0::/\n", &files), (None, 0));
    }

    #[test]
    fn a_container_sees_its_group_of_the_older_interface_as_the_root() {
        let files = [
            ("memory/memory.limit_in_bytes", "2048\n"),
            ("memory/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 1\n"),
        ];
        assert_eq!(cap_and_kills("4:memory:/docker/1f\n0::/\n", &files), (Some(2048), 1));
    }
}
