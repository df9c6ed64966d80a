(* It fails, but only after more steps than can ever be taken. *)
let rec ack m n = if m = 0 then n + 1 else if n = 0 then ack (m - 1) 1 else ack (m - 1) (ack m (n - 1))
let () = assert (ack 5 5 < 0)
