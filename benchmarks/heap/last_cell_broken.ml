type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate list (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)

(* Like last_cell.ml, but the new cell is never linked in. *)
let rec push_back x v =
  match x with
  | Nil -> Node { data = v; next = Nil }
  | Node c -> ignore (push_back c.next v); x
(*@ r = push_back x v [s : int list]
    requires list x s
    ensures  list r (s @ [v]) *)
