(* Merges two sorted lists. *)
let rec merge (a : int list) b =
  match (a, b) with
  | [], rest | rest, [] -> rest
  | x :: a', y :: b' -> if x <= y then x :: merge a' b else y :: merge a b'
