//! Runs the obligations of one agenda side by side.

use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use hornpipe_logic::{Cause, HornOutcome, Outcome};

use super::process::Worker;
use super::wire::{self, Budget, Question};
use super::{Agenda, Answer, FAREWELL, Finding, Goal, Memo, Obligation, Queue, Reply, locked};
use crate::limits::{Limits, no_thread, roomy_thread};
use crate::memory::detach;

/// How long the first slot runs alone. Most inputs are answered by then, and a second worker
/// would only slow the first.
const HEAD_START: Duration = Duration::from_millis(15);

/// How long a worker may overrun its slice before it is ended.
const GRACE: Duration = Duration::from_millis(100);

/// How often to look for a cancellation, and for slots that other inputs have given up.
const POLL: Duration = Duration::from_millis(10);

/// What became of one obligation.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// What was asked.
    pub title: String,
    /// What came of it.
    pub result: String,
    /// When it was started.
    pub started: Instant,
    /// How long it held its slot.
    pub time: Duration,
}

/// An obligation in a slot.
struct Running<Purpose> {
    purpose: Purpose,
    /// Its position in [`Race::attempts`].
    number: usize,
    due: Instant,
    line: UnixStream,
}

/// What the thread that waits on a worker sends back.
enum Event {
    Found { number: usize, finding: Finding },
    Asked(Question, mpsc::Sender<HornOutcome>),
    Finished { number: usize, reply: Reply, worker: Worker },
}

struct Race<'a, A: Agenda> {
    queue: &'a Queue,
    agenda: &'a mut A,
    limits: Limits,
    running: Vec<Running<A::Purpose>>,
    attempts: Vec<Attempt>,
    sender: mpsc::Sender<Event>,
}

impl Queue {
    /// Works on `agenda` until it has nothing more to ask or the deadline comes.
    pub fn run(&self, agenda: &mut impl Agenda, limits: Limits) {
        let (sender, events) = mpsc::channel();
        let mut race =
            Race { queue: self, agenda, limits, running: vec![], attempts: vec![], sender };
        let all_slots_open = Instant::now() + HEAD_START;
        loop {
            race.agenda.tell(&*self.observer);
            race.heed_cut_off();
            let head_start = all_slots_open.checked_duration_since(Instant::now());
            race.fill(if head_start.is_some() { 1 } else { self.share() });
            let Some(due) = race.running.iter().map(|running| running.due).min() else { break };
            let wait = due.saturating_duration_since(Instant::now());
            match events.recv_timeout(wait.min(head_start.unwrap_or(POLL))) {
                Ok(Event::Found { number, finding }) => race.notice(number, finding),
                Ok(Event::Asked(question, asker)) => drop(asker.send(race.solve(question))),
                Ok(Event::Finished { number, reply, worker }) => race.finish(number, reply, worker),
                Err(_) => {}
            }
            race.end_overdue();
            race.cancel_unwanted();
        }
        // The channel closes once every cancelled worker has been waited for.
        drop(race.sender);
        let latest = Instant::now() + FAREWELL;
        while events.recv_timeout(latest.saturating_duration_since(Instant::now())).is_ok() {}
        locked(&self.attempts).extend(race.attempts);
    }

    /// Answers one goal.
    pub fn ask(&self, goal: Goal, limits: Limits) -> Reply {
        let mut single = Single { goal: Some(goal), reply: Err(Cause::Timeout) };
        self.run(&mut single, limits);
        single.reply
    }
}

