//! Proves OCaml programs that have no cells, so that they are their own heap-free programs.

mod damage;
mod invariants;

use std::time::{Duration, Instant};

use hornpipe_chc::Strategy;
use hornpipe_content::Contents;
use hornpipe_core::Inlining;
use hornpipe_logic::pointer::Program;
use hornpipe_syntax::{Options, Source};

/// Functions for contracts, and one for programs.
const PRELUDE: &str = "
let rec sorted = function a :: (b :: _ as rest) -> a <= b && sorted rest | _ -> true
let rec sum = function [] -> 0 | d :: t -> d + sum t
let rec positives = function [] -> [] | d :: t -> if d > 0 then d :: positives t else positives t
let rec merge (a : int list) b = match a, b with
  | [], _ -> b | _, [] -> a
  | x :: s, y :: t -> if x <= y then x :: merge s b else y :: merge a t
type tree = Leaf | Fork of tree * int * tree
let rec elements = function Leaf -> [] | Fork (l, k, r) -> elements l @ k :: elements r
let rec onto a (b : int list) = match a with [] -> b | d :: t -> onto t (d :: b)
let () = ()
";

const REVERSAL: &str = "let f s = onto s [] (*@ r = f s requires emp ensures emp && r = rev s *)";

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(300)
}

fn program(text: &str) -> Program {
    let source = Source { name: "test.ml".into(), bytes: format!("{PRELUDE}{text}").into() };
    let core = hornpipe_syntax::compile(&[source], &Options::default()).unwrap();
    hornpipe_core::specialise(&core, Inlining::Eager).unwrap()
}

fn prove(program: &Program) -> Contents {
    let mut horn = |system: &_, deadline| hornpipe_chc::solve(system, Strategy::Auto, deadline).0;
    hornpipe_content::prove(program, deadline(), &mut horn).unwrap()
}
