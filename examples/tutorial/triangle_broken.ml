let rec triangle n = if n <= 0 then 0 else n + triangle (n - 1)

let main n = assert (triangle n > n)
