let main n = let f = ref (fun x -> x) in
  f := (fun x -> if x <= 0 then 0 else 1 + !f (x - 1));
  assert (!f n <> 3)
