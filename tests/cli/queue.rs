//! The queue, with real workers.

use std::num::NonZeroUsize;
use std::sync::{Arc, Barrier};
use std::time::Duration;

use hornpipe::internals::{Agenda, Answer, Goal, Limits, Obligation, Pool, Queue, Reply};
use hornpipe::{Verifier, Worker};
use hornpipe_chc::{Statistics, Strategy};
use hornpipe_logic::smtlib::{self, Command};
use hornpipe_logic::{Cause, Outcome};

use crate::harness::{BINARY, read};

const HOUR: Duration = Duration::from_secs(3600);

fn limits() -> Limits {
    Limits::new(HOUR, u64::MAX)
}

fn queue(program: &str, jobs: usize) -> Queue {
    Queue::new(Arc::new(Pool::new(program.into(), NonZeroUsize::new(jobs))))
}

fn goal(name: &str) -> Goal {
    match smtlib::read(&read(&format!("problems/{name}.smt2")), 0).unwrap().remove(0) {
        Command::Solve(problem) => Goal::Horn(Arc::new(problem.system), Strategy::Spacer),
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn proved(reply: Reply) -> Statistics {
    match reply {
        Ok(Answer::Horn(Outcome::Proved(_), statistics)) => statistics,
        other => panic!("{other:?}"),
    }
}

/// Starts goals in order, and wants none once one is proved.
struct FirstProof {
    waiting: Vec<(&'static str, Duration)>,
    replies: Vec<(&'static str, bool)>,
}

impl Agenda for FirstProof {
    type Purpose = &'static str;

    fn next(&mut self) -> Option<Obligation<&'static str>> {
        let (name, slice) = (!self.waiting.is_empty()).then(|| self.waiting.remove(0))?;
        Some(Obligation { goal: goal(name), purpose: name, slice, title: name.into() })
    }

    fn record(&mut self, name: &'static str, reply: Reply) {
        self.replies.push((name, matches!(reply, Ok(Answer::Horn(Outcome::Proved(_), _)))));
    }

    fn wants(&self, _: &&'static str) -> bool {
        !self.replies.iter().any(|(_, proved)| *proved)
    }
}

#[test]
fn the_loser_of_a_race_is_cancelled() {
    let waiting = vec![("ackermann", HOUR), ("double", HOUR)];
    let mut agenda = FirstProof { waiting, replies: vec![] };
    let queue = queue(BINARY, 2);
    queue.run(&mut agenda, limits());
    assert_eq!(agenda.replies, [("double", true)]);
    assert_eq!(queue.take_attempts()[0].result, "cancelled");
}

#[test]
fn a_slot_is_given_up_at_the_end_of_its_slice() {
    let waiting = vec![("ackermann", Duration::from_millis(50)), ("double", HOUR)];
    let mut agenda = FirstProof { waiting, replies: vec![] };
    queue(BINARY, 1).run(&mut agenda, limits());
    assert_eq!(agenda.replies, [("ackermann", false), ("double", true)]);
}

#[test]
fn an_equal_goal_is_not_solved_again() {
    let queue = queue(BINARY, 1);
    // The statistics hold times, to the nanosecond.
    let first = proved(queue.ask(goal("double"), limits()));
    assert_eq!(proved(queue.ask(goal("double"), limits())), first);
    let other = queue.ask(goal("double_broken"), limits());
    assert!(matches!(other, Ok(Answer::Horn(Outcome::Refuted(_), _))), "{other:?}");
}

#[test]
fn a_program_that_is_no_worker_gives_no_answer() {
    for program in ["true", "/no/such/program"] {
        let reply = queue(program, 1).ask(goal("double"), limits());
        assert!(matches!(reply, Err(Cause::Crashed(_))), "{reply:?}");
    }
}

#[test]
fn inputs_run_side_by_side_and_come_back_in_order() {
    let verifier = Verifier::with_jobs(Worker::at(BINARY), 2.try_into().ok());
    let (meeting, mut taken) = (Barrier::new(2), Vec::new());
    // The first input cannot finish before the last has begun, and so not before the others end.
    let work = |input: &u32| {
        if [0, 3].contains(input) {
            meeting.wait();
        }
        *input
    };
    let take = |output| {
        taken.push(output);
        std::io::Result::Ok(())
    };
    verifier.each(&[0, 1, 2, 3], work, take).unwrap();
    assert_eq!(taken, [0, 1, 2, 3]);
}
