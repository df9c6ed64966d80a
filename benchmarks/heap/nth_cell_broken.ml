type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate cells (x : node) (n : int) =
       x = Nil && n = 0
    || exists d y m. x |-> Node { data = d; next = y } ** cells y m && n = m + 1 *)

(* Like nth_cell.ml, but the length itself is allowed as an index. *)
let rec nth x i =
  match x with
  | Nil -> assert false
  | Node c -> if i = 0 then c.data else nth c.next (i - 1)
(*@ v = nth x i [n : int]
    requires cells x n && 0 <= i <= n
    ensures  cells x n *)
