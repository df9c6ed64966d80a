//! Heap and temporal contracts: how they are read, and what a run makes of them.

use hornpipe_core::interpret::{Stop, Undetermined};
use hornpipe_core::{CheckKind, Encoding, ListFunction, translate};
use hornpipe_logic::effect::{Printer, Syntax};

use super::rejection::assert_rejected;
use super::*;

const LIST: &str = "
    type node = Nil | Node of { mutable data : int; mutable next : node }
    (*@ predicate list (x : node) (s : int list) = x = Nil && s = []
        || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)
    let rec make = function [] -> Nil | d :: t -> Node { data = d; next = make t }\n";
const FREE: &str = "external free : node -> unit = \"%ignore\"\n";
const EVENT: &str = "external event : string -> unit = \"%ignore\"\n";

/// What `main` gives on these arguments: a value, or a breach and the text of its check.
fn ending(text: &str, arguments: &[&str]) -> String {
    let arguments: Vec<_> = arguments.iter().map(ToString::to_string).collect();
    let program = compile_call(&[source("a.ml", text)], &Options::default(), &arguments);
    let program = program.unwrap_or_else(|error| panic!("{error} in {text}"));
    well_formed::assert_well_formed(&program);
    match run(&program, &[0; 64]) {
        Ending::Returned(value) => value,
        Ending::Failed(failure, _) => {
            let breach = failure.breach.map_or("Raises".into(), |breach| format!("{breach:?}"));
            let breach = breach.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty());
            let breach: Vec<_> = breach.filter(|word| !["Misuse", "Some"].contains(word)).collect();
            let breach = if breach.contains(&"Freed") { "Freed".into() } else { breach.join(" ") };
            format!("{breach}: {}", text_at(text, program.checks[failure.check].span))
        }
        stopped => format!("{stopped:?}"),
    }
}

/// Whether `ensures` holds of `x`, which has these elements, when `main` changes nothing.
fn ensures(definitions: &str, formula: &str, elements: &str) -> String {
    let contract = format!("(*@ main x [s : int list] requires list x s ensures {formula} *)");
    let text = format!("{LIST} {definitions} let main (x : node) = () {contract}");
    ending(&text, &[&format!("make {elements}")]).split(':').next().unwrap().into()
}

#[test]
fn mistakes_are_rejected_at_their_place() {
    let f = format!("{LIST}let f x y = ()");
    for (contract, words) in [
        ("[s : int list] requires list x s «&&» list y s", "`&&` cannot join two heap formulas"),
        ("requires list x [] «requires emp»", "nor can two clauses"),
        ("requires not «(list x [])»", "monotone"),
        ("requires «list x []» -> emp", "monotone"),
        ("ensures emp && (forall i. 0 <= i < 2 -> «list x [i]»)", "monotone"),
        ("requires list x «s»", "unbound value `s`"),
        ("requires «list x»", "takes 2 arguments but is given 1"),
        ("requires x |-> «Nil»", "must be followed by a record, or a constructor with fields"),
        ("requires x |-> Node { «rest» = y }", "has no field `rest`"),
        ("requires x |-> Node { data = «true» }", "`bool` but `int`"),
        ("[«y» : int]", "appears twice"),
        ("emits A . «.» B", "an event was expected, not `.`"),
        ("emits A «B»", "`.`, `|` or a power was expected"),
        ("emits (A . B «»", "`)` was expected"),
        ("emits A^ «-»1", "`*`, `w`, a number, a variable or `(term)`"),
        ("emits A^«n»", "unbound value `n`"),
        ("emits A^«result»", "unbound value `result`"),
        ("emits «x > 0»", "this case has no events"),
        ("emits A && «B»", "already has its events"),
        ("emits «k» > 0 && A", "unbound value `k`"),
        ("satisfies always «x»", "an event was expected, not `x`"),
        ("satisfies A «B»", "an operator was expected"),
    ] {
        let marked = format!("{f} (*@ f x y {contract} *)").replace("«» *)", "«*)»");
        assert_rejected(&marked, words);
    }
    for (marked, words) in [
        ("(*@ predicate p (x : int) = x = 0 || not «(p x)» *)", "monotone"),
        ("(*@ predicate p x = emp and q x = («p x» <-> x) *)", "monotone"),
        ("let f () = () (*@ f () emits A^«*)»", "write `^* )`"),
        ("«external event : int -> unit = \"%ignore\"»", "`string -> unit`"),
        ("«external free : int list -> unit = \"%ignore\"»", "cannot be a cell"),
        ("external free : 'a -> unit = \"%ignore\" let f () = «free 1»", "cannot be a cell"),
        ("let x = «_»", "unexpected `_`"),
    ] {
        assert_rejected(marked, words);
    }
    let noisy = "let g () = event \"A\"; 1 let f () = () (*@ f () emits A^(«g ()») *)";
    assert_rejected(&format!("{EVENT}{noisy}"), "cannot emit or free");
}

