let main n = if n = max_int then (for _ = n - 1 to n do () done; assert false)
