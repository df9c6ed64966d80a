let add x y = x + y
let rec iter f s n = if n <= 0 then s else f n (iter f s (n - 1))
let main n = assert (iter add 0 n >= n)
