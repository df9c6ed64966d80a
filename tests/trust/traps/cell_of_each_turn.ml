let main n =
  let last = ref (fun () -> 0) in
  for i = 1 to n do
    let cell = ref i in
    if i > 1 then assert (!last () = !cell);
    last := fun () -> !cell
  done
