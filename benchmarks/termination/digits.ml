(* The number of digits in a base. *)
let rec digits base n = if n < base then 1 else 1 + digits base (n / base)
let main n = ignore (digits 10 n + digits 2 n)
