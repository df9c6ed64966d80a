let main n = match List.map (fun k () -> k) [ n; n + 1 ] with
  | [ f; g ] -> assert (f () = g ())
  | _ -> ()
