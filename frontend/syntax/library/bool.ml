(* Booleans. *)

type t = bool

external not : bool -> bool = "%not"
external ( && ) : bool -> bool -> bool = "%and"
external ( || ) : bool -> bool -> bool = "%or"
external equal : bool -> bool -> bool = "%equal"
external compare : bool -> bool -> int = "%compare"

let to_int b = if b then 1 else 0
let to_float b = if b then 1. else 0.
let to_string b = string_of_bool b
