//! The interpreter of pointer programs.

use std::time::{Duration, Instant};

use hornpipe_check::execution::{Ending, Fault, Interpreter, Question, Stop, replay};
use hornpipe_logic::heap::Constant::Address;
use hornpipe_logic::pointer::{Program, Run, Start};
use hornpipe_logic::{Cause, CheckId};
use hornpipe_syntax::cyclist::{Library, Options, Text, read_model};

const DEFINITIONS: &str = "
    chain { a=nil => chain(a) | a->n' * chain(n') => chain(a) } ;
    heaps { emp => heaps() | a'!=nil * chain(a') * heaps() => heaps() }";

const TWO_CELLS: &str = "([ p |-> 0x1 ], [ 0x1 |-> (0x2), 0x2 |-> (nil) ])";

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(3600)
}

/// The program, and the call of its last procedure in the state of `model`.
fn prepare(procedures: &str, model: &str) -> (Program, Start) {
    let library = Library::read(Text::new(0, DEFINITIONS.as_bytes())).unwrap();
    let source = format!("fields: next; {procedures}");
    let options = Options { entry: None, termination: true };
    let program = library.program(Text::new(0, source.as_bytes()), &options).unwrap().program;
    let (model, procedure) =
        (read_model(Text::new(0, model.as_bytes())).unwrap(), program.procedures.last_idx());
    let variables = program.procedures[procedure].variables.iter();
    let stack = variables.map(|slot| Some(model.constant(*model.stack.get(&slot.name)?))).collect();
    (program, Start { procedure, stack, cells: model.to_cells() })
}

/// How the run with the plainest choices ends.
fn ending(procedures: &str, model: &str) -> Ending {
    let (program, start) = prepare(procedures, model);
    Interpreter::new(&program, deadline()).run(&start, &mut |asked| Some(Question::plainest(asked)))
}

fn fault(procedures: &str) -> Option<Fault> {
    match ending(procedures, TWO_CELLS) {
        Ending::Finished(..) => None,
        Ending::Failed(failure) => Some(failure.fault),
        Ending::Stopped(stop) => panic!("{stop}, in {procedures}"),
    }
}

/// The fault of a procedure that starts with `chain[a](p)`.
fn fault_of(body: &str, postcondition: &str) -> Option<Fault> {
    fault(&format!(
        "proc f(p) precondition: chain[a](p); postcondition: {postcondition}; {{ {body} }}"
    ))
}

#[test]
fn each_misuse_of_a_cell_is_told_apart() {
    let run = |body| fault(&format!("precondition: chain(p); {body}"));
    assert_eq!(run("q := p.next; q := q.next; free(p)"), None);
    assert_eq!(run("q := p.next; q := q.next; q.next := p"), Some(Fault::Nil));
    assert!(matches!(run("free(p); q := p.next"), Some(Fault::Freed(Address(1), _))));
    assert_eq!(run("free(q)"), Some(Fault::Dangling(Address(3))));
}

#[test]
fn a_callee_has_only_the_cells_of_its_precondition() {
    let program = |body| {
        format!(
            "proc g(p) precondition: p->n; postcondition: p->n; {{ {body} }}
             precondition: chain(p); g(p); q := p.next; free(q)"
        )
    };
    assert_eq!(fault(&program("q := p.next")), None);
    assert_eq!(fault(&program("q := p.next; r := q.next")), Some(Fault::Foreign(Address(2))));
    // The ghost `n` is what the field held at the call.
    assert!(matches!(fault(&program("p.next := nil")), Some(Fault::Unmet(_))));
}

#[test]
fn a_postcondition_describes_every_cell() {
    assert_eq!(fault_of("skip", "p->q' * q'->nil"), None);
    assert_eq!(fault_of("p.next := nil", "heaps()"), None);
    assert!(matches!(fault_of("p.next := nil", "chain(p)"), Some(Fault::Leak(_))));
    assert!(matches!(fault_of("p.next := p", "chain(p)"), Some(Fault::Unmet(_))));
    // A name that only the postcondition has stands for any value.
    assert!(matches!(fault_of("skip", "p->q * q->nil"), Some(Fault::Unmet(_))));
}

