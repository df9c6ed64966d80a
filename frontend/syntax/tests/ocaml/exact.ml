(* As in library.ml, but each line could tell a simple model of the library from OCaml's own code. *)
let log = ref []
let see x = log := x :: !log; x
let attempt f = log := []; let outcome = try Ok (f ()) with e -> Error e in (outcome, List.fold_left (fun sum x -> (31 * sum + x) mod 1000003) 0 !log)
let over inputs f = List.map (fun x -> attempt (fun () -> f x)) inputs
let pairs seed n = List.init n (fun i -> ((seed * 7 + i * i * seed + i * 5) mod 23, 100 * seed + i))
let lists f = over [ 0; 1; 2; 3; 4; 5; 6; 7; 11; 13; 24 ] (fun n -> f (pairs (n + 1) n))
let triples f = over (List.init 27 Fun.id) (fun n -> f [ (n mod 3, 0); (n / 3 mod 3, 1); (n / 9, 2) ])
let by_key (a, i) (b, j) = ignore (see (1000 * i + j)); compare (a : int) b
let erratic (a, i) (b, j) = ignore (see (1000 * i + j)); (a + 2 * b + i) mod 3 - 1
let odd (k, i) = ignore (see i); k mod 2 = 1
let arrays sort = lists (fun l -> let a = Array.of_list l in (try sort a with Exit -> ()); a)
let impatient a b = if List.length !log > 20 then raise Exit else by_key a b
module Key = struct type t = int * int let compare = by_key end
module S = Set.Make (Key)
module M = Map.Make (Key)
module Keyed = Set.Make (struct type t = int * int let compare (a, _) (b, _) = compare a b end)
module Ints = Set.Make (Int)
module IntMap = Map.Make (Int)
let sizes = [ (0, 3); (1, 9); (9, 1); (5, 6); (20, 7); (7, 20); (24, 24) ]
let sets f = over sizes (fun (m, n) -> let a = S.of_list (pairs 1 m) and b = S.of_seq (List.to_seq (pairs 2 n)) in f a b)
let map seed n = M.of_seq (List.to_seq (List.map (fun key -> (key, snd key mod 2)) (pairs seed n)))
let maps f = over sizes (fun (m, n) -> f (map 1 m) (map 2 n))
let shape s = ignore (S.for_all (fun (_, i) -> see i >= 0) s); List.iter (fun (k, _) -> ignore (see k)) (S.elements s)
let outline m = ignore (M.exists (fun (_, i) _ -> see i < 0) m); List.iter (fun ((k, _), v) -> ignore (see (k + 50 * v))) (M.bindings m)
let queues f = over [ 1; 2; 3 ] (fun n -> let q = Queue.of_seq (List.to_seq (List.init n Fun.id)) in f q; List.of_seq (Queue.to_seq q))

lists (List.sort by_key), lists (List.stable_sort erratic), triples (List.fast_sort by_key)
lists (List.sort_uniq by_key), lists (List.sort_uniq erratic), triples (List.sort_uniq by_key)
List.sort (fun (a, _) (_, b) -> compare a b) [ (3, 0); (0, 2); (1, 1); (2, 5); (0, 0) ]
List.sort (fun (a, _) (b, _) -> compare b a) (pairs 3 24), List.stable_sort (fun a b -> fst a - fst b) (pairs 5 24)
let a = Keyed.of_seq (List.to_seq (pairs 1 20)) and b = Keyed.of_seq (List.to_seq (pairs 2 9)) in Keyed.(elements (inter a b), elements (inter b a), elements (diff a b), find_opt (7, 0) a)
Keyed.elements (Keyed.union (Keyed.singleton (0, 1)) (Keyed.of_seq (List.to_seq [ (0, 2); (1, 1); (2, 2) ])))
List.sort_uniq (fun (a, _) (b, _) -> compare a b) [ (0, 1); (0, 2); (0, 3) ]
List.map (fun x -> 1. /. x > 0.) (List.sort_uniq compare [ 0.; -0.; -0. ])
let uniq l = List.sort_uniq compare l in List.map (fun x -> 1. /. x > 0.) (uniq [ 0.; -0.; -0. ])
let first = ref 0 in let a = [| first; ref 0; ref 0 |] in Array.sort compare a; incr first; Array.map ( ! ) a
arrays (Array.sort by_key), arrays (Array.sort erratic), arrays (Array.sort impatient)
arrays (Array.stable_sort by_key), arrays (Array.fast_sort erratic), arrays (Array.stable_sort impatient)
sets (fun a b -> shape (S.union a b)), sets (fun a b -> shape (S.inter a b)), sets (fun a b -> shape (S.diff a b))
sets S.subset, sets S.disjoint, sets S.compare, sets (fun a b -> S.subset (S.inter a b) b), sets (fun a b -> S.disjoint (S.diff a b) b)
sets (fun a b -> shape (S.fold S.remove a b)), sets (fun a _ -> shape (S.filter odd a)), sets (fun _ b -> let yes, no = S.partition odd b in (shape yes, shape no))
sets (fun a _ -> shape (S.map (fun (k, i) -> (k * k mod 11, see i + 1)) a)), sets (fun a _ -> shape (S.filter_map (fun (k, i) -> if odd (k, i) then Some (k / 3, i + 1) else None) a))
sets (fun a _ -> S.(find_opt (7, 0) a, mem (13, 0) a, cardinal a, is_empty a, min_elt_opt a, max_elt_opt a, List.of_seq (to_seq a), iter (fun x -> ignore (odd x)) a))
sets (fun a _ -> shape (S.filter (fun (k, _) -> k <> 13) a)), maps (fun a _ -> outline (M.filter_map (fun _ v -> Some v) a))
maps (fun a b -> outline (M.union (fun key x y -> if odd key then Some (x + y) else None) a b)), maps (M.equal (fun x y -> see x = y))
maps (fun a b -> outline (M.fold (fun key _ -> M.remove key) a b)), maps (fun a b -> outline (M.fold M.add a b)), maps (fun a _ -> outline (M.update (7, 0) Fun.id a))
maps (fun a _ -> outline (M.filter (fun key _ -> odd key) a)), maps (fun a _ -> outline (M.map see a)), maps (fun _ b -> outline (snd (M.partition (fun key _ -> odd key) b)))
maps (fun a _ -> M.(find_opt (7, 0) a, cardinal a, is_empty a, min_binding_opt a, max_binding_opt a, List.of_seq (to_seq a), for_all (fun key _ -> odd key) a, iter (fun _ v -> ignore (see v)) (singleton (0, 0) 1)))
attempt (fun () -> Ints.exists (fun x -> 6 / x > 0) (Ints.of_list [ 0; 1; 2 ]))
attempt (fun () -> let m = IntMap.of_seq (List.to_seq [ (1, 1); (2, 2); (3, 3) ]) in IntMap.bindings (IntMap.union (fun k _ _ -> Some (see k)) m m))
let q = Queue.create () in Queue.add 1 q; Queue.add 2 q; attempt (fun () -> Queue.iter (fun x -> if see x = 1 then Queue.add 3 q) q)
let q = Queue.create () and n = ref 0 in Queue.add (fun () -> Queue.add (fun () -> incr n) q) q; Queue.add ignore q; Queue.iter (fun job -> job ()) q; !n
queues (fun q -> Queue.iter (fun x -> if see x < 4 then Queue.add (x + 2) q) q), queues (fun q -> Queue.fold (fun () _ -> ignore (see (Queue.take q))) () q)
queues (fun q -> let s = Queue.to_seq q and r = Queue.copy q in Queue.transfer r q; Seq.iter (fun x -> ignore (see x)) s; ignore (see (Queue.length r + Queue.peek q))), queues (fun q -> Queue.transfer q q)
List.mem nan [ nan ], List.assoc_opt [ nan ] [ ([ nan ], 1) ], Array.mem nan [| nan |], List.length (List.remove_assoc nan [ (nan, 1) ])
let t = Hashtbl.create 1 in Hashtbl.add t nan 1; Hashtbl.replace t nan 2; Hashtbl.(find_all t nan, mem t nan)
List.map int_of_string_opt [ "0u4611686018427387903"; "0u4611686018427387904"; "-0u4611686018427387904"; "-0u9223372036854775807"; "0u9223372036854775808"; "0u92233720368547758070" ]
