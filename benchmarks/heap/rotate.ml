type tree = Empty | Branch of { mutable left : tree; mutable right : tree }

(*@ predicate tree (t : tree) (n : int) =
       t = Empty && n = 0
    || exists l r a b. t |-> Branch { left = l; right = r } ** tree l a ** tree r b && n = a + b + 1 *)

(* A right rotation, where there is a left child to lift. *)
let rotate t =
  match t with
  | Empty -> t
  | Branch top -> (
      let pivot = top.left in
      match pivot with
      | Empty -> t
      | Branch p ->
          top.left <- p.right;
          p.right <- t;
          pivot)
(*@ r = rotate t [n : int]
    requires tree t n
    ensures  tree r n *)
