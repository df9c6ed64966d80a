(* Random values are arbitrary, whatever the seed. *)

external bool : unit -> bool = "%random_bool"
external int : int -> int = "%random_int"
external init : int -> unit = "%ignore"
external self_init : unit -> unit = "%ignore"

(* Not modelled: full_init bits full_int int32 nativeint int64 float get_state set_state State *)
