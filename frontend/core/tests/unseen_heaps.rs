//! The entry of a heap contract may start from heaps that no clause describes.

use hornpipe_core::{Encoding, translate};
use hornpipe_syntax::{Options, Source, compile};

fn refusal(text: &str) -> Option<String> {
    let source = Source { name: "a.ml".into(), bytes: text.into() };
    let program = compile(&[source], &Options::default()).unwrap();
    translate(&program, Encoding::Exact).err().map(|refusal| refusal.message)
}

#[test]
fn a_cycle_may_pass_through_a_type_parameter() {
    let program = |held: &str| {
        format!(
            "type 'a t = C of 'a
             {held}
             let f a = match a with C (U b) -> assert (a != b) | _ -> ()
             (*@ f a requires a |-> C (U a) ensures emp *)"
        )
    };
    for held in ["type u = E | U of u t", "type 'a v = 'a t type u = E | U of u v"] {
        assert_eq!(refusal(&program(held)).as_deref(), Some("cells whose links are not mutable"));
    }
}

#[test]
fn a_cell_of_the_top_level_may_have_changed() {
    let program = |global: &str, cell: &str| {
        format!(
            "type 'a c = {{ mutable d : int; e : 'a list }}
             let g = {global}
             let f () = assert (({cell}).d = 0)
             (*@ f () [k : int] requires {cell} |-> {{ d = k }} ensures emp *)"
        )
    };
    let hidden = "let c = { d = 0; e = [1] } in fun () -> c";
    for (global, cell) in
        [("{ d = 0; e = [1] }", "g"), ("{ d = 0; e = [] }", "g"), (hidden, "g ()")]
    {
        assert_eq!(
            refusal(&program(global, cell)).as_deref(),
            Some("a global that may hold cells")
        );
    }
}

#[test]
fn other_globals_and_mutable_links_are_no_obstacle() {
    let program = "type 'a c = { v : 'a; mutable next : 'a c option }
        let count = ref 0
        let f x = incr count; x.next <- None
        (*@ f x requires x |-> { next = _ } ensures x |-> { next = None } *)";
    assert_eq!(refusal(program), None);
}
