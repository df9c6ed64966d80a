(* Like digits.ml, but dividing by one changes nothing. *)
let rec digits base n = if n < base then 1 else 1 + digits base (n / base)
let main n = ignore (digits 10 n + digits 1 n)
