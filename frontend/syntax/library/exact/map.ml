(* Maps as trees, for a program that could tell them from lists. *)

type 'a t = Map of (key * 'a) Tree.t

let empty = Map Tree.Leaf
let is_empty (Map m) = m = Tree.Leaf
let singleton key value = Map (Tree.single (key, value))
let bindings (Map m) = Tree.to_list m
let cardinal map = List.length (bindings map)
let find_opt key (Map m) = Option.map snd (Tree.find (fun (k, _) -> Ord.compare key k) m)

(* A binding whose value stays the very same also keeps its key. *)
let update key change (Map m) =
  let rebind old =
    match old, change (Option.map snd old) with
    | _, None -> None
    | Some (_, before), Some value when before == value -> old
    | _, Some value -> Some (key, value)
  in
  Map (Tree.update (fun (k, _) -> Ord.compare key k) rebind m)

let iter f map = List.iter (fun (key, value) -> f key value) (bindings map)

let fold f map total =
  List.fold_left (fun total (key, value) -> f key value total) total (bindings map)

let for_all holds (Map m) = not (Tree.exists (fun (key, value) -> not (holds key value)) m)
let exists holds (Map m) = Tree.exists (fun (key, value) -> holds key value) m
let filter holds (Map m) = Map (Tree.filter (fun (key, value) -> holds key value) m)

let filter_map f (Map m) =
  Map (Tree.filter_map (fun (key, value) -> Option.map (fun v -> (key, v)) (f key value)) m)

let partition holds (Map m) =
  let yes, no = Tree.partition (fun (key, value) -> holds key value) m in (Map yes, Map no)

let mapi f (Map m) = Map (Tree.map (fun (key, value) -> (key, f key value)) m)

(* The shorter tree is split at the other's root, whose values are combined after both sides. *)
let union combine (Map first) (Map second) =
  let around key = Tree.split (fun (k, _) -> Ord.compare key k) in
  let rec both a b =
    match a, b with
    | Tree.Leaf, tree | tree, Tree.Leaf -> tree
    | Tree.Branch (l, (key, x), r, h), _ when h >= Tree.height b ->
        let before, found, after = around key b in
        let l = both l before in
        let r = both r after in
        let value = match found with Some (_, y) -> combine key x y | None -> Some x in
        Tree.join_opt l (Option.map (fun v -> (key, v)) value) r
    | _, Tree.Branch (l, (key, y), r, _) ->
        let before, found, after = around key a in
        let l = both before l in
        let r = both after r in
        let value = match found with Some (_, x) -> combine key x y | None -> Some y in
        Tree.join_opt l (Option.map (fun v -> (key, v)) value) r
  in
  Map (both first second)

let equal same (a : 'a t) (b : 'a t) =
  List.equal (fun (k, x) (l, y) -> Ord.compare k l = 0 && same x y) (bindings a) (bindings b)

let min_binding_opt (Map m) = Tree.first m
let max_binding_opt (Map m) = Tree.last m
let to_seq map = List.to_seq (bindings map)
