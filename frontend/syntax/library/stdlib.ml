(* Stdlib. The externals are expanded in line by src/elaborate/intrinsic.rs. *)

type 'a option = None | Some of 'a
type ('a, 'e) result = Ok of 'a | Error of 'e
type 'a ref = { mutable contents : 'a }
type out_channel

exception Assert_failure of (string * int * int)
exception Match_failure of (string * int * int)
exception Invalid_argument of string
exception Failure of string
exception Not_found
exception Division_by_zero
exception Exit
exception End_of_file
exception Stack_overflow
exception Out_of_memory
exception Sys_error of string
exception Sys_blocked_io
exception Undefined_recursive_module of (string * int * int)

external raise : exn -> 'a = "%raise"
external raise_notrace : exn -> 'a = "%raise"
external failwith : string -> 'a = "%failwith"
external invalid_arg : string -> 'a = "%invalid_arg"
external exit : int -> 'a = "%exit"

external ( = ) : 'a -> 'a -> bool = "%equal"
external ( <> ) : 'a -> 'a -> bool = "%unequal"
external ( < ) : 'a -> 'a -> bool = "%less"
external ( <= ) : 'a -> 'a -> bool = "%less_equal"
external ( > ) : 'a -> 'a -> bool = "%greater"
external ( >= ) : 'a -> 'a -> bool = "%greater_equal"
external ( == ) : 'a -> 'a -> bool = "%same"
external ( != ) : 'a -> 'a -> bool = "%not_same"
external compare : 'a -> 'a -> int = "%compare"
external min : 'a -> 'a -> 'a = "%min"
external max : 'a -> 'a -> 'a = "%max"

external not : bool -> bool = "%not"
external ( && ) : bool -> bool -> bool = "%and"
external ( & ) : bool -> bool -> bool = "%and"
external ( || ) : bool -> bool -> bool = "%or"
external ( or ) : bool -> bool -> bool = "%or"

external ( |> ) : 'a -> ('a -> 'b) -> 'b = "%pipe"
external ( @@ ) : ('a -> 'b) -> 'a -> 'b = "%apply"
external ignore : 'a -> unit = "%ignore"
external fst : 'a * 'b -> 'a = "%fst"
external snd : 'a * 'b -> 'b = "%snd"

external ( + ) : int -> int -> int = "%add"
external ( - ) : int -> int -> int = "%subtract"
external ( * ) : int -> int -> int = "%multiply"
external ( / ) : int -> int -> int = "%divide"
external ( mod ) : int -> int -> int = "%remainder"
external ( ~- ) : int -> int = "%negate"
external ( ~+ ) : int -> int = "%identity"
external succ : int -> int = "%succ"
external pred : int -> int = "%pred"
external abs : int -> int = "%abs"
external max_int : int = "%max_int"
external min_int : int = "%min_int"
external ( land ) : int -> int -> int = "%land"
external ( lor ) : int -> int -> int = "%lor"
external ( lxor ) : int -> int -> int = "%lxor"
external ( lsl ) : int -> int -> int = "%lsl"
external ( lsr ) : int -> int -> int = "%lsr"
external ( asr ) : int -> int -> int = "%asr"
let lnot n = -1 - n

external ( +. ) : float -> float -> float = "%float_add"
external ( -. ) : float -> float -> float = "%float_subtract"
external ( *. ) : float -> float -> float = "%float_multiply"
external ( /. ) : float -> float -> float = "%float_divide"
external ( ** ) : float -> float -> float = "%float_power"
external ( ~-. ) : float -> float = "%float_negate"
external ( ~+. ) : float -> float = "%identity"
external abs_float : float -> float = "%abs_float"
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
external mod_float : float -> float -> float = "%mod_float"
external floor : float -> float = "%floor"
external ceil : float -> float = "%ceil"
external float : int -> float = "%float_of_int"
external float_of_int : int -> float = "%float_of_int"
external truncate : float -> int = "%int_of_float"
external int_of_float : float -> int = "%int_of_float"
let infinity = 1. /. 0.
let neg_infinity = -1. /. 0.
let nan = 0. /. 0.
let max_float = 1.7976931348623157e308
let min_float = 2.2250738585072014e-308
let epsilon_float = 2.220446049250313e-16

external ( ^ ) : string -> string -> string = "%concat"
external int_of_char : char -> int = "%identity"
let char_of_int n = if n < 0 || n > 255 then invalid_arg "char_of_int" else Internal.chr n
external string_of_int : int -> string = "%string_of_int"
external string_of_float : float -> string = "%string_of_float"
let string_of_bool b = if b then "true" else "false"
let bool_of_string_opt = function "true" -> Some true | "false" -> Some false | _ -> None

let bool_of_string s =
  match bool_of_string_opt s with Some b -> b | None -> invalid_arg "bool_of_string"

let int_of_string_opt s = Internal.parse_int s
let int_of_string s = match Internal.parse_int s with Some n -> n | None -> failwith "int_of_string"

let rec ( @ ) front back = match front with [] -> back | x :: rest -> x :: (rest @ back)

external ref : 'a -> 'a ref = "%ref"
external ( ! ) : 'a ref -> 'a = "%get"
external ( := ) : 'a ref -> 'a -> unit = "%set"
external incr : int ref -> unit = "%incr"
external decr : int ref -> unit = "%decr"

external stdout : out_channel = "%stdout"
external stderr : out_channel = "%stderr"
external read_int : unit -> int = "%read_int"
external print_char : char -> unit = "%ignore"
external print_string : string -> unit = "%ignore"
external print_int : int -> unit = "%ignore"
external print_float : float -> unit = "%ignore"
external print_endline : string -> unit = "%ignore"
external print_newline : unit -> unit = "%ignore"
external prerr_char : char -> unit = "%ignore"
external prerr_string : string -> unit = "%ignore"
external prerr_int : int -> unit = "%ignore"
external prerr_float : float -> unit = "%ignore"
external prerr_endline : string -> unit = "%ignore"
external prerr_newline : unit -> unit = "%ignore"
external output_char : out_channel -> char -> unit = "%ignore"
external output_string : out_channel -> string -> unit = "%ignore"
external flush : out_channel -> unit = "%ignore"
external flush_all : unit -> unit = "%ignore"

(* Not modelled: expm1 log1p hypot cosh sinh tanh acosh asinh atanh copysign frexp ldexp modf
   classify_float float_of_string float_of_string_opt stdin print_bytes prerr_bytes read_line
   read_int_opt read_float read_float_opt open_out open_out_bin open_out_gen output output_bytes
   output_substring output_byte output_binary_int output_value seek_out pos_out out_channel_length
   close_out close_out_noerr set_binary_mode_out open_in open_in_bin open_in_gen input input_char
   input_line really_input really_input_string input_byte input_binary_int input_value seek_in
   pos_in in_channel_length close_in close_in_noerr set_binary_mode_in string_of_format
   format_of_string ^^ at_exit __LOC__ __FILE__ __LINE__ __MODULE__ __POS__ __FUNCTION__ __LOC_OF__
   __LINE_OF__ __POS_OF__ do_at_exit unsafe_really_input valid_float_lexem LargeFile *)
