(* The integer square root, by adding up odd numbers. *)
let root n =
  let r = ref 0 and square = ref 1 and odd = ref 1 in
  while !square <= n do
    incr r;
    odd := !odd + 2;
    square := !square + !odd
  done;
  !r
(*@ r = root n
    requires n >= 0
    ensures  r * r <= n < (r + 1) * (r + 1) *)
