//! Contracts hold or fail on the runs that they should.

use super::*;

const DISCARDED: &str = "Stopped(Discarded)";

/// The outcome of the entry of a contract.
fn entry(text: &str, answers: &[i64]) -> String {
    outcome(text, &program(text), answers)
}

#[test]
fn an_entry_assumes_requires_and_checks_ensures() {
    let text = "let half n = n / 2;; (*@ r = half n requires n >= -2 ensures 0 <= r <= n *)";
    assert_eq!(entry(text, &[5]), "2");
    assert_eq!(entry(text, &[-3]), DISCARDED);
    assert_eq!(entry(text, &[-2]), "fails at ensures 0 <= r <= n");
}

#[test]
fn every_reference_checks_requires() {
    let text = "let rec down n = if n = 0 then 0 else down (n - 2) (*@ down n requires n >= 0 *)
                let main n = if n > 0 then down n else List.hd (List.map down [ n ])";
    assert_eq!(call(text, &["4"]), "0");
    assert_eq!(call(text, &["3"]), "fails at down (n - 2)");
    assert_eq!(call(text, &["-2"]), "fails at down");
}

#[test]
fn no_handler_hides_a_broken_contract() {
    let text = "let f n = n (*@ requires n > 0 *) let main n = try f n with _ -> 0";
    assert_eq!(call(text, &["0"]), "fails at f n");
}

#[test]
fn raises_allows_just_what_it_lists() {
    let text =
        "let f n = if n = 0 then raise Exit else if n = 1 then failwith \"\" else raise Not_found
                (*@ f n raises Exit, Failure *)";
    assert_eq!([0, 1, 2].map(|n| entry(text, &[n])), ["()", "()", "fails at raise Not_found"]);
}

#[test]
fn a_partial_term_proves_nothing() {
    let text = "let f n = n (*@ r = f n requires 6 / n > 0 ensures 6 / (r - 1) > 0 raises Division_by_zero *) let main n = f n";
    assert_eq!(entry(text, &[0]), "fails at 6 / n");
    assert_eq!(entry(text, &[1]), "fails at ensures 6 / (r - 1) > 0");
    assert_eq!(call(text, &["0"]), "fails at f n");
}

#[test]
fn connectives_bind_as_documented() {
    for (formula, holds) in [
        ("not n = 2", true),
        ("not n = 1 || false", false),
        ("false && false -> false", true),
        ("false -> false -> false", true),
        ("0 < n < 1", false),
        ("(0 < n) = true", true),
        ("n = 2 <-> false", true),
        ("length (rev [ n ] @ [ 2 ]) = length [| 1; 2 |] = length \"ab\"", true),
        ("(match [ n ] with [] -> false | x :: _ -> x = 1) -> r = 1", true),
    ] {
        let text = format!("let f n = n + 0 (*@ r = f n ensures {formula} *)");
        assert_eq!(entry(&text, &[1]) == "1", holds, "{formula}");
    }
}

#[test]
fn a_quantifier_is_a_choice_or_a_loop() {
    let chosen = "let f n = n + 0 (*@ r = f n ensures forall i. i > r -> i > 3 *)";
    assert_eq!(entry(chosen, &[2, 4]), "2");
    assert!(entry(chosen, &[2, 3]).starts_with("fails"));

    let sorted = "let f n = ignore (n + 0) (*@ f n requires forall i j. 0 <= i < j < 3 -> [| 1; n; 3 |].(i) <= [| 1; n; 3 |].(j) *)";
    assert_eq!([0, 2, 4].map(|n| entry(sorted, &[n])), [DISCARDED, "()", DISCARDED]);

    let square = "let f n = n + 0 (*@ r = f n ensures exists i. i >= 0 && r >= i && i * i = r *)";
    assert_eq!([0, 1, 9].map(|n| entry(square, &[n])), ["0", "1", "9"]);
    assert!(entry(square, &[8]).starts_with("fails"));
}

