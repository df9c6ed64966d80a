(* Turns 1 2 3 4 5 into 1 5 2 4 3. It recurses on the result of [reverse], so
   under --termination the proof has to know that this is no longer than before. *)

type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate list (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)

let rec sum = function [] -> 0 | d :: t -> d + sum t

let reverse x =
  let todo = ref x and reversed = ref Nil in
  while !todo != Nil do
    match !todo with
    | Nil -> assert false
    | Node c ->
        let rest = c.next in
        c.next <- !reversed;
        reversed := !todo;
        todo := rest
  done;
  !reversed
(*@ r = reverse x [s : int list]
    requires list x s
    ensures list r (rev s) *)

let rec shuffle x =
  match x with
  | Nil -> ()
  | Node c ->
      c.next <- reverse c.next;
      shuffle c.next
(*@ shuffle x [s : int list]
    requires list x s
    ensures exists t. list x t && length t = length s && sum t = sum s *)