#[test]
fn a_label_is_as_low_as_the_precondition_allows() {
    let (drop, add) = (
        "q := p.next; free(q); p.next := nil",
        "q := new(); r := p.next; q.next := r; p.next := q",
    );
    for (body, postcondition, holds) in [
        ("skip", "chain[a](p)", true),
        ("skip", "[b'] <= [a] : chain[b'](p)", true),
        ("skip", "[b'] < [a] : chain[b'](p)", false),
        (drop, "[b'] < [a] : chain[b'](p)", true),
        (drop, "[b'] < [c'], [c'] < [a] : chain[b'](p)", false),
        (add, "chain[a](p)", false),
        (add, "[a] < [b'] : chain[b'](p)", true),
        ("skip", "[b'] < [c'], [c'] < [b'] : chain[b'](p)", false),
    ] {
        assert_eq!(fault_of(body, postcondition).is_none(), holds, "{body}; {postcondition}");
    }
}

#[test]
fn every_contract_that_fits_a_call_binds_it() {
    let program = "proc g(p) precondition: chain(p); postcondition: chain(p);
                             precondition: p->n * chain(n); postcondition: p->n * chain(n);
                   { q := p.next; free(q); p.next := nil }
                   precondition: chain(p); g(p)";
    assert!(matches!(fault(program), Some(Fault::Unmet(_))));
}

#[test]
fn steps_repeat_whatever_the_addresses_and_the_cells_that_they_leave_alone() {
    let run = |body| fault(&format!("precondition: chain(p); {body}"));
    assert_eq!(run("while p!=nil do p := p.next od"), None);
    assert_eq!(run("while p!=nil do skip od"), Some(Fault::Repeats(1)));
    let chase = "while p!=nil do q := new(); q.next := nil; p.next := q; p := q od";
    assert!(matches!(run(chase), Some(Fault::Repeats(_))));
    let pile = "while p!=nil do q := new(); q.next := p; p := q od";
    assert!(matches!(run(pile), Some(Fault::Repeats(_))));
    // A call that has returned may be made again.
    let walk = "proc g(p) { if p!=nil then q := p.next; g(q); g(q) fi }";
    assert_eq!(fault(&format!("{walk} precondition: chain(p); g(p)")), None);
    let stay = "proc g(p) { if p!=nil then g(p) fi } precondition: chain(p); g(p)";
    assert_eq!(fault(stay), Some(Fault::Repeats(2)));
}

#[test]
fn a_walk_along_a_long_list_does_not_repeat() {
    let cells: String = (1..20).map(|at| format!("{at:#x} |-> ({:#x}), ", at + 1)).collect();
    let model = format!("([ p |-> 0x1 ], [ {cells} 0x14 |-> (nil) ])");
    for body in ["p := p.next", "q := p.next; r := new(); r.next := s; s := r; free(p); p := q"] {
        let program = format!("precondition: chain(p); while p!=nil do {body} od");
        assert!(matches!(ending(&program, &model), Ending::Finished(..)), "{body}");
    }
}

#[test]
fn an_inner_loop_that_ends_is_not_blamed() {
    let source = "precondition: chain(p); r := p;
                  while r!=nil do q := p; while q!=nil do q := q.next od; r := new() od";
    let Ending::Failed(failure) = ending(source, TWO_CELLS) else { panic!("it does not end") };
    assert_eq!(
        Some(failure.check),
        prepare(source, TWO_CELLS).0.procedures[0].loops[0].termination
    );
}

#[test]
fn a_run_starts_only_where_a_precondition_holds() {
    let ring = "([ p |-> 0x1 ], [ 0x1 |-> (0x1) ])";
    let surplus = "([ p |-> nil ], [ 0x1 |-> (nil) ])";
    for model in [ring, surplus] {
        let ending = ending("precondition: chain(p); free(p)", model);
        assert!(matches!(ending, Ending::Stopped(Stop::Unfit(_))), "{ending:?}");
    }
}

#[test]
fn damaged_runs_are_rejected() {
    let source = "precondition: chain(p); free(p); q := new(); if q=p then free(r) fi";
    let (program, start) = prepare(source, TWO_CELLS);
    // The new cell takes the place of the freed one, and `r` is nil.
    let run = Run { start, answers: vec![0, 1, 0], check: CheckId::new(1) };
    assert_eq!(replay(&program, &run, deadline()).unwrap().fault, Fault::Nil);
    let damages: [fn(&mut Run); 7] = [
        |run| run.answers[1] = 9,
        |run| run.answers[1] = 2,
        |run| run.answers[2] = 2,
        |run| run.answers.truncate(2),
        |run| run.check = CheckId::new(0),
        |run| run.start.cells.clear(),
        |run| run.start.stack[0] = None,
    ];
    for (number, damage) in damages.into_iter().enumerate() {
        let mut damaged = run.clone();
        damage(&mut damaged);
        let replayed = replay(&program, &damaged, deadline());
        assert!(matches!(replayed, Err(Cause::Unconfirmed(_))), "{number}: {replayed:?}");
    }
}
