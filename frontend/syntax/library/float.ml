(* Floats, about whose arithmetic a proof assumes nothing. *)

type t = float
type fpclass = FP_normal | FP_subnormal | FP_zero | FP_infinite | FP_nan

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

let neg x = -.x
let add x y = x +. y
let sub x y = x -. y
let mul x y = x *. y
let div x y = x /. y
let pow x y = x ** y
let abs = abs_float
let rem = mod_float
let of_int = float_of_int
let to_int = int_of_float
let to_string = string_of_float
let sqrt = Stdlib.sqrt
let exp = Stdlib.exp
let log = Stdlib.log
let log10 = Stdlib.log10
let sin = Stdlib.sin
let cos = Stdlib.cos
let tan = Stdlib.tan
let asin = Stdlib.asin
let acos = Stdlib.acos
let atan = Stdlib.atan
let atan2 = Stdlib.atan2
let floor = Stdlib.floor
let ceil = Stdlib.ceil

external round : float -> float = "%round"
external compare : float -> float -> int = "%compare"

(* Not modelled: fma succ pred max_float min_float is_infinite of_string of_string_opt
   classify_float cbrt exp2 log2 expm1 log1p hypot cosh sinh tanh acosh asinh atanh erf erfc
   next_after copy_sign sign_bit frexp ldexp modf min_max min_num max_num min_max_num hash Array
   ArrayLabels *)
