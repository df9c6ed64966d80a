(* Strings that grow. *)

open Internal

type t = { mutable text : string }

let create (_ : int) = { text = "" }
let contents b = b.text
let length b = String.length b.text
let clear b = b.text <- ""
let reset b = clear b
let add_string b s = b.text <- b.text ^ s
let add_char b c = add_string b (string_of_char c)
let add_buffer b other = add_string b other.text
let nth b i = if i < 0 || i >= length b then invalid_arg "Buffer.nth" else char_at b.text i

(* Not modelled: to_bytes sub blit output_buffer truncate add_bytes add_substring add_subbytes
   add_substitute add_channel to_seq to_seqi add_seq of_seq add_int16_be add_int16_le add_int16_ne
   add_int32_be add_int32_le add_int32_ne add_int64_be add_int64_le add_int64_ne add_int8
   add_uint16_be add_uint16_le add_uint16_ne add_uint8 add_utf_16be_uchar add_utf_16le_uchar
   add_utf_8_uchar *)
