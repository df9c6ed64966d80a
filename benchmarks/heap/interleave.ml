type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate cells (x : node) (n : int) =
       x = Nil && n = 0
    || exists d y m. x |-> Node { data = d; next = y } ** cells y m && n = m + 1 *)

(* Merges two lists by taking cells from each in turn. *)
let rec interleave x y =
  match x with Nil -> y | Node c -> c.next <- interleave y c.next; x
(*@ r = interleave x y [m : int] [n : int]
    requires cells x m ** cells y n
    ensures  cells r (m + n) *)
