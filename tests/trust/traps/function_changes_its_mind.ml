let main (f : int -> int -> int list) = let g = f 0 in assert (List.length (g 1) = List.length (g 1))
