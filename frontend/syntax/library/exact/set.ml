(* Sets as trees, for a program that could tell them from lists. *)

type t = Set of elt Tree.t

let empty = Set Tree.Leaf
let is_empty (Set s) = s = Tree.Leaf
let singleton x = Set (Tree.single x)
let elements (Set s) = Tree.to_list s
let cardinal set = List.length (elements set)
let find_opt x (Set s) = Tree.find (fun y -> Ord.compare x y) s
let mem x set = find_opt x set <> None
let add x (Set s) = Set (Tree.add Ord.compare x s)
let remove x (Set s) = Set (Tree.update (fun y -> Ord.compare x y) (fun _ -> None) s)
let iter f set = List.iter f (elements set)
let fold f set total = List.fold_left (fun total x -> f x total) total (elements set)
let for_all holds (Set s) = not (Tree.exists (fun x -> not (holds x)) s)
let exists holds (Set s) = Tree.exists holds s
let filter holds (Set s) = Set (Tree.filter holds s)
let partition holds (Set s) = let yes, no = Tree.partition holds s in (Set yes, Set no)

let of_list l =
  if List.length l <= 5 then List.fold_left (fun set x -> add x set) empty l
  else Set (Tree.of_sorted (Sorting.merge_sort true Ord.compare l))

let map f set = filter_map (fun x -> Some (f x)) set
let filter_map f (Set s) = Set (Tree.image Ord.compare f s)
let union (Set a) (Set b) = Set (Tree.union Ord.compare a b)
let inter (Set a) (Set b) = Set (Tree.select Ord.compare true a b)
let diff (Set a) (Set b) = Set (Tree.select Ord.compare false a b)
let subset (Set a) (Set b) = Tree.subset Ord.compare a b
let disjoint (Set a) (Set b) = Tree.disjoint Ord.compare a b
let compare a b = List.compare Ord.compare (elements a) (elements b)
let min_elt_opt (Set s) = Tree.first s
let max_elt_opt (Set s) = Tree.last s
let to_seq set = List.to_seq (elements set)
