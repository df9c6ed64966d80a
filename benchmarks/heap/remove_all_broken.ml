type node = Nil | Node of { mutable data : int; mutable next : node }
external free : node -> unit = "%ignore"

(*@ predicate cells (x : node) (n : int) =
       x = Nil && n = 0
    || exists d y m. x |-> Node { data = d; next = y } ** cells y m && n = m + 1 *)

(* Like remove_all.ml, but removed cells leak. *)
let rec remove v x =
  match x with
  | Nil -> Nil
  | Node c ->
      let rest = remove v c.next in
      if c.data = v then rest else (c.next <- rest; x)
(*@ r = remove v x [n : int]
    requires cells x n
    ensures  exists m. cells r m && m <= n *)
