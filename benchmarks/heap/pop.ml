type node = Nil | Node of { mutable data : int; mutable next : node }
external free : node -> unit = "%ignore"

(*@ predicate list (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)

(* Takes the top off a stack that is not empty. *)
let pop x =
  match x with
  | Nil -> assert false
  | Node c ->
      let top = c.data and rest = c.next in
      free x;
      (top, rest)
(*@ (top, rest) = pop x [s : int list]
    requires list x s && s <> []
    ensures  exists t. list rest t && s = top :: t *)
