let main n = if n >= 0 then assert (Array.make n 0 != Array.make n 1)
