(* Filters on a sample, composed in any number, keep it in range once it is clamped. *)
let compose f g x = g (f x)
let clamp low high x = max low (min high x)
let rec times n f = if n <= 0 then fun x -> x else compose f (times (n - 1) f)

let main gain passes sample =
  let stage = compose (fun x -> x + gain) (clamp 0 255) in
  let level = compose (clamp 0 255) (times passes stage) sample in
  assert (0 <= level && level <= 255)
