(* Strings. *)

type t = string

external length : string -> int = "%string_length"
external get : string -> int -> char = "%string_get"
external unsafe_get : string -> int -> char = "%unsafe_string_get"
external cat : string -> string -> string = "%concat"
external equal : string -> string -> bool = "%equal"
external compare : string -> string -> int = "%compare"

let empty = ""
let make n c = if n < 0 then invalid_arg "Bytes.create" else Internal.repeat n c

let init n f =
  if n < 0 then invalid_arg "Bytes.create"
  else Internal.concat_init n (fun i -> Internal.string_of_char (f i))

let sub s start count =
  if Internal.outside start count (length s) then invalid_arg "String.sub / Bytes.sub"
  else Internal.substring s start count

let rec concat separator = function
  | [] -> ""
  | [ s ] -> s
  | s :: rest -> s ^ separator ^ concat separator rest

let starts_with ~prefix s =
  length prefix <= length s && Internal.substring s 0 (length prefix) = prefix

let ends_with ~suffix s =
  let start = length s - length suffix in
  start >= 0 && Internal.substring s start (length suffix) = suffix

let iteri (f : int -> char -> unit) s = for i = 0 to length s - 1 do f i (Internal.char_at s i) done
let iter (f : char -> unit) s = for i = 0 to length s - 1 do f (Internal.char_at s i) done

let mapi f s =
  Internal.concat_init (length s) (fun i -> Internal.string_of_char (f i (Internal.char_at s i)))

let map f s = mapi (fun _ c -> f c) s

let fold_left f total s =
  let rec from i total =
    if i >= length s then total else from (i + 1) (f total (Internal.char_at s i))
  in
  from 0 total

let fold_right f s total =
  let rec from i total = if i < 0 then total else from (i - 1) (f (Internal.char_at s i) total) in
  from (length s - 1) total

let for_all holds s =
  let rec from i = i >= length s || (holds (Internal.char_at s i) && from (i + 1)) in
  from 0

let exists holds s = not (for_all (fun c -> not (holds c)) s)

let index_opt s c = Internal.index_from s 0 c
let rindex_opt s c = Internal.rindex_from s (length s - 1) c
let index s c = Internal.found (index_opt s c)
let rindex s c = Internal.found (rindex_opt s c)
let contains s c = index_opt s c <> None

let index_from s i c =
  if i < 0 || i > length s then invalid_arg "String.index_from / Bytes.index_from"
  else Internal.found (Internal.index_from s i c)

let index_from_opt s i c =
  if i < 0 || i > length s then invalid_arg "String.index_from_opt / Bytes.index_from_opt"
  else Internal.index_from s i c

let rindex_from s i c =
  if i < -1 || i >= length s then invalid_arg "String.rindex_from / Bytes.rindex_from"
  else Internal.found (Internal.rindex_from s i c)

let rindex_from_opt s i c =
  if i < -1 || i >= length s then invalid_arg "String.rindex_from_opt / Bytes.rindex_from_opt"
  else Internal.rindex_from s i c

let split_on_char separator s =
  let rec from start =
    match Internal.index_from s start separator with
    | Some stop -> Internal.substring s start (stop - start) :: from (stop + 1)
    | None -> [ Internal.substring s start (length s - start) ]
  in
  from 0

let trim s =
  let blank i =
    match Internal.char_at s i with ' ' | '\012' | '\n' | '\r' | '\t' -> true | _ -> false
  in
  let rec between start stop =
    if start >= stop then ""
    else if blank start then between (start + 1) stop
    else if blank (stop - 1) then between start (stop - 1)
    else Internal.substring s start (stop - start)
  in
  between 0 (length s)

let escaped s =
  Internal.concat_init (length s) (fun i -> Internal.escape '"' (Internal.char_at s i))

let uppercase_ascii s = map Char.uppercase_ascii s
let lowercase_ascii s = map Char.lowercase_ascii s
let capitalize_ascii s = mapi (fun i c -> if i = 0 then Char.uppercase_ascii c else c) s
let uncapitalize_ascii s = mapi (fun i c -> if i = 0 then Char.lowercase_ascii c else c) s

let to_seqi s =
  Seq.unfold (fun i -> if i < length s then Some ((i, Internal.char_at s i), i + 1) else None) 0

let to_seq s = Seq.map snd (to_seqi s)
let of_seq chars = Seq.fold_left (fun s c -> s ^ Internal.string_of_char c) "" chars

(* Not modelled: of_bytes to_bytes contains_from rcontains_from create set blit copy fill uppercase
   lowercase capitalize uncapitalize get_uint8 get_int8 get_uint16_ne get_uint16_be get_uint16_le
   get_int16_ne get_int16_be get_int16_le get_int32_ne get_int32_be get_int32_le get_int64_ne
   get_int64_be get_int64_le unsafe_blit unsafe_fill unsafe_set *)
