let main numbers =
  match List.filter (fun x -> x > 0) numbers with
  | [] -> ()
  | positive -> assert (List.hd positive > 0)
