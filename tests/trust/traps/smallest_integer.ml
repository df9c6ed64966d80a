let main x = if x = min_int then (assert (x / -1 > 0 || read_int () = 0); assert (abs x > 0))
