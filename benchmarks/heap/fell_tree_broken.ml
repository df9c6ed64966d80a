type tree = Empty | Branch of { mutable left : tree; mutable right : tree }
external free : tree -> unit = "%ignore"

(*@ predicate tree (t : tree) =
       t = Empty
    || exists l r. t |-> Branch { left = l; right = r } ** tree l ** tree r *)

(* Like fell_tree.ml, but the left subtree is freed twice. *)
let rec fell t =
  match t with
  | Empty -> ()
  | Branch b -> fell b.left; fell b.left; free t
(*@ fell t
    requires tree t
    ensures  emp *)
