(* Insertion sort gives a sorted list of the same length. The proof uses
   the program's own [sorted] as a measure. *)

let rec insert (x : int) = function
  | y :: rest when y < x -> y :: insert x rest
  | l -> x :: l

let rec sort = function [] -> [] | x :: rest -> insert x (sort rest)

let rec sorted = function
  | a :: (b :: _ as rest) -> a <= b && sorted rest
  | _ -> true

let main l =
  let s = sort l in
  assert (sorted s);
  assert (List.length s = List.length l)
