(* Mutable strings, as arrays of characters. *)

type t = { characters : char array }

let empty = { characters = [||] }
let length b = Array.length b.characters
let get b i = b.characters.(i)
let set b i c = b.characters.(i) <- c

let init n f =
  if n < 0 then invalid_arg "Bytes.create" else { characters = Internal.array_init n f }

let make n c = if n < 0 then invalid_arg "Bytes.create" else { characters = Internal.make n c }
let copy b = { characters = Array.copy b.characters }
let of_string s = { characters = Internal.array_init (String.length s) (Internal.char_at s) }

let to_string b =
  Internal.concat_init (length b) (fun i -> Internal.string_of_char (Internal.get b.characters i))

let iter f b = Array.iter f b.characters
let iteri f b = Array.iteri f b.characters
let map f b = { characters = Array.map f b.characters }
let equal a b = a.characters = b.characters

(* Not modelled: create sub sub_string extend fill blit blit_string concat cat mapi fold_left
   fold_right for_all exists trim escaped index index_opt rindex rindex_opt index_from
   index_from_opt rindex_from rindex_from_opt contains contains_from rcontains_from uppercase_ascii
   lowercase_ascii capitalize_ascii uncapitalize_ascii compare starts_with ends_with split_on_char
   to_seq to_seqi of_seq unsafe_get unsafe_set unsafe_to_string unsafe_of_string capitalize
   uncapitalize lowercase uppercase unsafe_blit unsafe_blit_string unsafe_fill get_int16_be
   get_int16_le get_int16_ne get_int32_be get_int32_le get_int32_ne get_int64_be get_int64_le
   get_int64_ne get_int8 get_uint16_be get_uint16_le get_uint16_ne get_uint8 set_int16_be
   set_int16_le set_int16_ne set_int32_be set_int32_le set_int32_ne set_int64_be set_int64_le
   set_int64_ne set_int8 set_uint16_be set_uint16_le set_uint16_ne set_uint8 *)
