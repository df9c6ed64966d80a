(* Balanced trees with the shapes that OCaml gives its sets and maps. A [probe] says where something
   lies from an element: negative for before it. A program cannot name this module. *)

type 'e t = Leaf | Branch of 'e t * 'e * 'e t * int

let height = function Leaf -> 0 | Branch (_, _, _, h) -> h
let branch l x r = Branch (l, x, r, 1 + max (height l) (height r))
let single x = branch Leaf x Leaf
let lean = function Leaf -> 0 | Branch (l, _, r, _) -> height r - height l

let turn_right = function
  | Branch (Branch (a, x, b, _), y, c, _) -> branch a x (branch b y c)
  | tree -> tree

let turn_left = function
  | Branch (a, x, Branch (b, y, c, _), _) -> branch (branch a x b) y c
  | tree -> tree

(* The heights of two siblings may differ by two. *)
let balance l x r =
  let tree = branch l x r in
  if lean tree < -2 then turn_right (branch (if lean l > 0 then turn_left l else l) x r)
  else if lean tree > 2 then turn_left (branch l x (if lean r < 0 then turn_right r else r))
  else tree

let rec join l x r =
  match l, r with
  | Branch (a, y, b, h), _ when r = Leaf || h > height r + 2 -> balance a y (join b x r)
  | _, Branch (a, y, b, h) when l = Leaf || h > height l + 2 -> balance (join l x a) y b
  | _ -> branch l x r

let rec without_first = function
  | Leaf -> None
  | Branch (l, x, r, _) -> (
      match without_first l with
      | None -> Some (x, r)
      | Some (first, l) -> Some (first, balance l x r))

let rec first = function Leaf -> None | Branch (l, x, _, _) -> if l = Leaf then Some x else first l
let rec last = function Leaf -> None | Branch (_, x, r, _) -> if r = Leaf then Some x else last r

(* Puts two trees together by [glue], around the first element of the second. *)
let bridge glue l r =
  if l = Leaf then r else match without_first r with None -> l | Some (x, r) -> glue l x r

let join_opt l x r = match x with Some x -> join l x r | None -> bridge join l r

let rec find probe = function
  | Leaf -> None
  | Branch (l, x, r, _) ->
      let side = probe x in
      if side = 0 then Some x else find probe (if side < 0 then l else r)

let rec update probe change = function
  | Leaf -> ( match change None with Some x -> single x | None -> Leaf)
  | Branch (l, x, r, _) ->
      let side = probe x in
      if side < 0 then balance (update probe change l) x r
      else if side > 0 then balance l x (update probe change r)
      else match change (Some x) with Some x -> branch l x r | None -> bridge balance l r

let rec split probe = function
  | Leaf -> (Leaf, None, Leaf)
  | Branch (l, x, r, _) ->
      let side = probe x in
      if side = 0 then (l, Some x, r)
      else
        let before, found, after = split probe (if side < 0 then l else r) in
        if side < 0 then (before, found, join after x r) else (join l x before, found, after)

let to_list tree =
  let rec onto rest = function Leaf -> rest | Branch (l, x, r, _) -> onto (x :: onto rest r) l in
  onto [] tree

(* The root comes before both of its sides. *)
let rec exists holds = function
  | Leaf -> false
  | Branch (l, x, r, _) -> holds x || exists holds l || exists holds r

(* Rebuilds a tree from what [visit] makes of each element, in increasing order. *)
let rec rebuild visit leaf glue = function
  | Leaf -> leaf
  | Branch (l, x, r, _) ->
      let l = rebuild visit leaf glue l in
      let x = visit x in
      glue l x (rebuild visit leaf glue r)

let map f tree = rebuild f Leaf branch tree
let filter_map f tree = rebuild f Leaf join_opt tree

(* A part that loses nothing keeps its shape. *)
let filter holds tree =
  let glue (l, whole_left) x (r, whole_right) =
    match x with
    | Some x when whole_left && whole_right -> (branch l x r, true)
    | _ -> (join_opt l x r, false)
  in
  fst (rebuild (fun x -> if holds x then Some x else None) (Leaf, true) glue tree)

let partition holds tree =
  let visit x = if holds x then (Some x, None) else (None, Some x) in
  let glue (a, b) (x, y) (c, d) = (join_opt a x c, join_opt b y d) in
  rebuild visit (Leaf, Leaf) glue tree

let of_sorted sorted =
  let rec take n l =
    let before, l = if n < 2 then (Leaf, l) else take (n / 2) l in
    match l with
    | x :: l when n > 0 ->
        let after, l = take (n - (n / 2) - 1) l in
        (branch before x after, l)
    | _ -> (Leaf, l)
  in
  fst (take (List.length sorted) sorted)

(* The operations of sets. Each takes the order of the elements. *)

let add order x tree = update (order x) (function None -> Some x | present -> present) tree

let rec union order a b =
  match a, b with
  | Leaf, tree | tree, Leaf -> tree
  | Branch (l, x, r, h), Branch (_, y, _, k) when h >= k ->
      if k = 1 then add order y a
      else
        let before, _, after = split (order x) b in
        join (union order l before) x (union order r after)
  | Branch (_, x, _, h), Branch (l, y, r, _) ->
      if h = 1 then add order x b
      else
        let before, _, after = split (order y) a in
        join (union order before l) y (union order after r)

(* The elements of [a] that are in [b] if [shared], and else those that are not. *)
let rec select order shared a b =
  match a with
  | Branch (l, x, r, _) when b <> Leaf ->
      let before, found, after = split (order x) b in
      let kept = if (found <> None) = shared then Some x else None in
      join_opt (select order shared l before) kept (select order shared r after)
  | _ -> if shared then Leaf else a

let rec disjoint order a b =
  match a with
  | Branch (l, x, r, _) when b <> Leaf ->
      a != b
      &&
      let before, found, after = split (order x) b in
      found = None && disjoint order l before && disjoint order r after
  | _ -> true

let rec subset order a b =
  match a, b with
  | Branch (l, x, r, _), Branch (before, y, after, _) ->
      let side = order x y in
      if side = 0 then subset order l before && subset order r after
      else if side < 0 then subset order (branch l x Leaf) before && subset order r b
      else subset order (branch Leaf x r) after && subset order l b
  | _ -> a = Leaf

(* A part whose elements all map to themselves is kept without a look at their order. *)
let image order f tree =
  let arrange l x r =
    let after_left = match last l with Some y -> order y x < 0 | None -> true in
    if after_left && match first r with Some y -> order x y < 0 | None -> true then join l x r
    else union order l (add order x r)
  in
  let glue (l, same_left) (x, y) (r, same_right) =
    match y with
    | Some y when same_left && same_right && x == y -> (branch l x r, true)
    | Some y -> (arrange l y r, false)
    | None -> (bridge arrange l r, false)
  in
  fst (rebuild (fun x -> (x, f x)) (Leaf, true) glue tree)