#[test]
fn effects_and_formulas_bind_as_documented() {
    let read = |clause: &str| {
        let program = program(&format!("let f n m = ignore (n + m) (*@ f n m {clause} *)"));
        let specification = &program.specifications.raw[0];
        let names = ["a", "b", "c"].map(String::from);
        let printer = Printer { syntax: Syntax::Contract, names: &names };
        let effects = specification.emits.iter().map(|(traces, _)| printer.effect(&traces.effect));
        effects.chain(specification.satisfies.iter().map(|it| it.0.to_string())).collect::<String>()
    };
    for (clause, same) in [
        ("emits A.B^*|C", "emits (A . (B^* )) | C"),
        ("emits A^2.B^n._^w", "emits (A^2) . (B^(n)) . (_^w)"),
        ("emits n > 0 && A | B || C", "emits ((n > 0) && (A | B)) || C"),
        ("emits \"A\" . emp | bot", "emits A"),
        ("emits (n > 0 || m > 0) && List.length [n] = 1 && A", "emits n > 0 && A"),
        (
            "satisfies not A until B && C || A -> B",
            "satisfies ((((not A) until B) && C) || A) -> B",
        ),
    ] {
        assert_eq!(read(clause), read(same));
    }
    assert_ne!(read("emits A . B^2"), read("emits (A . B)^2"));
}

