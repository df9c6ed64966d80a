type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate cells (x : node) (n : int) =
       x = Nil && n = 0
    || exists d y m. x |-> Node { data = d; next = y } ** cells y m && n = m + 1 *)

(* Swaps each cell with its neighbour, by changing links only. *)
let rec swap_pairs x =
  match x with
  | Nil -> Nil
  | Node a -> (
      let y = a.next in
      match y with
      | Nil -> x
      | Node b ->
          a.next <- swap_pairs b.next;
          b.next <- x;
          y)
(*@ r = swap_pairs x [n : int]
    requires cells x n
    ensures  cells r n *)
