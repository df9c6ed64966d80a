(* Delayed lists. *)

type 'a t = unit -> 'a node and 'a node = Nil | Cons of 'a * 'a t

let empty () = Nil
let cons x rest () = Cons (x, rest)
let return x () = Cons (x, empty)

let rec append front back () =
  match front () with Cons (x, rest) -> Cons (x, append rest back) | Nil -> back ()

let rec map f s () = match s () with Cons (x, rest) -> Cons (f x, map f rest) | Nil -> Nil

let rec filter_map f s () =
  match s () with
  | Cons (x, rest) ->
      ( match f x with Some y -> Cons (y, filter_map f rest) | None -> filter_map f rest ())
  | Nil -> Nil

let filter holds s = filter_map (fun x -> if holds x then Some x else None) s

let rec flat_map f s () =
  match s () with Cons (x, rest) -> append (f x) (flat_map f rest) () | Nil -> Nil

let concat_map f s = flat_map f s
let concat nested = flat_map Fun.id nested

let rec fold_left f total s =
  match s () with Cons (x, rest) -> fold_left f (f total x) rest | Nil -> total

let iter f s = fold_left (fun () x -> f x) () s

let rec unfold step state () =
  match step state with Some (x, next) -> Cons (x, unfold step next) | None -> Nil
