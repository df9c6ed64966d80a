type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate list (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)

(* Like copy.ml, but the tail is shared. *)
let rec copy x =
  match x with Nil -> Nil | Node c -> Node { data = c.data; next = c.next }
(*@ r = copy x [s : int list]
    requires list x s
    ensures  list x s ** list r s *)
