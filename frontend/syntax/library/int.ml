(* Integers. *)

type t = int

let zero = 0
let one = 1
let minus_one = -1
let lognot n = lnot n

external neg : int -> int = "%negate"
external add : int -> int -> int = "%add"
external sub : int -> int -> int = "%subtract"
external mul : int -> int -> int = "%multiply"
external div : int -> int -> int = "%divide"
external rem : int -> int -> int = "%remainder"
external succ : int -> int = "%succ"
external pred : int -> int = "%pred"
external abs : int -> int = "%abs"
external max_int : int = "%max_int"
external min_int : int = "%min_int"
external logand : int -> int -> int = "%land"
external logor : int -> int -> int = "%lor"
external logxor : int -> int -> int = "%lxor"
external shift_left : int -> int -> int = "%lsl"
external shift_right : int -> int -> int = "%asr"
external shift_right_logical : int -> int -> int = "%lsr"
external equal : int -> int -> bool = "%equal"
external compare : int -> int -> int = "%compare"
external min : int -> int -> int = "%min"
external max : int -> int -> int = "%max"
external to_float : int -> float = "%float_of_int"
external of_float : float -> int = "%int_of_float"
external to_string : int -> string = "%string_of_int"
