(* Inserting into a search tree adds at most one node. *)
type tree = Leaf | Node of tree * int * tree

let rec size = function Leaf -> 0 | Node (l, _, r) -> size l + 1 + size r

let rec insert x = function
  | Leaf -> Node (Leaf, x, Leaf)
  | Node (l, y, r) as t ->
      if x < y then Node (insert x l, y, r) else if x > y then Node (l, y, insert x r) else t
(*@ u = insert x t
    ensures size t <= size u <= size t + 1 *)
