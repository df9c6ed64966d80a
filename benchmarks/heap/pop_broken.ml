type node = Nil | Node of { mutable data : int; mutable next : node }
external free : node -> unit = "%ignore"

(*@ predicate list (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)

(* Like pop.ml, but a field is read after the cell is freed. *)
let pop x =
  match x with
  | Nil -> assert false
  | Node c ->
      let top = c.data in
      free x;
      (top, c.next)
(*@ (top, rest) = pop x [s : int list]
    requires list x s && s <> []
    ensures  exists t. list rest t && s = top :: t *)