#[test]
fn old_reads_the_state_before_the_call() {
    let text = |ensures| {
        format!(
            "let total = ref 0
             let bump a k = incr total; if k < Array.length a then a.(k) <- a.(k) + 1
             (*@ bump a k ensures {ensures} *)
             let main k = bump [| 5; 7 |] k"
        )
    };
    for (ensures, holds) in [
        ("!total = old !total + 1", true),
        ("!total = !(old total)", false),
        ("k < length a -> a.(k) = old a.(k) + 1", true),
        ("a.(0) = old a.(k) + 1", false),
        ("exists i. 0 <= i < length a && (k = 2 || a.(i) = old a.(i) + 1)", true),
        ("a = old a", false),
        ("try old a.(9) < 0 with Invalid_argument _ -> true", true),
    ] {
        assert_eq!(
            ["0", "2"].iter().all(|k| call(&text(ensures), &[k]) == "()"),
            holds,
            "{ensures}"
        );
    }
}

#[test]
fn a_contract_sees_through_its_modules_signature() {
    let text = "module M : sig type t val make : int -> t val get : t -> int end = struct
                  type t = int
                  let make n = n
                  let get t = t (*@ r = get t requires t > 0 *)
                end
                let main n = M.get (M.make n)";
    assert_eq!(["1", "0"].map(|n| call(text, &[n])), ["1", "fails at M.get (M.make n)"]);
    assert_eq!(entry(text, &[0]), DISCARDED);
}

#[test]
fn a_clause_that_may_not_end_hides_no_failure() {
    for clause in ["requires even n", "ensures even n", "ensures knot (Knot (fun k -> knot k))"] {
        let text = format!(
            "let rec even n = n = 0 || (n <> 1 && even (n - 2))
             type knot = Knot of (knot -> bool) let knot (Knot f as k) = f k
             let f n = n + 0 (*@ f n {clause} *)
             let () = assert (f (-2) > 0)"
        );
        assert_eq!(entry(&text, &[0]), "fails at assert (f (-2) > 0)", "{clause}");
    }
    let text = "let rec even n = n = 0 || (n <> 1 && even (n - 2))
                let f n = n + 0 (*@ f n ensures even n *)";
    assert_eq!(entry(text, &[3, 1]), "fails at ensures even n");
    assert_eq!([entry(text, &[4, 1]), entry(text, &[3, 0])], [DISCARDED, "3"]);
}

#[test]
fn a_clause_that_plainly_ends_is_checked_in_line() {
    let text = "let rec sorted = function a :: (b :: _ as rest) -> a <= b && sorted rest | _ -> true
                let sum a = let s = ref 0 in for i = 0 to Array.length a - 1 do s := !s + a.(i) done; !s
                let f n = [ 1; n ] (*@ r = f n ensures sorted r && List.mem (sum [| n |]) r *)";
    assert_eq!(entry(text, &[2]), "[1; 2]");
    assert!(entry(text, &[0]).starts_with("fails at ensures"));
}

#[test]
fn a_quantifier_up_to_max_int_ends() {
    let text =
        "let f () = assert false (*@ requires forall i. max_int - 1 <= i <= max_int -> i <> 0 *)";
    assert_eq!(entry(text, &[]), "fails at assert false");
}

#[test]
fn a_bound_waits_for_its_guards() {
    for (formula, holds) in [
        ("forall i. length m > 9 -> 0 <= i < m.(9).(0) -> false", true),
        ("forall i j. 0 <= i < length m && 0 <= j < length m.(i) -> m.(i).(j) > 0", true),
        ("forall i j. 0 <= i < length m && 0 <= j < length m.(i) -> m.(i).(j) < 3", false),
        ("forall i. 0 <= i < m.(9).(0) -> true", false),
        ("forall i. m.(9).(0) > 0 && 0 <= i < -1 -> true", false),
        ("forall i. false && 0 <= i < fst calls () -> false", true),
        ("forall i. false && 0 <= i < Array.unsafe_get m.(0) 9 -> false", true),
    ] {
        let text = format!(
            "let m = [| [| 1 |]; [| 2; 3 |] |] let calls = ((fun () : int -> raise Exit), 0)
            let main () = () (*@ ensures ({formula}) <-> true *)"
        );
        assert_eq!(call(&text, &[]) == "()", holds, "{formula}");
    }
}
