//! Programs that are proved, each with a small change after which it must not be.

use hornpipe_logic::Cause;

use crate::prove_all;

#[track_caller]
fn twins(program: &str, right: &str, wrong: &str) {
    assert_eq!(prove_all(program).err(), None);
    assert_eq!(program.matches(right).count(), 1);
    let broken = prove_all(&program.replace(right, wrong));
    assert!(matches!(broken, Err(Cause::GaveUp(_))), "{broken:?}");
}

#[test]
fn silence_is_in_no_effect() {
    let program = "let rec f () : unit = event \"A\"; f ()
        (*@ f ()
            emits A^w *)";
    twins(program, "event \"A\";", "");
}

#[test]
fn a_silent_run_has_a_finite_trace() {
    let program = "let f () = event \"A\"; event \"B\"; while true do () done
        (*@ f ()
            satisfies always (A -> eventually B) *)";
    twins(program, "event \"B\"; while true do () done", "while true do () done; event \"B\"");
}

#[test]
fn an_event_before_each_call_does_not_end_a_recursion() {
    let program = "let rec f n = if n > 0 then (event \"A\"; f (n - 1)) else event \"Done\"
        (*@ f n
            emits A^* . Done *)";
    twins(program, "(n - 1)", "n");
}

#[test]
fn each_round_of_an_omega_must_end() {
    let program = "let rec f n : unit =
          if n > 0 && Random.bool () then (event \"Read\"; f (n - 1)) else (event \"Write\"; f (read_int ()))
        (*@ f n
            emits (_^* . Write)^w *)";
    twins(program, "n > 0 &&", "");
}

#[test]
fn a_recursion_counts_on_its_way_back() {
    let program = "let rec f n = if n > 0 then (event \"Push\"; f (n - 1); event \"Pop\")
        (*@ f n
            requires n >= 0
            emits Push^n . Pop^n *)";
    twins(program, "Pop^n", "Pop^(n + 1)");
}

#[test]
fn an_exception_cuts_a_trace_short() {
    let program = "let f n =
          event \"Lock\";
          Fun.protect ~finally:(fun () -> event \"Unlock\") (fun () -> if n < 0 then raise Exit)
        (*@ f n
            raises Exit
            emits Lock . Unlock *)";
    twins(program, "event \"Lock\";", "event \"Lock\"; if n = 7 then raise Exit;");
}

#[test]
fn exit_ends_the_trace() {
    let program = "let rec check n = if n < 0 then exit 1 else if n > 0 then check (n - 1)
        let f n = check n; event \"Lock\"; event \"Unlock\"
        (*@ f n
            CLAUSE *)";
    for clause in ["emits emp | Lock . Unlock", "satisfies always (Lock -> eventually Unlock)"] {
        let program = program.replace("CLAUSE", clause);
        twins(&program, "check n; event \"Lock\";", "event \"Lock\"; check n;");
    }
}

#[test]
fn a_run_that_exits_is_within_a_case_of_the_effect() {
    let program =
        "let f n = if n < 0 then exit 0; event \"Open\"; for _ = 1 to n do event \"Read\" done
        (*@ f n
            emits n < 0 && emp || Open . Read^n *)";
    twins(
        program,
        "if n < 0 then exit 0; event \"Open\";",
        "event \"Open\"; if n < 0 then exit 0;",
    );
}

#[test]
fn lists_count_by_their_length() {
    let program = "let f a b = List.iter (fun _ -> event \"A\") (a @ List.rev b)
        (*@ f a b
            emits A^(length a + length b) *)";
    twins(program, "a @ List.rev b", "a @ List.rev a");
}

#[test]
fn a_state_variable_drives_a_protocol() {
    let program = "type state = Idle | Busy of int
        let rec step s : unit = match s with
          | Idle -> event \"Ask\"; step (Busy (Random.int 10))
          | Busy 0 -> event \"Reply\"; step Idle
          | Busy k -> event \"Work\"; step (Busy (k - 1))
        let main () = step Idle
        (*@ main ()
            satisfies always (Ask -> eventually Reply) *)";
    twins(program, "(k - 1)", "k");
}

#[test]
fn a_global_has_its_value_at_each_call() {
    let program = "let is_open = ref false
        let use () = if not !is_open then (event \"Open\"; is_open := true); event \"Use\"
        (*@ use ()
            emits Open . Use *)";
    twins(program, "ref false", "ref true");
}

#[test]
fn a_history_is_counted() {
    let program = "let rec loop i = event \"Send\"; if Random.bool () then loop (i + 1)
        (*@ loop i
            after Ready . Send^i *)";
    twins(program, "(i + 1)", "(i + 2)");
}

#[test]
fn the_entry_of_a_contract_has_a_history_of_its_own() {
    let program = "let () = event \"Init\"
        let use () = event \"Use\"
        (*@ use ()
            after Init . _^* *)
        let main () = use ()
        (*@ main ()
            after Init . Use^*
            emits Use *)";
    twins(program, "after Init . Use^*", "");
}

#[test]
fn a_contract_that_a_monitor_cannot_follow_is_entailed() {
    let program =
        "let f n m = for _ = 1 to m do event \"A\" done; for _ = 1 to n do event \"A\" done
        (*@ f n m
            requires n >= 0 && m >= 0
            emits (A | B)^* . A^n *)";
    assert!(prove_all(program).unwrap()[0].is_forward);
    assert!(prove_all(&program.replace("1 to n", "2 to n")).is_err());
}
