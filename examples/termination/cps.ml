(* The second recursive call is made later, from inside a continuation. *)
let rec fib n return =
  if n = 0 || n = 1 then return n
  else fib (n - 1) (fun a -> fib (n - 2) (fun b -> return (a + b)))

let main n = if n >= 0 then fib n ignore
