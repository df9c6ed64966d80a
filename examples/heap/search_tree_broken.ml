(* A key that is already there goes in again. *)

type tree = Leaf | Fork of { mutable left : tree; mutable key : int; mutable right : tree }

(*@ predicate search_tree (t : tree) (low : int) (high : int) (s : int list) =
       t = Leaf && s = []
    || exists l k r a b. t |-> Fork { left = l; key = k; right = r }
         ** search_tree l low k a ** search_tree r k high b && low < k < high && s = a @ k :: b *)

let rec mem s (k : int) = match s with [] -> false | d :: t -> d = k || mem t k

let rec insert t v =
  match t with
  | Leaf -> Fork { left = Leaf; key = v; right = Leaf }
  | Fork f ->
      if v < f.key then f.left <- insert f.left v
      else f.right <- insert f.right v;
      t
(*@ r = insert t v [low : int] [high : int] [s : int list] [k : int]
    requires search_tree t low high s && low < v < high
    ensures exists u. search_tree r low high u && mem u k = (mem s k || k = v) *)
