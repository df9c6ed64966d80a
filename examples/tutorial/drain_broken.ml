type node = Nil | Node of { mutable data : int; mutable next : node }
external free : node -> unit = "%ignore"

(*@ predicate list (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)

let rec drain x =
  match x with
  | Nil -> 0
  | Node c ->
      free x;
      1 + drain c.next
(*@ n = drain x [s : int list]
    requires list x s
    ensures  emp && n = length s *)