#[test]
fn events_that_are_never_emitted_get_a_warning() {
    let warned = |code: &str| {
        let text = format!("{EVENT}{code} (*@ f n emits Open . Clsoe | Clsoe satisfies Raed *)");
        let warnings = program(&text).warnings;
        warnings.iter().map(|it| text_at(&text, it.span).to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(warned("let f n = event \"Open\"; ignore \"Raed\""), ["Clsoe", "Raed"]);
    assert_eq!(warned("let f n = event (if n then \"Open\" else \"Raed\")"), ["Clsoe"]);
    assert_eq!(warned("let f n = event n"), [""; 0]);
}

#[test]
fn only_the_uses_of_cells_are_checks() {
    let uses = |code: &str| {
        let text = format!("{LIST}{code}");
        let checks = program(&text).checks.into_iter().filter(|it| it.kind == CheckKind::Access);
        checks.map(|check| text_at(&text, check.span).to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(uses("let f x y = match x with Node _ -> x == y | Nil -> y <> Nil"), [""; 0]);
    assert_eq!(uses("let f x = match x with Node { data = 1 } -> 1 | _ -> 0"), ["x"]);
    assert_eq!(uses("let eq a b = a = b let f x = eq 1 x"), [""; 0]);
    assert_eq!(uses("let eq a b = a = b let f x = eq [x] [Nil]"), ["a = b"]);
}

#[test]
fn list_functions_are_known_by_their_origin() {
    let known = |code: &str| {
        let program = program(code);
        program.variables.indices().filter_map(|var| program.list_function(var)).collect::<Vec<_>>()
    };
    let contract = "let f () = () (*@ f () [s : int list] requires length (rev s) = 0 *)";
    assert_eq!(known(contract), [ListFunction::Length, ListFunction::Reverse]);
    assert_eq!(known(&format!("let rev s = s let length _ = 0 {contract}")), []);
}

#[test]
fn cells_are_not_misused() {
    let with = |body: &str| {
        let main = format!("let main () = let x = make [1; 2] in {body}");
        ending(&format!("{LIST}{FREE}let data (Node c) = c.data {main}"), &[])
    };
    assert_eq!(
        with("free x; x != Nil && x <> Nil && (match x with Node _ -> true | _ -> false)"),
        "true"
    );
    assert_eq!(with("free x; data x"), "Freed: c.data");
    assert_eq!(with("free x; x = make [1; 2]"), "Freed: x = make [1; 2]");
    assert_eq!(with("free x; try free (Fun.id x) with _ -> ()"), "Freed: free (Fun.id x)");
    assert_eq!(with("free Nil"), "Constant: free Nil");
    let two_kinds = "type t = A of int | B of int external free : t -> unit = \"%ignore\"
        let main x = free x; match x with A _ -> 0 | _ -> 1";
    assert_eq!(ending(two_kinds, &["B 1"]), "Freed: x");
}

#[test]
fn a_call_has_only_the_cells_of_its_requires() {
    let text = |requires: &str, ensures: &str| {
        format!(
            "{LIST}{FREE}let f x = match x with Node {{ next = Node n }} -> n.data | _ -> 0
             (*@ f x [n : node] [s : int list] requires {requires} ensures {ensures} *)
             let main x = let r = f x in free x; r"
        )
    };
    let on_two = |requires, ensures| ending(&text(requires, ensures), &["make [1; 2]"]);
    assert_eq!(on_two("list x s", "list x s"), "2");
    assert_eq!(on_two("x |-> Node { next = n }", "emp"), "Foreign: n.data");
    assert_eq!(on_two("list x s", "x |-> Node _"), "Leak 1: ensures x |-> Node _");
    assert_eq!(on_two("list x s ** list x s", "emp"), "Unmet Shared: f x");
}

#[test]
fn values_flow_both_ways_through_formulas() {
    let (holds, fails) = ("()", "Unmet None");
    let segment = "(*@ predicate seg x y s = x = y && s = []
                       || exists z t d. seg x z t ** z |-> Node { data = d; next = y } && s = t @ [d] *)";
    let parity = "(*@ predicate even x = x = Nil || exists n. x |-> Node { next = n } ** odd n
                      and odd x = exists n. x |-> Node { next = n; _ } ** even n *)";
    let sized = "(*@ predicate sized x n = if n = 0 then x = Nil
                       else exists y. x |-> Node { next = y } ** sized y (n - 1) *)";
    let rising = "(*@ predicate above x (low : int) = x = Nil
                       || exists d n. x |-> Node { data = d; next = n } ** above n d && low < d *)";
    let positive = "(*@ predicate pos (n : int) = n > 0 *)
                    (*@ predicate all s = s = [] || exists h t. s = h :: t && pos h && all t *)";
    for (definitions, formula, good, bad) in [
        ("", "list x (rev s)", "[1; 2; 1]", "[1; 2]"),
        ("", "exists a b. list x (a @ 7 :: b) && length a = length b", "[1; 7; 2]", "[7; 1; 2]"),
        ("", "exists a b. s = a @ b && a = b", "[1; 2; 1; 2]", "[1; 2; 2; 1]"),
        ("", "exists c. c |-> Node { data = 5; next = Nil }", "[4; 5]", "[5; 4]"),
        ("", "s <> [] -> x |-> Node { data = 1 }", "[]", "[2]"),
        ("", "list x s && List.hd s > 0", "[1]", "[]"),
        ("", "list x s && (exists i. 0 <= i < length s && List.nth s i = i)", "[3; 1]", "[3; 2]"),
        (segment, "seg x Nil (1 :: List.tl s)", "[1; 2; 3]", "[2; 2; 3]"),
        (parity, "odd x", "[1; 2; 3]", "[1; 2]"),
        (sized, "sized x 2", "[5; 6]", "[5; 6; 7]"),
        (rising, "exists low. above x low && low > 10", "[12; 20]", "[11; 20]"),
        (positive, "list x s && all s", "[1; 2]", "[1; 0]"),
    ] {
        assert_eq!(ensures(definitions, formula, good), holds, "{formula} on {good}");
        assert!(ensures(definitions, formula, bad).starts_with("Unmet"), "{formula} on {bad}");
    }
    assert_eq!(ensures("", "list x [2]", "[1]"), fails);
}

#[test]
fn old_gives_the_address_of_a_cell() {
    let text = |link: &str| {
        format!(
            "{LIST}type header = {{ mutable top : node }}
             let main h = h.top <- Node {{ data = 0; next = {link} }}
             (*@ main h requires h |-> {{ top = _ }} ensures h.top |-> Node {{ next = old h.top }} *)"
        )
    };
    assert_eq!(ending(&text("h.top"), &["{ top = make [1] }"]), "()");
    assert!(ending(&text("make [1]"), &["{ top = make [1] }"]).starts_with("Unmet None"));
    let copying = "type t = { mutable n : int } external free : t -> unit = \"%ignore\"
        let f x = x.n <- 0 (*@ f x ensures «(old x)».n >= x.n *)";
    assert_rejected(copying, "an `old` that copies a cell");
}

