type point = { x : int; y : int }
type space = { x : int; y : int; z : int }
type 'a box = { item : 'a; tag : string }
type node = Nil | Node of { mutable data : int; mutable next : node }
type first = A | B
type second = A | C of int * int | D of (int * int)
type 'a rose = Rose of 'a * 'a forest and 'a forest = 'a rose list
type nonrec 'a option = 'a option = None | Some of 'a
exception Located of { line : int }
exception Same = Not_found

let flat = { x = 1; y = 2 }
let sum (p : point) = p.x + p.y
let which : first -> int = function A -> 1 | B -> 2
let retag box item = { box with item }
let rec size (Rose (_, forest)) = List.fold_left (fun n tree -> n + size tree) 1 forest

let bump = function Nil -> Nil | Node cell -> cell.data <- cell.data + 1; Node cell
let copy = function Nil -> Nil | Node cell -> Node { cell with next = Nil }

(* An alias has any type that its constructors allow. *)
let map f = function Ok x -> Ok (f x) | Error _ as e -> e
let rec strings = function [] as l -> l | n :: rest -> string_of_int n :: strings rest

let identity, (nothing, count) = (fun x -> x), ([], 3)
let empty = List.rev []
let twice : 'a. ('a -> 'a) -> 'a -> 'a = fun f x -> f (f x)
let weak = ref None

let rec even n = n = 0 || odd (n - 1) and odd n = n <> 0 && even (n - 1) and limit = 10

let ( let* ) = Option.bind
let ( and* ) a b = match a, b with Some a, Some b -> Some (a, b) | _ -> None

let () =
  assert (sum flat = 3 && which A = 1 && (retag { item = 1; tag = "t" } true).item);
  assert (size (Rose (1, [ Rose (2, []); Rose (3, []) ])) = 3);
  let node = Node { data = 1; next = Nil } in
  assert (bump node == node && copy node != node && node = Node { data = 2; next = Nil });
  assert (map string_of_int (Error "e") = Error "e" && strings [ 1 ] = [ "1" ]);
  assert (identity true && identity count = 3 && 1 :: nothing = [ 1 ] && "" :: nothing = [ "" ]);
  assert (1 :: empty = [ 1 ] && 'c' :: empty = [ 'c' ] && twice not true && twice succ 0 = 2);
  let pair, _ = (fun x -> x, x), () in
  assert (pair 1 = (1, 1) && pair 'a' = ('a', 'a'));
  weak := Some succ;
  assert (!weak <> None && even limit);
  assert (match C (1, 2), D (3, 4) with C _, D pair -> pair = (3, 4) | _ -> false);
  assert (try raise (Located { line = 3 }) with Located { line } -> line = 3);
  assert (try raise Same with Not_found -> true);
  assert ((let* a = Some 1 and* b = Some 2 in Some (a + b)) = Some 3);
  assert (match [| 1; 2 |], "s" with [| a; b |], ("r" | "s") when a < b -> true | _ -> false)
