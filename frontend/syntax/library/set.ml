(* The body of Set.Make (Ord): lists in increasing order. See also exact/set.ml. *)

type elt = Ord.t
type t = Set of elt list

let empty = Set []
let is_empty (Set l) = l = []
let singleton x = Set [ x ]
let elements (Set l) = l
let cardinal (Set l) = List.length l
let find_opt x (Set l) = List.find_opt (fun y -> Ord.compare x y = 0) l
let find x set = Internal.found (find_opt x set)
let mem x (Set l) = List.exists (fun y -> Ord.compare x y = 0) l
let add x set = if mem x set then set else Set (Internal.insert Ord.compare x (elements set))
let iter f (Set l) = List.iter f l
let fold f (Set l) total = List.fold_left (fun total x -> f x total) total l
let for_all holds (Set l) = List.for_all holds l
let exists holds (Set l) = List.exists holds l
let filter holds (Set l) = Set (List.filter holds l)
let partition holds (Set l) = let yes, no = List.partition holds l in (Set yes, Set no)
let remove x set = filter (fun y -> Ord.compare x y <> 0) set
let of_list l = List.fold_left (fun set x -> add x set) empty l
let map f (Set l) = of_list (List.map f l)
let filter_map f (Set l) = of_list (List.filter_map f l)
let union a b = fold add b a
let inter a b = filter (fun x -> mem x b) a
let diff a b = filter (fun x -> not (mem x b)) a
let subset a b = for_all (fun x -> mem x b) a
let disjoint a b = is_empty (inter a b)
let compare (Set a) (Set b) = List.compare Ord.compare a b
let equal a b = compare a b = 0
let min_elt_opt (Set l) = match l with [] -> None | x :: _ -> Some x
let max_elt_opt (Set l) = min_elt_opt (Set (List.rev l))
let min_elt set = Internal.found (min_elt_opt set)
let max_elt set = Internal.found (max_elt_opt set)
let choose_opt set = min_elt_opt set
let choose set = min_elt set
let to_seq (Set l) = List.to_seq l
let add_seq more set = Seq.fold_left (fun set x -> add x set) set more
let of_seq all = add_seq all empty

(* Not modelled: split find_first find_first_opt find_last find_last_opt to_rev_seq to_seq_from *)
