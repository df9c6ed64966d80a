(* The link is read after it has been overwritten. *)

type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate list (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)

let reverse x =
  let todo = ref x and reversed = ref Nil in
  while !todo != Nil do
    match !todo with
    | Nil -> assert false
    | Node c ->
        c.next <- !reversed;
        let rest = c.next in
        reversed := !todo;
        todo := rest
  done;
  !reversed
(*@ r = reverse x [s : int list]
    requires list x s
    ensures list r (rev s) *)
