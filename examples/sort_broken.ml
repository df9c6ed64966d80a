(* This insertion sort stops after the first swap. *)

let rec insert (x : int) = function
  | y :: rest when y < x -> y :: x :: rest
  | l -> x :: l

let rec sort = function [] -> [] | x :: rest -> insert x (sort rest)

let rec sorted = function
  | a :: (b :: _ as rest) -> a <= b && sorted rest
  | _ -> true

let main l =
  let s = sort l in
  assert (sorted s);
  assert (List.length s = List.length l)
