type node = Nil | Node of { mutable data : int; mutable next : node }
external free : node -> unit = "%ignore"

(*@ predicate cells (x : node) (n : int) =
       x = Nil && n = 0
    || exists d y m. x |-> Node { data = d; next = y } ** cells y m && n = m + 1 *)

(* Frees a list in a loop, and counts its cells. *)
let drain x =
  let at = ref x and count = ref 0 in
  while !at != Nil do
    match !at with
    | Nil -> assert false
    | Node c ->
        let cell = !at in
        at := c.next;
        free cell;
        incr count
  done;
  !count
(*@ r = drain x [n : int]
    requires cells x n
    ensures  emp && r = n *)
