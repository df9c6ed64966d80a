(* Ends by the pair (m, n), once it is known that neither is negative. *)
let rec ack m n =
  if m = 0 then n + 1
  else if n = 0 then ack (m - 1) 1
  else ack (m - 1) (ack m (n - 1))

let main m n = if m >= 0 && n >= 0 then ignore (ack m n)
