(* Like line_drawing.ml, but a diagonal step takes off too little. *)
let draw dx dy =
  let error = ref ((2 * dy) - dx) in
  for _ = 0 to dx do
    assert ((2 * dy) - (2 * dx) <= !error && !error <= 2 * dy);
    if !error > 0 then error := !error - dx;
    error := !error + (2 * dy)
  done

let main dx dy = if 0 <= dy && dy <= dx then draw dx dy
