let main n =
  let saved = try assert (n > 0); None with e -> Some e in
  match saved with Some e -> raise e | None -> ()
