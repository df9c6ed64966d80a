(* Like clock.ml, but negative seconds fall for ever. *)
let count_down minutes seconds =
  let m = ref minutes and s = ref seconds in
  while !m > 0 || !s > 0 do
    if !s <> 0 then decr s else (decr m; s := 59)
  done
