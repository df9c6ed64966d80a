let rec f n g = let exception E in
  if n <= 0 then (try g (); 0 with E -> 0) else try f (n - 1) (fun () -> raise E) with E -> 1
let main n = assert (f n ignore = 0)
