(* Lists, by plain structural recursion. Callbacks run in the order that OCaml's own run them. *)

type 'a t = 'a list = [] | ( :: ) of 'a * 'a list

let rec length = function [] -> 0 | _ :: rest -> 1 + length rest
let compare_lengths a b = Stdlib.compare (length a) (length b)
let compare_length_with l n = Stdlib.compare (length l) n
let cons x l = x :: l
let hd = function [] -> failwith "hd" | x :: _ -> x
let tl = function [] -> failwith "tl" | _ :: rest -> rest

let rec nth l n =
  if n < 0 then invalid_arg "List.nth"
  else match l with [] -> failwith "nth" | x :: rest -> if n = 0 then x else nth rest (n - 1)

let rec nth_opt l n =
  if n < 0 then invalid_arg "List.nth"
  else match l with [] -> None | x :: rest -> if n = 0 then Some x else nth_opt rest (n - 1)

let append front back = front @ back
let rec rev_append l onto = match l with [] -> onto | x :: rest -> rev_append rest (x :: onto)
let rev l = rev_append l []
let rec concat = function [] -> [] | l :: rest -> l @ concat rest
let flatten lists = concat lists

let init n f =
  let rec from i = if i >= n then [] else let x = f i in x :: from (i + 1) in
  if n < 0 then invalid_arg "List.init" else from 0

let rec equal same (a : 'a list) (b : 'a list) =
  match a, b with [], [] -> true | x :: a, y :: b -> same x y && equal same a b | _ -> false

let rec compare order (a : 'a list) (b : 'a list) =
  match a, b with
  | [], [] -> 0
  | [], _ -> -1
  | _, [] -> 1
  | x :: a, y :: b -> let c = order x y in if c <> 0 then c else compare order a b

let rec iter (f : 'a -> unit) = function [] -> () | x :: rest -> f x; iter f rest

let iteri (f : int -> 'a -> unit) l =
  let rec from i = function [] -> () | x :: rest -> f i x; from (i + 1) rest in
  from 0 l

let rec map f = function [] -> [] | x :: rest -> let y = f x in y :: map f rest

let mapi f l =
  let rec from i = function [] -> [] | x :: rest -> let y = f i x in y :: from (i + 1) rest in
  from 0 l

let rev_map f l = rev (map f l)

let rec filter_map f = function
  | [] -> []
  | x :: rest -> ( match f x with Some y -> y :: filter_map f rest | None -> filter_map f rest)

let rec concat_map f = function [] -> [] | x :: rest -> let l = f x in l @ concat_map f rest
let rec fold_left f total = function [] -> total | x :: rest -> fold_left f (f total x) rest
let rec fold_right f l total = match l with [] -> total | x :: rest -> f x (fold_right f rest total)

let rec fold_left_map f total = function
  | [] -> (total, [])
  | x :: rest ->
      let total, y = f total x in
      let total, ys = fold_left_map f total rest in
      (total, y :: ys)

let rec iter2 (f : 'a -> 'b -> unit) a b =
  match a, b with
  | [], [] -> ()
  | x :: a, y :: b -> f x y; iter2 f a b
  | _ -> invalid_arg "List.iter2"

let rec map2 f a b =
  match a, b with
  | [], [] -> []
  | x :: a, y :: b -> let z = f x y in z :: map2 f a b
  | _ -> invalid_arg "List.map2"

let rev_map2 f a b =
  let rec onto l a b =
    match a, b with
    | [], [] -> l
    | x :: a, y :: b -> onto (f x y :: l) a b
    | _ -> invalid_arg "List.rev_map2"
  in
  onto [] a b

let rec fold_left2 f total a b =
  match a, b with
  | [], [] -> total
  | x :: a, y :: b -> fold_left2 f (f total x y) a b
  | _ -> invalid_arg "List.fold_left2"

let rec fold_right2 f a b total =
  match a, b with
  | [], [] -> total
  | x :: a, y :: b -> f x y (fold_right2 f a b total)
  | _ -> invalid_arg "List.fold_right2"

let rec for_all holds = function [] -> true | x :: rest -> holds x && for_all holds rest
let rec exists holds = function [] -> false | x :: rest -> holds x || exists holds rest

let rec for_all2 holds a b =
  match a, b with
  | [], [] -> true
  | x :: a, y :: b -> holds x y && for_all2 holds a b
  | _ -> invalid_arg "List.for_all2"

let rec exists2 holds a b =
  match a, b with
  | [], [] -> false
  | x :: a, y :: b -> holds x y || exists2 holds a b
  | _ -> invalid_arg "List.exists2"

let rec mem wanted = function
  | [] -> false
  | x :: rest -> Internal.alike x wanted || mem wanted rest

let rec memq wanted = function [] -> false | x :: rest -> x == wanted || memq wanted rest

let rec find holds = function
  | [] -> raise Not_found
  | x :: rest -> if holds x then x else find holds rest

let rec find_opt holds = function
  | [] -> None
  | x :: rest -> if holds x then Some x else find_opt holds rest

let rec find_map f = function
  | [] -> None
  | x :: rest -> ( match f x with None -> find_map f rest | found -> found)

let rec filter holds = function
  | [] -> []
  | x :: rest -> if holds x then x :: filter holds rest else filter holds rest

let find_all holds l = filter holds l

let filteri holds l =
  let rec from i = function
    | [] -> []
    | x :: rest -> if holds i x then x :: from (i + 1) rest else from (i + 1) rest
  in
  from 0 l

let rec partition holds = function
  | [] -> ([], [])
  | x :: rest ->
      let keep = holds x in
      let yes, no = partition holds rest in
      if keep then (x :: yes, no) else (yes, x :: no)

let rec partition_map f = function
  | [] -> ([], [])
  | x :: rest -> (
      let side = f x in
      let lefts, rights = partition_map f rest in
      match side with
      | Either.Left y -> (y :: lefts, rights)
      | Either.Right y -> (lefts, y :: rights))

let rec assoc key = function
  | [] -> raise Not_found
  | (k, v) :: rest -> if Internal.alike k key then v else assoc key rest

let rec assq key = function
  | [] -> raise Not_found
  | (k, v) :: rest -> if k == key then v else assq key rest

let rec assoc_opt key = function
  | [] -> None
  | (k, v) :: rest -> if Internal.alike k key then Some v else assoc_opt key rest

let rec assq_opt key = function
  | [] -> None
  | (k, v) :: rest -> if k == key then Some v else assq_opt key rest

let rec mem_assoc key = function
  | [] -> false
  | (k, _) :: rest -> Internal.alike k key || mem_assoc key rest

let rec mem_assq key = function [] -> false | (k, _) :: rest -> k == key || mem_assq key rest

let rec remove_assoc key = function
  | [] -> []
  | entry :: rest -> if Internal.alike (fst entry) key then rest else entry :: remove_assoc key rest

let rec remove_assq key = function
  | [] -> []
  | entry :: rest -> if fst entry == key then rest else entry :: remove_assq key rest

let rec split = function
  | [] -> ([], [])
  | (x, y) :: rest -> let xs, ys = split rest in (x :: xs, y :: ys)

let rec combine a b =
  match a, b with
  | [], [] -> []
  | x :: a, y :: b -> (x, y) :: combine a b
  | _ -> invalid_arg "List.combine"

(* Insertion gives OCaml's result for an order like [compare]. Others get exact/list.ml. *)
let rec sort order = function [] -> [] | x :: rest -> Internal.insert order x (sort order rest)
let stable_sort order l = sort order l
let fast_sort order l = sort order l

let rec sort_uniq order = function
  | [] -> []
  | x :: rest -> Internal.insert_new order x (sort_uniq order rest)

let rec merge order a b =
  match a, b with
  | [], l | l, [] -> l
  | x :: after_x, y :: after_y ->
      if order x y <= 0 then x :: merge order after_x b else y :: merge order a after_y

let rec to_seq l : 'a Seq.t =
  fun () -> match l with [] -> Seq.Nil | x :: rest -> Seq.Cons (x, to_seq rest)

let rec of_seq (s : 'a Seq.t) =
  match s () with Seq.Nil -> [] | Seq.Cons (x, rest) -> x :: of_seq rest
