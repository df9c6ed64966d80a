//! A line on the terminal that says how long work is getting on.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use console::{Term, truncate_str};
use hornpipe::source::STANDARD_INPUT;
use hornpipe::source::one_line;
use hornpipe::{Observer, Progress, Tally};

/// How long nothing must have been written. A reader of standard output may write to the terminal too.
const PATIENCE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);
const ERASE: &str = "\r\x1b[K";
/// The columns that are left free, so that the echo of Ctrl-C does not start a new line.
const SPARE: usize = 3;

static BOARD: Mutex<Board> =
    Mutex::new(Board { watches: Vec::new(), inputs: (0, 0), is_drawn: false, last_output: None });

/// Whether there is a line at all. Asking starts the thread that draws it.
static IS_LIVE: LazyLock<bool> = LazyLock::new(|| {
    can_style(io::stderr()) && std::thread::Builder::new().spawn(keep_drawing).is_ok()
});

struct Board {
    /// The oldest first, which is the one that the output waits for.
    watches: Vec<Weak<Watch>>,
    /// How many are finished, and how many there are.
    inputs: (usize, usize),
    is_drawn: bool,
    last_output: Option<Instant>,
}

/// The work on one input. It leaves the line when it is dropped.
struct Watch {
    name: String,
    started: Instant,
    state: Mutex<(Tally, String)>,
}

/// Whether `stream` is a terminal that takes escape sequences.
pub(super) fn can_style(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// An observer that shows the work on the input `name`.
pub(super) fn watch(name: String) -> Arc<dyn Observer> {
    if !*IS_LIVE {
        return Arc::new(());
    }
    let watch = Arc::new(Watch { name, started: Instant::now(), state: Mutex::default() });
    lock(&BOARD).watches.push(Arc::downgrade(&watch));
    watch
}

/// Says how many inputs are finished.
pub(super) fn count(finished: usize, all: usize) {
    lock(&BOARD).inputs = (finished, all);
}

/// Takes the line off the screen, and keeps it off while `write` runs.
pub(super) fn suspended<T>(write: impl FnOnce() -> T) -> T {
    let mut board = lock(&BOARD);
    board.draw(None);
    let result = write();
    board.last_output = Some(Instant::now());
    result
}

fn keep_drawing() {
    std::thread::sleep(PATIENCE);
    erase_on(libc::SIGINT);
    erase_on(libc::SIGTERM);
    loop {
        let mut board = lock(&BOARD);
        let is_quiet = board.last_output.is_none_or(|time| time.elapsed() >= PATIENCE);
        let line = board.line().filter(|_| is_quiet && is_in_foreground());
        board.draw(line);
        drop(board);
        std::thread::sleep(TICK);
    }
}

impl Board {
    fn line(&mut self) -> Option<String> {
        self.watches.retain(|watch| watch.strong_count() > 0);
        let line = self.watches.iter().find_map(Weak::upgrade)?.line()?;
        Some(match self.inputs {
            (finished, all @ 2..) => format!("[{}/{all}] {line}", all.min(finished + 1)),
            _ => line,
        })
    }

    fn draw(&mut self, line: Option<String>) {
        if std::mem::replace(&mut self.is_drawn, line.is_some()) || line.is_some() {
            let room = usize::from(Term::stderr().size().1).saturating_sub(SPARE);
            let line = one_line(&line.unwrap_or_default());
            io::stderr()
                .write_all(format!("{ERASE}{}", truncate_str(&line, room, "")).as_bytes())
                .ok();
        }
    }
}

impl Watch {
    /// There is none while the user may still be typing the input.
    fn line(&self) -> Option<String> {
        let (Tally { settled, failing, total }, attempt) = &*lock(&self.state);
        if self.name == STANDARD_INPUT && attempt.is_empty() && io::stdin().is_terminal() {
            return None;
        }
        let mut line = format!("{:.1} s  {}", self.started.elapsed().as_secs_f64(), self.name);
        line.extend((*total > 0).then(|| format!(": {settled} of {total} settled")));
        line.extend((*failing > 0).then(|| format!(", {failing} failing")));
        line.extend((!attempt.is_empty()).then(|| format!("  ({attempt})")));
        Some(line)
    }
}

impl Observer for Watch {
    fn attempt(&self, title: &str) {
        title.clone_into(&mut lock(&self.state).1);
    }

    fn progress(&self, progress: &Progress) {
        lock(&self.state).0 = progress.tally;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A job in the background would write over the shell's prompt.
fn is_in_foreground() -> bool {
    // SAFETY: neither call has a precondition. The first gives -1 for a terminal that has no jobs.
    unsafe { [-1, libc::getpgrp()].contains(&libc::tcgetpgrp(libc::STDERR_FILENO)) }
}

/// Has `signal` erase the line before it ends the process, unless it is being ignored.
fn erase_on(signal: libc::c_int) {
    extern "C" fn erase(signal: libc::c_int) {
        // SAFETY: all three calls are allowed in a handler, and the pointer is to `ERASE.len()` bytes.
        unsafe {
            libc::write(libc::STDERR_FILENO, ERASE.as_ptr().cast(), ERASE.len());
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    // SAFETY: `erase` has the type of a handler.
    unsafe {
        if libc::signal(signal, erase as *const () as libc::sighandler_t) == libc::SIG_IGN {
            libc::signal(signal, libc::SIG_IGN);
        }
    }
}
