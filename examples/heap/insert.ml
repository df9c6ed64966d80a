(* Inserts into a sorted list, in place. The result is what insertion gives on
   immutable lists, and it is sorted. *)

type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate list (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)

let rec sorted = function
  | a :: (b :: _ as rest) -> a <= b && sorted rest
  | _ -> true

let rec inserted s (v : int) =
  match s with
  | d :: t when d < v -> d :: inserted t v
  | _ -> v :: s

let rec insert x v =
  match x with
  | Node c when c.data < v ->
      c.next <- insert c.next v;
      x
  | _ -> Node { data = v; next = x }
(*@ r = insert x v [s : int list]
    requires list x s && sorted s
    ensures exists t. list r t && t = inserted s v && sorted t && length t = length s + 1 *)
