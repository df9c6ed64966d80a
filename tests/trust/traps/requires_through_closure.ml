let half n = n / 2
(*@ r = half n
    requires n >= 0 *)
let main l = try ignore (List.map half l) with _ -> ()
