(* Arrays. *)

type 'a t = 'a array

external length : 'a array -> int = "%array_length"
external get : 'a array -> int -> 'a = "%array_get"
external set : 'a array -> int -> 'a -> unit = "%array_set"
external make : int -> 'a -> 'a array = "%array_make"
external create : int -> 'a -> 'a array = "%array_make"
external unsafe_get : 'a array -> int -> 'a = "%unsafe_array_get"
external unsafe_set : 'a array -> int -> 'a -> unit = "%unsafe_array_set"

let init n f = if n < 0 then invalid_arg "Array.init" else Internal.array_init n f

let make_matrix rows columns x =
  if rows < 0 then invalid_arg "Array.make" else Internal.array_init rows (fun _ -> make columns x)

let copy a = Internal.array_init (length a) (fun i -> Internal.get a i)

let append a b =
  let n = length a in
  let element i = if i < n then Internal.get a i else Internal.get b (i - n) in
  Internal.array_init (n + length b) element

let concat arrays = List.fold_left append [||] arrays

let sub a start count =
  if Internal.outside start count (length a) then invalid_arg "Array.sub"
  else Internal.array_init count (fun i -> Internal.get a (start + i))

let fill a start count x =
  if Internal.outside start count (length a) then invalid_arg "Array.fill"
  else for i = start to start + count - 1 do Internal.set a i x done

let blit source from target onto count =
  if Internal.outside from count (length source) || Internal.outside onto count (length target) then
    invalid_arg "Array.blit"
  else
    let move i = Internal.set target (onto + i) (Internal.get source (from + i)) in
    if onto <= from then for i = 0 to count - 1 do move i done
    else for i = count - 1 downto 0 do move i done

let to_list a =
  let rec from i = if i >= length a then [] else Internal.get a i :: from (i + 1) in
  from 0

let of_list = function
  | [] -> [||]
  | first :: _ as l ->
      let a = Internal.make (List.length l) first in
      List.iteri (fun i x -> Internal.set a i x) l;
      a

let iter (f : 'a -> unit) a = for i = 0 to length a - 1 do f (Internal.get a i) done
let iteri (f : int -> 'a -> unit) a = for i = 0 to length a - 1 do f i (Internal.get a i) done
let map f a = Internal.array_init (length a) (fun i -> f (Internal.get a i))
let mapi f a = Internal.array_init (length a) (fun i -> f i (Internal.get a i))

let fold_left f total a =
  let rec from i total =
    if i >= length a then total else from (i + 1) (f total (Internal.get a i))
  in
  from 0 total

let fold_right f a total =
  let rec from i total = if i < 0 then total else from (i - 1) (f (Internal.get a i) total) in
  from (length a - 1) total

let fold_left_map f total a =
  let total = ref total in
  let mapped = map (fun x -> let next, y = f !total x in total := next; y) a in
  (!total, mapped)

let iter2 (f : 'a -> 'b -> unit) a b =
  if length a <> length b then invalid_arg "Array.iter2: arrays must have the same length"
  else iteri (fun i x -> f x (Internal.get b i)) a

let map2 f a b =
  if length a <> length b then invalid_arg "Array.map2: arrays must have the same length"
  else mapi (fun i x -> f x (Internal.get b i)) a

let for_all holds a =
  let rec from i = i >= length a || (holds (Internal.get a i) && from (i + 1)) in
  from 0

let exists holds a =
  let rec from i = i < length a && (holds (Internal.get a i) || from (i + 1)) in
  from 0

let for_all2 holds a b =
  let rec from i = i >= length a || (holds (Internal.get a i) (Internal.get b i) && from (i + 1)) in
  if length a <> length b then invalid_arg "Array.for_all2" else from 0

let exists2 holds a b =
  let rec from i = i < length a && (holds (Internal.get a i) (Internal.get b i) || from (i + 1)) in
  if length a <> length b then invalid_arg "Array.exists2" else from 0

let mem wanted a = exists (fun x -> Internal.alike x wanted) a
let memq wanted a = exists (fun x -> x == wanted) a

let find_map f a =
  let rec from i =
    if i >= length a then None
    else match f (Internal.get a i) with None -> from (i + 1) | found -> found
  in
  from 0

let find_opt holds a = find_map (fun x -> if holds x then Some x else None) a
let split pairs = (map fst pairs, map snd pairs)

let combine a b =
  if length a <> length b then invalid_arg "Array.combine"
  else mapi (fun i x -> (x, Internal.get b i)) a

(* These give OCaml's result for an order like [compare]. Others get exact/array.ml. *)
let stable_sort order a = List.iteri (fun i x -> Internal.set a i x) (List.sort order (to_list a))
let fast_sort order a = stable_sort order a
let sort order a = stable_sort order a

let to_seqi a =
  Seq.unfold (fun i -> if i < length a then Some ((i, Internal.get a i), i + 1) else None) 0

let to_seq a = Seq.map snd (to_seqi a)
let of_seq s = of_list (List.of_seq s)

(* Not modelled: create_float make_float create_matrix Floatarray *)
