let r = ref 0
let rec down n = if n <= 0 then raise Exit else (incr r; down (n - 1); decr r)
let main n = try down n with Exit -> assert (!r < 2)
