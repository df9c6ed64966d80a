(* A functor for counters that saturate. *)
module type LIMIT = sig
  val most : int
end

module Counter (L : LIMIT) = struct
  let up n = if n < L.most then n + 1 else n
  let down n = if n > 0 then n - 1 else n
end

module Predictor = Counter (struct
  let most = 3
end)

let main outcomes =
  let names = [| "strongly no"; "no"; "yes"; "strongly yes" |] in
  let step state taken = if taken then Predictor.up state else Predictor.down state in
  print_string names.(List.fold_left step 1 outcomes)
