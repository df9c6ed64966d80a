let main n = let r = ref n in
  match n with 0 when (incr r; false) -> () | _ -> assert (!r = n)
