(* Like mean_of_valid.ml, but the wrong list is tested for being empty. *)
let mean readings =
  let valid = List.filter (fun r -> r >= 0) readings in
  if readings = [] then None
  else Some (List.fold_left ( + ) 0 valid / List.length valid)
