(* Like merge.ml, but the smaller head is put back. *)
let rec merge (a : int list) b =
  match (a, b) with
  | [], rest | rest, [] -> rest
  | x :: a', y :: b' -> if x <= y then x :: merge a' b else merge a (y :: b')
