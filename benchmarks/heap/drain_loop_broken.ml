type node = Nil | Node of { mutable data : int; mutable next : node }
external free : node -> unit = "%ignore"

(*@ predicate cells (x : node) (n : int) =
       x = Nil && n = 0
    || exists d y m. x |-> Node { data = d; next = y } ** cells y m && n = m + 1 *)

(* Like drain_loop.ml, but the link is read after the cell is freed. *)
let drain x =
  let at = ref x and count = ref 0 in
  while !at != Nil do
    match !at with
    | Nil -> assert false
    | Node c ->
        let cell = !at in
        free cell;
        at := c.next;
        incr count
  done;
  !count
(*@ r = drain x [n : int]
    requires cells x n
    ensures  emp && r = n *)
