(* Characters. *)

type t = char

external code : char -> int = "%identity"
external equal : char -> char -> bool = "%equal"

let chr n = if n < 0 || n > 255 then invalid_arg "Char.chr" else Internal.chr n
let compare a b = code a - code b
let lowercase_ascii = function 'A' .. 'Z' as c -> Internal.chr (code c + 32) | c -> c
let uppercase_ascii = function 'a' .. 'z' as c -> Internal.chr (code c - 32) | c -> c
let escaped c = Internal.escape '\'' c

(* Not modelled: lowercase uppercase unsafe_chr *)