impl<A: Agenda> Race<'_, A> {
    fn heed_cut_off(&mut self) {
        let cancelled = self.queue.observer.is_cancelled().then(Instant::now);
        let Some(cut_off) = cancelled.or(self.agenda.cut_off()) else { return };
        self.limits.deadline = self.limits.deadline.min(cut_off);
        self.running.iter_mut().for_each(|running| running.due = running.due.min(cut_off));
    }

    fn fill(&mut self, slots: usize) {
        while self.running.len() < slots && !self.limits.remaining().is_zero() {
            let Some(obligation) = self.agenda.next() else { return };
            let Obligation { goal, purpose, slice, title } = self.queue.pool.delegated(obligation);
            self.queue.observer.attempt(&title);
            let (number, started) = (self.attempts.len(), Instant::now());
            let attempt = Attempt { title, result: String::new(), started, time: slice };
            self.attempts.push(attempt);
            let time = slice.min(self.limits.remaining());
            let due = self.limits.deadline.min(started + time + GRACE);
            let encoded = goal.is_small().then(|| wire::encode(&goal));
            let remembered = &self.queue.pool.remembered;
            if let Some(answer) = encoded.as_ref().and_then(|it| recall(remembered, it, time)) {
                self.deliver(number, purpose, Ok(answer));
                self.attempts[number].result.insert_str(0, "as before, ");
                self.cancel_unwanted();
                continue;
            }
            let encode = move || encoded.unwrap_or_else(|| wire::encode(&goal));
            match self.dispatch(number, encode, Budget { time, memory: self.limits.memory }) {
                Ok(line) => self.running.push(Running { purpose, number, due, line }),
                Err(error) => {
                    let why =
                        format!("cannot start {}: {error}", self.queue.pool.program.display());
                    self.deliver(number, purpose, Err(Cause::Crashed(why)));
                }
            }
        }
    }

    /// Encoding and waiting happen on another thread, so that nothing here can miss a deadline.
    fn dispatch(
        &self,
        number: usize,
        encode: impl FnOnce() -> Vec<u8> + Send + 'static,
        budget: Budget,
    ) -> io::Result<UnixStream> {
        let mut worker = self.queue.pool.hire()?;
        let line = worker.line()?;
        let (sender, remembered) = (self.sender.clone(), Arc::clone(&*self.queue.pool.remembered));
        let converse = move || {
            let notice = |finding| drop(sender.send(Event::Found { number, finding }));
            let solve = |question| {
                let (asker, outcome) = mpsc::channel();
                sender.send(Event::Asked(question, asker)).ok();
                outcome.recv().unwrap_or(Outcome::Unknown(Cause::Timeout))
            };
            let reply = recall_or_ask(&remembered, encode(), budget.time, |goal| {
                worker.ask(budget, goal, notice, solve)
            });
            sender.send(Event::Finished { number, reply, worker }).ok();
        };
        detach(roomy_thread(), converse).map_err(no_thread)?;
        Ok(line)
    }

    /// Races the Horn engine's strategies while the worker that asked waits.
    fn solve(&mut self, Question { system, time }: Question) -> HornOutcome {
        let deadline = self.limits.deadline.min(Instant::now() + time);
        crate::solve::solve(self.queue, &system, None, Limits { deadline, ..self.limits })
    }

    fn notice(&mut self, number: usize, finding: Finding) {
        if let Some(running) = self.running.iter().find(|running| running.number == number) {
            self.agenda.notice(&running.purpose, finding);
        }
    }

    fn finish(&mut self, number: usize, reply: Reply, worker: Worker) {
        // An obligation that is no longer running has had its worker's socket shut down.
        if let Some(slot) = self.running.iter().position(|running| running.number == number) {
            locked(&self.queue.pool.idle).push(worker);
            let purpose = self.running.remove(slot).purpose;
            self.deliver(number, purpose, reply);
        }
    }

    fn end_overdue(&mut self) {
        let now = Instant::now();
        for overdue in self.running.extract_if(.., |r| r.due <= now).collect::<Vec<_>>() {
            overdue.line.shutdown(Shutdown::Both).ok();
            self.deliver(overdue.number, overdue.purpose, Err(Cause::Timeout));
        }
    }

    fn cancel_unwanted(&mut self) {
        for unwanted in self.running.extract_if(.., |r| !self.agenda.wants(&r.purpose)) {
            unwanted.line.shutdown(Shutdown::Both).ok();
            self.attempts[unwanted.number].close("cancelled".into());
        }
    }

    fn deliver(&mut self, number: usize, purpose: A::Purpose, reply: Reply) {
        self.attempts[number].close(match &reply {
            Ok(answer) => answer.to_string(),
            Err(cause) => cause.to_string(),
        });
        self.agenda.record(purpose, reply);
    }
}

impl Attempt {
    fn close(&mut self, result: String) {
        self.result = result;
        self.time = self.started.elapsed();
    }
}

/// The answer to an equal goal, unless `time` could bring a better one.
fn recall(remembered: &Memo<(Answer, Duration)>, goal: &[u8], time: Duration) -> Option<Answer> {
    remembered.get(goal).filter(|(_, serves_for)| time <= *serves_for).map(|(answer, _)| answer)
}

fn recall_or_ask(
    remembered: &Memo<(Answer, Duration)>,
    goal: Vec<u8>,
    time: Duration,
    ask: impl FnOnce(&[u8]) -> Reply,
) -> Reply {
    if let Some(answer) = recall(remembered, &goal, time) {
        return Ok(answer);
    }
    let answer = ask(&goal)?;
    if let Some(serves_for) = answer.serves_for(time) {
        remembered.insert(goal, (answer.clone(), serves_for));
    }
    Ok(answer)
}

/// The agenda of one goal.
struct Single {
    goal: Option<Goal>,
    reply: Reply,
}

impl Agenda for Single {
    type Purpose = ();

    fn next(&mut self) -> Option<Obligation<()>> {
        let goal = self.goal.take()?;
        let title = goal.subject().into();
        Some(Obligation { goal, purpose: (), slice: Duration::MAX, title })
    }

    fn record(&mut self, (): (), reply: Reply) {
        self.reply = reply;
    }

    fn wants(&self, (): &()) -> bool {
        true
    }
}
