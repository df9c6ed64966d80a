//! Safe programs that end, each with a twin that one change breaks.

use hornpipe_logic::pointer::{Action, Standing, Syntax};

use crate::{invariants, is_proved, proof, read};

#[track_caller]
fn twins(text: &str, (right, wrong): (&str, &str)) {
    assert!(is_proved(text), "not proved: {text}");
    assert!(text.contains(right));
    assert!(!is_proved(&text.replacen(right, wrong, 1)), "proved with {wrong}");
}

pub(crate) const REVERSE: &str = "fields: next;
    proc reverse(box) precondition: box->x' * chain(x'); postcondition: box->y' * chain(y');
    { i := box.next; box.next := nil; j := nil;
      while i != nil do k := i.next; i.next := j; j := i; i := k od;
      box.next := j }";

pub(crate) const WALK: &str = "fields: next;
    proc walk(x) precondition: chain(x); postcondition: chain(x);
    { p := x; while p != nil do p := p.next od }";

pub(crate) const DISPOSE: &str = "fields: left, right;
    proc dispose(t) precondition: tree(t); postcondition: emp;
    { if t != nil then l := t.left; r := t.right; dispose(l); dispose(r); free(t) fi }";

#[test]
fn the_cases_of_an_invariant_merge() {
    twins(REVERSE, ("i.next := j;", ""));
    let found = invariants(&proof(&read(REVERSE)), Syntax::Cyclist);
    assert_eq!(found, ["box->nil * chain[k1](i) * chain[k2](j)"]);
}

#[test]
fn a_missing_segment_is_conjectured() {
    twins(WALK, ("p != nil", "*"));
    let descend = "fields: left, right;
        proc descend(t) precondition: tree(t); postcondition: tree(t);
        { p := t; while p != nil do if * then p := p.left else p := p.right fi od }";
    twins(descend, ("p := p.right", "q := p.left; p.right := q; p := q"));
}

#[test]
fn a_segment_is_unfolded_from_its_far_end() {
    let there_and_back = "fields: next, prev;
        proc f(x) precondition: both(x,nil); postcondition: both(x,nil);
        { p := x; last := nil; while p != nil do last := p; p := p.next od;
          while last != nil do last := last.prev od }";
    twins(there_and_back, ("last := last.prev", "last := last.next; last := last.prev"));
    twins(
        "fields: next; precondition: back(x,nil); while x != nil do x := x.next od",
        ("x != nil", "*"),
    );
}

#[test]
fn an_acyclic_segment_grows_only_towards_what_is_outside() {
    let text = "fields: next;
        proc f(x, y, z) precondition: seg(x,y) * y->z * seg(z,nil); postcondition: seg(x,z) * seg(z,nil); { skip }";
    assert!(is_proved(text));
    assert!(!is_proved(&text.replace(" * seg(z,nil)", "")));
}

#[test]
fn recursion_descends_and_frees_all() {
    twins(DISPOSE, ("dispose(r); ", ""));
    twins(DISPOSE, ("dispose(l); dispose(r); free(t)", "dispose(t)"));
    twins(DISPOSE, ("free(t)", "free(t); free(t)"));
}

#[test]
fn a_call_may_meet_any_of_several_contracts() {
    let text = "fields: next;
        proc clear(x) precondition: x=nil; postcondition: emp; precondition: x->y'; postcondition: x->nil;
        { if x != nil then x.next := nil fi }
        proc main(x) precondition: chain(x); postcondition: chain(x) * chain(rest'); { clear(x) }";
    twins(text, ("if x != nil then x.next := nil fi", "x.next := nil"));
    twins(text, (" * chain(rest')", ""));
}

#[test]
fn a_caller_never_counts_on_a_contract_that_is_not_proved() {
    let text = "fields: next;
        proc make(box) precondition: box->x'; postcondition: box->y' * y'->nil; { skip }
        proc main(box) precondition: box->x'; postcondition: box->z';
        { make(box); y := box.next; free(y) }";
    let reduction = proof(&read(text)).reduction;
    assert!(reduction.checks.values().all(|standing| matches!(standing, Standing::Unknown(_))));
}

#[test]
fn summaries_and_their_labels_are_inferred() {
    let text = "fields: next;
        proc copy(x, box) { if x = nil then box.next := nil
          else t := x.next; copy(t, box); t := box.next; n := new(); n.next := t; box.next := n fi }
        proc kill(x) { if x != nil then t := x.next; free(x); kill(t) fi }
        proc main(x) precondition: chain(x); postcondition: emp;
        { if x != nil then box := new(); t := x.next; copy(t, box); y := box.next; free(box);
            kill(x); main(y) fi }";
    twins(text, ("t := x.next; copy(t, box); y", "copy(x, box); y"));
}

#[test]
fn a_written_label_is_carried_round_a_loop() {
    let text = REVERSE.replace("chain(x')", "chain[a](x')").replace("chain(y')", "chain[a](y')");
    twins(&text, ("j := nil;", "j := new(); j.next := nil;"));
}

#[test]
fn loops_nest() {
    let pairs = "fields: next;
        proc f(x) precondition: chain(x); postcondition: chain(x);
        { p := x; while p != nil do q := p.next; while q != nil do q := q.next od; p := p.next od }";
    twins(pairs, ("; p := p.next od", " od"));
    let trees = "fields: left, right; precondition: forest(x);
        while x != nil do t := x.left; while t != nil do if * then t := t.left else t := t.right fi od; x := x.right od";
    twins(trees, ("t != nil", "*"));
}

#[test]
fn a_hint_is_neither_trusted_nor_needed() {
    let hinted = WALK.replace("p := x;", "p := x; assert(p->nil);");
    twins(&hinted, ("p := x; assert(p->nil);", "p := x; assert(p->nil); p.next := nil;"));
}

#[test]
fn a_hint_can_give_an_invariant_that_is_not_found() {
    let text = "fields: next; proc f(x) precondition: even(x,nil); postcondition: even(x,nil);
        { p := x; while p != nil do p := p.next; p := p.next; assert(even(x,p) * even(p,nil)) od }";
    let reduction = proof(&read(text)).reduction;
    assert!(reduction.procedures.iter().all(|standing| *standing == Standing::Proved));
}

#[test]
fn paths_that_meet_are_not_multiplied() {
    let choices = "if * then y := x else y := nil fi; ".repeat(60);
    twins(&WALK.replace("p := x;", &format!("{choices} p := y;")), ("y := nil", "free(x)"));
}

#[test]
fn a_loop_that_does_not_descend_is_left_to_be_ranked() {
    let program = read(&WALK.replace("p := p.next", "if * then p := p.next fi"));
    let check = program.procedures[0].loops[0].termination.unwrap();
    let reduction = proof(&program).reduction;
    assert_eq!(reduction.left(), [check].into());
    let procedure = &reduction.program.procedures[0];
    assert!(procedure.termination_checks().any(|it| it == check));
    assert!(procedure.commands.iter().all(|it| !matches!(it.action, Action::Fail(_))));
}
