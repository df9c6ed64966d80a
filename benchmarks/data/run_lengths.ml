(* Run-length coding has only positive counts, so decoding cannot fail. *)
let rec encode = function
  | [] -> []
  | x :: rest -> (
      match encode rest with
      | (y, count) :: runs when x = y -> (y, count + 1) :: runs
      | runs -> (x, 1) :: runs)

let rec repeat x count tail =
  assert (count > 0);
  if count = 1 then x :: tail else x :: repeat x (count - 1) tail

let decode runs = List.fold_right (fun (x, count) tail -> repeat x count tail) runs []
let main (l : int list) = ignore (decode (encode l))
