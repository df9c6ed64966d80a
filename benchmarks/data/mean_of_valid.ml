(* The mean of the valid readings, if there are any. *)
let mean readings =
  match List.filter (fun r -> r >= 0) readings with
  | [] -> None
  | valid -> Some (List.fold_left ( + ) 0 valid / List.length valid)
