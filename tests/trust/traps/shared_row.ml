let main n = let m = Array.make 2 (ref 0) in m.(0) := n; assert (!(m.(1)) = 0)
