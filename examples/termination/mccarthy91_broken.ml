(* Ten up and ten down is no progress. *)
let rec m n = if n > 100 then n - 10 else m (m (n + 10))
let main n = ignore (m n)
