(* A queue with pointers to its first and last cells: first in, first out. *)

type node = Nil | Node of { mutable data : int; mutable next : node }
type queue = { mutable head : node; mutable tail : node }
external free : node -> unit = "%ignore"

(*@ predicate segment (x : node) (y : node) (s : int list) =
       x = y && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** segment n y t && s = d :: t *)

(*@ predicate queue (q : queue) (s : int list) =
       q |-> { head = Nil; tail = Nil } && s = []
    || exists h l f d. q |-> { head = h; tail = l } ** segment h l f
         ** l |-> Node { data = d; next = Nil } && s = f @ [d] *)

let create () = { head = Nil; tail = Nil }
(*@ q = create ()
    requires emp
    ensures queue q [] *)

let push q v =
  let cell = Node { data = v; next = Nil } in
  (match q.tail with Nil -> q.head <- cell | Node last -> last.next <- cell);
  q.tail <- cell
(*@ push q v [s : int list]
    requires queue q s
    ensures queue q (s @ [v]) *)

let pop q =
  match q.head with
  | Nil -> assert false
  | Node first as cell ->
      let v = first.data in
      q.head <- first.next;
      if cell == q.tail then q.tail <- Nil;
      free cell;
      v
(*@ v = pop q [s : int list]
    requires queue q s && s <> []
    ensures exists t. queue q t && s = v :: t *)
