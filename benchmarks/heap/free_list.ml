type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate cells (x : node) (n : int) =
       x = Nil && n = 0
    || exists d y m. x |-> Node { data = d; next = y } ** cells y m && n = m + 1 *)

(* A pool hands out a spare cell if it has one, and allocates otherwise. *)
let acquire pool used v =
  match pool with
  | Nil -> (Nil, Node { data = v; next = used })
  | Node c ->
      let spare = c.next in
      c.data <- v;
      c.next <- used;
      (spare, pool)
(*@ (spare, busy) = acquire pool used v [m : int] [n : int]
    requires cells pool m ** cells used n
    ensures  exists k. cells spare k ** cells busy (n + 1) && k <= m *)
