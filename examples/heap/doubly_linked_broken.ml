(* The cell after the one that is removed still points back to it. *)

type node = Nil | Node of { mutable prev : node; mutable data : int; mutable next : node }
external free : node -> unit = "%ignore"

(*@ predicate dlist (x : node) (before : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { prev = before; data = d; next = n } ** dlist n x t && s = d :: t *)

let rec without s (v : int) =
  match s with
  | [] -> []
  | d :: t -> if d = v then t else d :: without t v

let rec remove x v =
  match x with
  | Nil -> Nil
  | Node c when c.data = v ->
      let rest = c.next in
      free x;
      rest
  | Node c ->
      c.next <- remove c.next v;
      x
(*@ r = remove x v [before : node] [s : int list]
    requires dlist x before s
    ensures dlist r before (without s v) *)
