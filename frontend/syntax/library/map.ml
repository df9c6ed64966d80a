(* The body of Map.Make (Ord): lists of bindings in increasing order of their keys. See also
   exact/map.ml. *)

type key = Ord.t
type 'a t = Map of (key * 'a) list

let empty = Map []
let is_empty (Map l) = l = []
let singleton key value = Map [ (key, value) ]
let bindings (Map l) = l
let cardinal (Map l) = List.length l

let find_opt key (Map l) =
  let rec look = function
    | [] -> None
    | (k, value) :: rest -> if Ord.compare key k = 0 then Some value else look rest
  in
  look l

let find key map = Internal.found (find_opt key map)
let mem key map = find_opt key map <> None

let update key change (Map l) =
  let before rest = function Some value -> (key, value) :: rest | None -> rest in
  let rec go = function
    | [] -> before [] (change None)
    | ((k, value) as binding) :: rest as l ->
        let c = Ord.compare key k in
        if c > 0 then binding :: go rest
        else if c = 0 then before rest (change (Some value)) else before l (change None)
  in
  Map (go l)

let add key value map = update key (fun _ -> Some value) map
let remove key map = update key (fun _ -> None) map
let iter f (Map l) = List.iter (fun (key, value) -> f key value) l
let fold f (Map l) total = List.fold_left (fun total (key, value) -> f key value total) total l
let for_all holds (Map l) = List.for_all (fun (key, value) -> holds key value) l
let exists holds (Map l) = List.exists (fun (key, value) -> holds key value) l
let filter holds (Map l) = Map (List.filter (fun (key, value) -> holds key value) l)

let filter_map f (Map l) =
  Map (List.filter_map (fun (key, value) -> Option.map (fun v -> (key, v)) (f key value)) l)

let partition holds (Map l) =
  let yes, no = List.partition (fun (key, value) -> holds key value) l in (Map yes, Map no)

let mapi f (Map l) = Map (List.map (fun (key, value) -> (key, f key value)) l)
let map f m = mapi (fun _ value -> f value) m

let union combine first second =
  fold (fun key b -> update key (function Some a -> combine key a b | None -> Some b)) second first

let equal same (Map a) (Map b : 'a t) =
  List.equal (fun (k, (x : 'a)) (l, y) -> Ord.compare k l = 0 && same x y) a b

let min_binding_opt (Map l) = match l with [] -> None | binding :: _ -> Some binding
let max_binding_opt (Map l) = min_binding_opt (Map (List.rev l))
let min_binding map = Internal.found (min_binding_opt map)
let max_binding map = Internal.found (max_binding_opt map)
let choose_opt map = min_binding_opt map
let choose map = min_binding map
let to_seq (Map l) = List.to_seq l
let add_seq more map = Seq.fold_left (fun map (key, value) -> add key value map) map more
let of_seq all = add_seq all empty

(* Not modelled: merge compare split find_first find_first_opt find_last find_last_opt to_rev_seq
   to_seq_from *)
