(* Like largest.ml, but the second element is skipped. *)
let largest (a : int array) =
  let best = ref 0 in
  for i = 2 to Array.length a - 1 do
    if a.(i) > a.(!best) then best := i
  done;
  !best
(*@ r = largest a
    requires length a > 0
    ensures  0 <= r < length a
    ensures  forall j. 0 <= j < length a -> a.(j) <= a.(r) *)
