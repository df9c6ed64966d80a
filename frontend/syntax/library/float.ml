(* Floats, about whose arithmetic a proof assumes nothing. *)

type t = float

let zero = 0.
let one = 1.
let minus_one = -1.
let pi = 3.141592653589793
let infinity = Stdlib.infinity
let neg_infinity = Stdlib.neg_infinity
let nan = Stdlib.nan
let epsilon = epsilon_float
let is_nan (x : float) = x <> x
let is_finite x = x -. x = 0.
let is_integer x = is_finite x && floor x = x
let trunc x = if x < 0. then ceil x else floor x

(* [nan] wins, and [-0.] is below [0.]. *)
let min a b = if is_nan a || a < b || (a = b && 1. /. a < 0.) then a else b
let max a b = if is_nan a || a > b || (a = b && 1. /. a > 0.) then a else b

let equal (a : float) b = compare a b = 0

external neg : float -> float = "%float_negate"
external add : float -> float -> float = "%float_add"
external sub : float -> float -> float = "%float_subtract"
external mul : float -> float -> float = "%float_multiply"
external div : float -> float -> float = "%float_divide"
external pow : float -> float -> float = "%float_power"
external abs : float -> float = "%abs_float"
external sqrt : float -> float = "%sqrt"
external exp : float -> float = "%exp"
external log : float -> float = "%log"
external sin : float -> float = "%sin"
external cos : float -> float = "%cos"
external tan : float -> float = "%tan"
external asin : float -> float = "%asin"
external acos : float -> float = "%acos"
external atan : float -> float = "%atan"
external log10 : float -> float = "%log10"
external atan2 : float -> float -> float = "%atan2"
external rem : float -> float -> float = "%mod_float"
external round : float -> float = "%round"
external floor : float -> float = "%floor"
external ceil : float -> float = "%ceil"
external of_int : int -> float = "%float_of_int"
external to_int : float -> int = "%int_of_float"
external to_string : float -> string = "%string_of_float"
external compare : float -> float -> int = "%compare"

(* Not modelled: fma succ pred max_float min_float is_infinite of_string of_string_opt
   classify_float cbrt exp2 log2 expm1 log1p hypot cosh sinh tanh acosh asinh atanh erf erfc
   next_after copy_sign sign_bit frexp ldexp modf min_max min_num max_num min_max_num hash *)
