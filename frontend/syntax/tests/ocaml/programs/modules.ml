module type ORDERED = sig
  type t
  val compare : t -> t -> int
end

module type SET = sig
  type elt
  type t
  exception Empty
  val empty : t
  val add : elt -> t -> t
  val least : t -> elt
  val elements : t -> elt list
end

module Make (Elt : ORDERED) : SET with type elt = Elt.t = struct
  type elt = Elt.t
  type t = Leaf | Branch of t * elt * t
  exception Empty
  let empty = Leaf
  let rec add x = function
    | Leaf -> Branch (Leaf, x, Leaf)
    | Branch (l, y, r) as t ->
        let c = Elt.compare x y in
        if c < 0 then Branch (add x l, y, r) else if c > 0 then Branch (l, y, add x r) else t
  let rec elements = function Leaf -> [] | Branch (l, x, r) -> elements l @ (x :: elements r)
  let least t = match elements t with [] -> raise Empty | x :: _ -> x
end

module Reverse = functor (O : ORDERED) -> struct type t = O.t let compare a b = O.compare b a end
module Up = Make (Int)
module Down = Make (Reverse (String))

module Counter () = struct
  let count = ref 0
  let next () = incr count; !count
end
module One = Counter ()
module Two = Counter ()

module Shapes : sig
  module Length : sig type t val make : int -> t val get : t -> int end
  type shape = Square of Length.t | Rectangle of { w : Length.t; h : Length.t }
  type +'a bag
  val area : shape -> int
  val bag : unit -> 'a bag
  val fill : 'a -> 'a bag -> 'a list
end = struct
  module Length = struct type t = int let make n = n let get n = n end
  type shape = Square of int | Rectangle of { w : int; h : int }
  type 'a bag = 'a list
  let area = function Square s -> s * s | Rectangle { w; h } -> w * h
  let bag () = []
  let fill = List.cons
end

module Named : sig
  include ORDERED with type t := int
  val name : string
end = struct
  let compare = compare
  let name = "int"
end

module List = struct
  include List
  let sum = fold_left ( + ) 0
end

module Array = struct
  let get l i = List.nth l i
end

let bag = Shapes.bag ()

let () =
  assert (Up.(elements (add 2 (add 1 (add 2 empty)))) = [ 1; 2 ]);
  assert (Down.(least (add "a" (add "b" empty))) = "b");
  assert (try Up.least Up.empty = 0 with Down.Empty -> false | Up.Empty -> true);
  assert (One.next () = 1 && One.next () = 2 && Two.next () = 1);
  let open Shapes in
  assert (area (Rectangle { w = Length.make 2; h = Length.make 3 }) = 6);
  assert (fill 1 (Shapes.bag ()) = [ 1 ] && Named.compare 1 2 < 0);
  assert (List.(sum (map succ [ 1; 2 ])) = 5 && [ 4; 5 ].(1) = 5);
  let start = 7 in
  let module Local = struct let next = start + 1 end in
  assert (Local.next = 8)

let () = assert (Shapes.fill 1 bag = [ 1 ] && Shapes.fill 'a' bag = [ 'a' ])
