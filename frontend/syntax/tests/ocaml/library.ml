(* Each line after the empty one is run by the interpreter, and OCaml must get the same value. *)
let log = ref []
let see x = log := x :: !log; x
let attempt f = log := []; let outcome = try Ok (f ()) with e -> Error e in (outcome, !log)
let over inputs f = List.map (fun x -> attempt (fun () -> f x)) inputs
let lists f = over [ []; [ 2 ]; [ 3; 1; 2; 1 ] ] f
let two_lists f = over [ ([], []); ([ 1; 2 ], [ 1; 3 ]); ([ 1; 2 ], [ 1 ]); ([ 2 ], [ 2; 0 ]) ] (fun (a, b) -> f a b)
let arrays f = lists (fun l -> f (Array.of_list l))
let two_arrays f = two_lists (fun a b -> f (Array.of_list a) (Array.of_list b))
let ints f = over [ -2; -1; 0; 1; 3; 4; 256 ] f
let ranges f = over [ (-1, 1); (0, -1); (0, 0); (0, 3); (1, 2); (1, 3); (3, 0); (4, 0) ] (fun (a, b) -> f a b)
let strings f = over [ ""; "a"; " Ab,c,,\t"; "'\"\\\n\200" ] f
let options f = over [ None; Some 1 ] f
let results f = over [ Ok 1; Error 2 ] f
let odd x = see x mod 2 = 1
let next x = see x + 1
let minus a b = see a - b
let half x = if odd x then None else Some (x / 2)
let pairs = [ (1, 'a'); (0, 'b'); (1, 'c'); (3, 'd') ]
let by_key (a, _) (b, _) = compare a b
module M = Map.Make (Int)
module S = Set.Make (Int)
let maps f = lists (fun l -> f (M.of_seq (List.to_seq (List.mapi (fun i k -> (k, i)) l))))
let sets f = two_lists (fun a b -> f (S.of_list a) (S.of_list b))

