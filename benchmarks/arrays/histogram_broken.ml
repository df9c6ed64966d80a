(* Like histogram.ml, but full marks have no bin. *)
let histogram marks =
  let bins = Array.make 10 0 in
  Array.iter
    (fun mark ->
      if 0 <= mark && mark <= 100 then bins.(mark / 10) <- bins.(mark / 10) + 1)
    marks;
  bins
