(* The sum of 1..n is at least n. The proof needs a type for [iter] that
   depends on what its argument [f] does. *)

let add x y = x + y

let rec iter f s n = if n <= 0 then s else f n (iter f s (n - 1))

let main n = assert (iter add 0 n >= n)