ints (fun n -> (7 / n, -7 mod n)), ints (fun n -> (abs n, lnot n, min n 1, max n 1, pred n, n land 5, n asr 1))
ints char_of_int, ints Char.chr, over [ 'a'; 'Z'; '\''; '"'; '\200' ] Char.(fun c -> (escaped c, uppercase_ascii c, lowercase_ascii c, compare c 'b'))
over [ ""; "-"; "+7"; "-0"; "1_0"; "_1"; "1a"; "0x1F"; "-0b11"; "0o8"; "0x"; "0u9"; " 1" ] int_of_string
over [ "4611686018427387903"; "4611686018427387904"; "-4611686018427387904"; "-4611686018427387905"; "99999999999999999999" ] int_of_string_opt
over [ "true"; "False" ] bool_of_string, Bool.(to_string true, to_int true, compare true false), Int.(compare 2 1, neg 1, rem 7 2)
lists List.length, lists List.hd, lists List.tl, lists List.rev, lists (fun l -> List.concat [ l; [ 0 ]; l ])
ints (List.nth [ 1; 2; 3; 4 ]), ints (List.nth_opt [ 1; 2; 3; 4 ]), ints (List.compare_length_with [ 1 ]), ints (fun n -> List.init (min n 3) next)
two_lists List.compare_lengths, two_lists List.rev_append, two_lists ( @ ), two_lists List.combine, List.split pairs
two_lists (List.equal (fun a b -> see a = b)), two_lists (List.compare minus), two_lists (List.merge minus)
lists (List.iter (fun x -> ignore (see x))), lists (List.iteri (fun i x -> ignore (see (i * x)))), lists (List.map next), lists (List.mapi minus)
lists (List.rev_map next), lists (List.filter_map half), lists (List.concat_map (fun x -> [ see x; x ])), lists (List.find_map half)
lists (List.fold_left minus 0), lists (fun l -> List.fold_right minus l 0), lists (List.fold_left_map (fun a x -> (a + see x, a)) 0)
two_lists (List.iter2 (fun a b -> ignore (minus a b))), two_lists (List.map2 minus), two_lists (List.rev_map2 minus)
two_lists (List.fold_left2 (fun t a b -> t + minus a b) 0), two_lists (fun a b -> List.fold_right2 (fun a b t -> t + minus a b) a b 0)
two_lists (List.for_all2 (fun a b -> see a = b)), two_lists (List.exists2 (fun a b -> see a <> b)), lists (List.for_all odd), lists (List.exists odd)
lists (List.mem 1), lists (List.memq 2), lists (List.find odd), lists (List.find_opt odd), lists (List.filter odd), lists (List.filteri (fun i _ -> odd i))
lists (List.partition odd), lists (List.partition_map (fun x -> if odd x then Either.Left x else Either.right (-x)))
ints (fun k -> List.assoc k pairs), ints (fun k -> List.(assoc_opt k pairs, mem_assoc k pairs, assq_opt k pairs)), List.remove_assoc 1 pairs
List.sort by_key pairs, List.stable_sort by_key pairs, lists (List.sort_uniq compare), lists (fun l -> List.of_seq (List.to_seq l))
ints (fun n -> Array.make (min n 3) 0), ints (fun n -> Array.init (min n 3) next), ints (Array.get [| 1; 2; 3 |]), ints (fun i -> [| 1 |].(i) <- 0)
ranges (fun a b -> Array.make_matrix a b 0), ranges (Array.sub [| 1; 2; 3 |]), ranges (fun i n -> let a = [| 1; 2; 3 |] in Array.fill a i n 0; a)
ranges (fun i n -> let a = [| 1; 2; 3; 4 |] in Array.blit a i a 1 n; a), ranges (fun i n -> let a = [| 1; 2; 3; 4 |] in Array.blit a i a 0 n; a)
arrays Array.copy, arrays Array.to_list, two_arrays Array.append, two_arrays (fun a b -> Array.concat [ a; b; a ]), two_arrays Array.combine
arrays (Array.iter (fun x -> ignore (see x))), arrays (Array.map next), arrays (Array.mapi minus), arrays (Array.fold_left minus 0), arrays (fun a -> Array.fold_right minus a 0)
two_arrays (Array.iter2 (fun a b -> ignore (minus a b))), two_arrays (Array.map2 minus), two_arrays (Array.for_all2 ( = )), two_arrays (Array.exists2 ( <> ))
arrays (Array.for_all odd), arrays (Array.exists odd), arrays (Array.mem 1), arrays (Array.find_opt odd), arrays (Array.find_map half), Array.split (Array.of_list pairs)
arrays (fun a -> Array.sort compare a; a), arrays (Array.fold_left_map (fun a x -> (a + see x, a)) 0), arrays (fun a -> Array.of_seq (Array.to_seqi a))
ints (fun n -> String.make (min n 3) 'x'), ints (fun n -> String.init (min n 3) (fun i -> Char.chr (65 + see i))), ints (String.get "abc"), ranges (String.sub "abc")
strings String.trim, strings String.escaped, strings (String.split_on_char ','), strings (fun s -> String.concat "-" [ s; s ]), strings (String.compare "a")
strings String.(fun s -> (uppercase_ascii s, lowercase_ascii s, capitalize_ascii s, uncapitalize_ascii s, starts_with ~prefix:"a" s, ends_with ~suffix:"\t" s))
strings (fun s -> String.index s ','), strings (fun s -> String.rindex s ','), strings (fun s -> String.contains s 'a'), strings (fun s -> String.of_seq (String.to_seq s))
ints (fun i -> String.index_from "aba" i 'a'), ints (fun i -> String.rindex_from "aba" i 'a'), ints (fun i -> String.index_from_opt "aba" i 'b'), ints (fun i -> String.rindex_from_opt "aba" i 'b')
strings (String.fold_left (fun n c -> n + Char.code c) 0), strings (fun s -> String.fold_right List.cons s []), strings (String.exists (( = ) 'b'))
options Option.get, options (Option.map next), options (fun o -> Option.(bind o half, join (Some o), to_list o, to_result ~none:0 o, is_some o))
options (fun o -> Option.(equal ( = ) o None, compare Stdlib.compare o None, compare Stdlib.compare None o, compare Stdlib.compare o (Some 2)))
results Result.get_ok, results Result.get_error, results (fun r -> Result.(map next r, map_error next r, to_option r, fold ~ok:succ ~error:pred r, compare ~ok:minus ~error:minus r (Ok 0)))
ints (fun n -> Fun.protect ~finally:(fun () -> ignore (see 0)) (fun () -> 6 / see n)), Fun.(flip ( - ) 1 2, const 1 2, negate not true)
lists (fun l -> List.to_seq l |> Seq.map next |> Seq.filter odd |> Seq.flat_map (fun x -> Seq.(append (return x) (cons 0 empty))) |> List.of_seq)
lists (fun l -> let s = Stack.of_seq (List.to_seq l) in Stack.push 9 (Stack.copy s); let x = Stack.pop s in (x, Stack.top_opt s, Stack.length s, Stack.fold minus 0 s))
lists (fun l -> let q = Queue.of_seq (List.to_seq l) and r = Queue.create () in let x = Queue.take q in Queue.add 9 r; Queue.transfer q r; (x, Queue.is_empty q, Queue.peek r, Queue.fold minus 0 r))
ints (fun k -> let t = Hashtbl.create 1 in List.iter (fun (k, v) -> Hashtbl.add t k v) pairs; Hashtbl.replace t 1 'z'; Hashtbl.remove t 0; Hashtbl.(find t k, find_all t k, length t))
ints (fun i -> let b = Buffer.create 1 in Buffer.add_string b "ab"; Buffer.add_char b 'c'; (Buffer.nth b i, Buffer.contents b))
ints (fun n -> let l = lazy (6 / see n) in let before = Lazy.is_val l in (try ignore (Lazy.force l) with _ -> ()); (before, Lazy.force l))
let x = 1 in Lazy.(is_val (lazy 1), is_val (lazy x), is_val (lazy (None : int option)), is_val (lazy []), is_val (lazy ()), is_val (lazy (fun y -> y)), is_val (lazy (x + 1)), is_val (lazy (Some 1)), is_val (lazy (1, 2)), is_val (lazy 1.5))
maps M.bindings, maps (M.find 1), maps M.max_binding, maps M.choose_opt, maps (fun m -> M.fold (fun k v t -> minus k v + t) m 0), maps (fun m -> M.(bindings (map next (remove 2 m))))
maps (fun m -> M.(bindings (union (fun _ a b -> if a = b then None else Some (a - b)) m (add 3 0 (singleton 2 7))))), maps (fun m -> M.(cardinal (filter (fun k _ -> k > 1) m)))
sets (fun a b -> S.(elements (union a b), elements (inter a b), elements (diff a b), subset b a, compare a b, equal a b, disjoint a b)), sets (fun a _ -> S.min_elt a)
ints (fun n -> Printf.sprintf "%d|%4d|%-4i|%04d|%x|%%|%b|%c|%3s|%S" n n n n n (n > 0) 'c' "s" "\n"), Printf.sprintf "%f %.1f %7.0f %a" 0.5 0.25 2.5 (fun () -> string_of_int) 1
string_of_float 1., truncate (-2.5), Float.(abs (-1.), to_int pi, is_nan nan), infinity > max_float, epsilon_float +. 1. > 1.
let rec nest n escape = let exception Out of int in try if n = 0 then escape () else nest (n - 1) (if n = 2 then fun () -> raise (Out n) else escape) with Out m -> (n, m) in nest 3 (fun () -> (0, 0))
over [ -2.5; 0.5; 3. ] Float.(fun x -> (round x, trunc x, is_integer x, rem x 2., min x 1., max x 1., to_int (100. *. (tan x +. atan x +. atan2 x 2.))))
Float.(is_nan (min 1. nan), is_nan (max nan 1.), 1. /. min 0. (-0.) < 0., to_int (100. *. (asin 0.5 +. acos 0.2 +. log10 5.)))
ints (fun i -> let b = Bytes.of_string "abc" in Bytes.set (Bytes.copy b) 0 'y'; Bytes.set b i 'x'; Bytes.to_string b), ints (fun n -> Bytes.(length (make n 'a')))
