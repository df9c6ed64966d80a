let roll () = 1 + Random.int 6

let () =
  let bonus = read_int () in
  if bonus >= 0 then assert (roll () + roll () + bonus > 2)
