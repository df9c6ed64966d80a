(* Rare constructs, whose meaning is not the one that a reader would guess. *)
let log = ref ""
let p name value = log := !log ^ name; value
let order expected = assert (!log = expected); log := ""

(* Outside a contract this is an ordinary operator. *)
let ( <-> ) a b = a - b
let () = assert (3 <-> 1 = 2)

(* With an attribute, a `let` is no `match`. *)
let () =
  let [ _ ], _ = [ p "a" 1 ], p "b" 2 in order "ab";
  let[@warning "-8"] [ _ ], _ = [ p "a" 1 ], p "b" 2 in order "ba";
  let [ _ ], _ = [ p "a" 1 ], p "b" 2 [@@warning "-8"] in order "ba";
  let [ _ ], _ = [ p "a" 1 ], p "b" 2 [@warning "-8"] in order "ab"

module Twice = struct
  type a = A | B and b = B | A
  type c = { x : int; y : int } and d = { y : int; x : int }
  let () = assert (A < B && { x = 1; y = 2 } < { x = 2; y = 1 })
end
let () = assert Twice.(B < A && { x = 1; y = 2 } > { x = 2; y = 1 })

type ring = { before : int; mutable next : ring; after : int }
let rec ring =
  { before = p "a" 1; next = { before = p "b" 1; next = ring; after = p "c" 1 }; after = p "d" 1 }
let () = order "dcba"; assert (ring.next.next == ring)

let fresh () =
  let exception E in
  let module M : sig exception F end = struct exception F = E end in
  (M.F, function M.F -> true | _ -> false)
let () = let (a, is_a), (b, _) = fresh (), fresh () in assert (is_a a && not (is_a b))

let () = assert (Printf.sprintf "%3t%-3a%3c" (fun () -> "a") (fun () s -> s) "b" 'c' = "abc")

let optional ?a x = x + 1
let () = assert (Lazy.is_val (lazy optional) && not (Lazy.is_val (lazy (optional : int -> int))))

(* {%name|*) let () = assert false (* |} {%name tag|*) |} |tag} '\065'"*)" '\x41'"*)" *)

let column f = try f (); 0 with Match_failure (_, _, at) | Assert_failure (_, _, at) -> at
let ( let* ) value rest = rest value
let labelled ~a:(Some ()) ~b:(Some ()) = ()
let defaulted () ?a:([ () ] = []) () = ()
let constant ?a:(1 : int = 2) () = ()
let () =
  assert (column (fun () -> labelled ~a:None ~b:None) = 13);
  assert (column (fun () -> labelled ~a:(Some ()) ~b:None) = 26);
  assert (column (fun () -> defaulted () ()) = 17);
  assert (column (fun () -> constant ()) = 17);
  assert (column (fun () -> List.(assert false)) = 34);
  assert (column (fun () -> let (1 : int) = 2 in ()) = 33);
  assert (column (fun () -> let* Some () = None in ()) = 51)

(* A callback with a state of its own can tell in which order a set is visited. *)
module Numbers = Set.Make (Int)
let rising () = let last = ref 0 in fun x -> let is_more = x > !last in last := x; is_more
let () = assert (not (Numbers.for_all (rising ()) (Numbers.of_list [ 2; 1; 3 ])))

exception Break
let () = let own = Break in assert Sys.(own <> Break)