#[test]
fn a_guess_that_finds_nothing_is_no_failure() {
    let formula = "exists k. list x [k * k]";
    assert_eq!(ensures("", formula, "[49]"), "()");
    let undetermined = Ending::Stopped(Stop::Undetermined(Undetermined::Contract));
    assert_eq!(ensures("", formula, "[1000000]"), format!("{undetermined:?}"));
}

#[test]
fn arguments_may_be_shared_and_cyclic() {
    let text = "type cell = { mutable value : int; mutable next : cell option }
        (*@ predicate ring x = exists y. x |-> { next = Some y } ** y |-> { next = Some x } *)
        let main a b = a.value <- 5; b
        (*@ r = main a b requires ring a ensures ring a && (r = a || Some r = a.next) *)";
    let ring = "let rec a = { value = 1; next = Some b } and b = { value = 2; next = Some a }";
    assert_eq!(
        ending(text, &[ring, "a", "b"]),
        "let rec cell1 = {value = 2; next = Some {value = 5; next = Some cell1}} in cell1"
    );
    assert!(ending(text, &[ring, "a", "{ b with value = 2 }"]).starts_with("Unmet None: ensures"));
    let knot = "let rec a = { value = 1; next = Some a }";
    assert_eq!(ending(text, &[knot, "a", "a"]), "Unmet Shared: main");
}

#[test]
fn a_long_list_is_checked_in_linear_time() {
    let text = format!(
        "{LIST}let f x = x (*@ r = f x [s : int list] requires list x s ensures list r s *)
         let main n = let x = ref Nil in
           for i = 1 to n do x := Node {{ data = i; next = !x }} done; f !x != Nil"
    );
    let program = compile_call(&[source("a.ml", &text)], &Options::default(), &["5000".into()]);
    let limits = Limits { steps: 5000 * 100, ..Limits::default() };
    let ending = interpret::run(&program.unwrap(), Some(0), limits, |_| None);
    assert_eq!(ending, Ending::Returned("true".into()));
}

#[test]
fn traces_are_checked_at_every_call() {
    let with = |clause: &str, main: &str| {
        let f =
            "let rec f n = if n = 9 then raise Exit else if n <> 0 then (event \"A\"; f (n - 1))";
        ending(&format!("{EVENT}{f} (*@ f n {clause} *) let main () = {main}"), &[])
    };
    for (clause, main, expected) in [
        ("emits A^n", "f 5", "()"),
        ("emits n > 1 && A^n || n = 0 && emp", "f 3", "Trace start 2 has ended false: emits"),
        ("emits A^(n + 1)", "f 2", "Trace start 2 has ended true: emits"),
        ("emits A^3 | A^w", "f 3", "Trace start 3 has ended true: emits"),
        ("emits A^(abs n)", "f (-4)", "Trace start 0 has ended false: emits"),
        ("emits n = 0 && emp || n <> 0 && A^(n * n / n)", "f 2", "()"),
        ("emits A^n", "f 11", "Raises: raise Exit"),
        ("emits A^n", "try f 11 with Not_found -> ()", "Raises: raise Exit"),
        ("emits A^n", "try f 11 with Exit -> ()", "Trace start 2 has ended true: emits"),
        ("emits A^* ", "try f 11 with Exit -> ()", "()"),
        ("satisfies not next next A", "f (-1)", "Trace start 0 has ended false: satisfies"),
        ("satisfies eventually A", "f 1", "Trace start 1 has ended true: satisfies"),
        ("after B . A^* ", "event \"C\"; event \"B\"; f 2", "()"),
        ("after B . A^* ", "event \"B\"; event \"C\"; f 2", "History: f 2"),
        ("after B", "event \"B\"; f 1", "History: f (n - 1)"),
    ] {
        let ending = with(clause, main);
        assert!(ending.starts_with(expected), "{clause} on {main}: {ending}");
    }
}

#[test]
fn clauses_do_not_stand_for_heaps_that_they_cannot_see() {
    for text in [
        "type t = Nil | Cons of int * t let f x = () (*@ f x requires x |-> Cons (_, x) *)",
        "let g = ref 0 let f () = assert (!g = 0) (*@ f () requires g |-> { contents = 1 } *)",
    ] {
        assert!(translate(&program(text), Encoding::Sized).is_err(), "{text}");
    }
    let text = format!("{LIST}let f x = assert (x = Nil) (*@ f x requires list x [] *)");
    assert!(translate(&program(&text), Encoding::Sized).is_ok());
}
