(* Counts marks from 0 to 100 in bins of ten. *)
let histogram marks =
  let bins = Array.make 11 0 in
  Array.iter
    (fun mark ->
      if 0 <= mark && mark <= 100 then bins.(mark / 10) <- bins.(mark / 10) + 1)
    marks;
  bins
