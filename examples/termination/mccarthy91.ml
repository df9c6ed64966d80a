(* The outer call comes closer to 100 only because of what the inner one returns. *)
let rec m n = if n > 100 then n - 10 else m (m (n + 11))
let main n = ignore (m n)
