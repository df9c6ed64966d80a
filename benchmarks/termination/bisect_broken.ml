(* Like bisect.ml, but a range of one never shrinks. *)
let rec bisect fails good bad =
  if bad - good <= 0 then bad
  else
    let middle = good + ((bad - good) / 2) in
    if fails middle then bisect fails good middle else bisect fails middle bad

let main first good bad = ignore (bisect (fun version -> version >= first) good bad)
