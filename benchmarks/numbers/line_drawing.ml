(* Bresenham's algorithm in the first octant keeps its error term bounded. *)
let draw dx dy =
  let error = ref ((2 * dy) - dx) in
  for _ = 0 to dx do
    assert ((2 * dy) - (2 * dx) <= !error && !error <= 2 * dy);
    if !error > 0 then error := !error - (2 * dx);
    error := !error + (2 * dy)
  done

let main dx dy = if 0 <= dy && dy <= dx then draw dx dy
