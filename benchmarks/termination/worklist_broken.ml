(* Like worklist.ml, but a node stays on the stack. *)
type tree = Leaf | Node of tree * tree

let rec leaves count = function
  | [] -> count
  | Leaf :: rest -> leaves (count + 1) rest
  | (Node (left, _) as node) :: rest -> leaves count (left :: node :: rest)

let main t = ignore (leaves 0 [ t ])
