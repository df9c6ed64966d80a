//! The heap engine and its checker, through their public interfaces.

mod damage;
mod frames;
mod large;
mod random;
mod reader;
mod twins;

use std::time::{Duration, Instant};

use hornpipe_heap::HeapOutcome;
use hornpipe_logic::heap::Entailment;
use hornpipe_logic::smtlib::{Command, read_heap};
use hornpipe_logic::{Cause, HornOutcome, Outcome, System};
use hornpipe_syntax::cyclist::{Library, Text};

const DEFINITIONS: &str = "
    seg { a=b => seg(a,b) | a->n' * seg(n',b) => seg(a,b) } ;
    acyclic { a=b => acyclic(a,b) | a!=b * a->n' * acyclic(n',b) => acyclic(a,b) } ;
    back { a=b => back(a,b) | back(a,m') * m'->b => back(a,b) } ;
    even { a=b => even(a,b) | a->n' * odd(n',b) => even(a,b) } ;
    odd { a->n' * even(n',b) => odd(a,b) } ;
    two { h=t * h->n,p => two(h,p,t,n) | h->m',p * two(m',h,t,n) => two(h,p,t,n) } ;
    owt { h=t * h->n,p => owt(h,p,t,n) | t->n,m' * owt(h,p,m',t) => owt(h,p,t,n) } ;
    tree { r=nil => tree(r) | r->a',b' * tree(a') * tree(b') => tree(r) } ;
    hole { r=h => hole(r,h) | r->a',b' * hole(a',h) * tree(b') => hole(r,h)
         | r->a',b' * tree(a') * hole(b',h) => hole(r,h) } ;
    spin { spin(b,a) => spin(a,b) }";

/// Lists with their lengths, with even lengths, and sorted between two bounds.
const PRELUDE: &str = "
    (declare-sort L 0)
    (declare-datatypes ((N 0)) (((link (next L)) (item (rest L) (key Int)))))
    (declare-heap (L N))
    (define-fun-rec len ((a L) (b L) (n Int)) Bool (or (and (= a b) (= n 0) (_ emp L N))
      (exists ((c L)) (sep (pto a (link c)) (len c b (- n 1))))))
    (define-fun-rec pairs ((a L) (n Int)) Bool (or (and (= a (as nil L)) (= n 0) (_ emp L N))
      (exists ((b L) (c L)) (sep (pto a (link b)) (pto b (link c)) (pairs c (- n 2))))))
    (define-fun-rec up ((a L) (b L) (lo Int) (hi Int)) Bool (or (and (= lo hi) (pto a (item b lo)))
      (exists ((c L) (k Int)) (and (<= lo k) (sep (pto a (item c lo)) (up c b k hi))))))
    (declare-const x L) (declare-const y L) (declare-const z L)
    (declare-const i Int) (declare-const j Int) (declare-const k Int)";

fn sequent(text: &str) -> Entailment {
    let library = Library::read(Text::new(0, DEFINITIONS.as_bytes())).unwrap();
    library.entailment(Text::new(1, text.as_bytes())).unwrap()
}

fn problem(script: &str) -> Entailment {
    match read_heap(&format!("{script} (check-sat)"), 0).unwrap().pop() {
        Some(Command::Solve(goal)) => goal,
        other => panic!("expected a problem, not {other:?}"),
    }
}

/// `left |- right` after the prelude; with no right side, whether `left` is unsatisfiable.
fn numeric(left: &str, right: &str) -> Entailment {
    let denial = if right.is_empty() { String::new() } else { format!("(assert (not {right}))") };
    problem(&format!("{PRELUDE} (assert {left}) {denial}"))
}

/// A deadline that only a test that hangs would meet.
fn late() -> Instant {
    Instant::now() + Duration::from_secs(300)
}

fn horn(system: &System, deadline: Instant) -> HornOutcome {
    let slices = hornpipe_chc::schedule(
        system,
        1,
        deadline.saturating_duration_since(Instant::now()).min(Duration::from_secs(10)),
    )
    .into_iter();
    let mut outcomes =
        slices.map(|it| hornpipe_chc::solve(system, it.strategy, Instant::now() + it.time).0);
    outcomes
        .find(|it| !matches!(it, Outcome::Unknown(_)))
        .unwrap_or(Outcome::Unknown(Cause::Timeout))
}

fn answer(goal: &Entailment) -> HeapOutcome {
    hornpipe_heap::prove(goal, late(), &mut horn)
}

fn verdict(goal: &Entailment) -> Result<bool, Cause> {
    match answer(goal) {
        Outcome::Proved(_) => Ok(true),
        Outcome::Refuted(_) => Ok(false),
        Outcome::Unknown(cause) => Err(cause),
    }
}
