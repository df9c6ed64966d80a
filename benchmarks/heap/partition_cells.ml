type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate cells (x : node) (n : int) =
       x = Nil && n = 0
    || exists d y m. x |-> Node { data = d; next = y } ** cells y m && n = m + 1 *)

(* Sorts the cells of a list into those below a pivot and the others. *)
let rec partition pivot x =
  match x with
  | Nil -> (Nil, Nil)
  | Node c ->
      let low, high = partition pivot c.next in
      if c.data < pivot then (c.next <- low; (x, high)) else (c.next <- high; (low, x))
(*@ (low, high) = partition pivot x [n : int]
    requires cells x n
    ensures  exists a b. cells low a ** cells high b && a + b = n *)
