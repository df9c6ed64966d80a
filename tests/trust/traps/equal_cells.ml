let main n = let a = [ ref n ] and b = [ ref n ] in
  if a = b then (incr (List.hd a); assert (a = b))
