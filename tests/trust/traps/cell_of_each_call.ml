let rec f n outer = let own = ref n in
  if n > 0 then f (n - 1) (fun () -> !own) else assert (outer () = !own)
let main n = if n > 0 then f n (fun () -> 0)
