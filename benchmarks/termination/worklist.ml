(* Visits a tree with an explicit stack of the subtrees that are left. *)
type tree = Leaf | Node of tree * tree

let rec leaves count = function
  | [] -> count
  | Leaf :: rest -> leaves (count + 1) rest
  | Node (left, right) :: rest -> leaves count (left :: right :: rest)

let main t = ignore (leaves 0 [ t ])
