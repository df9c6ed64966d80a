(* What the other modules share. A program cannot name this one. *)

type 'a progress = Waiting of (unit -> 'a) | Running | Ready of 'a

type 'a chain = End | Link of 'a * 'a chain ref

(* [compare a b = 0], which unlike [a = b] holds of [nan]. *)
external alike : 'a -> 'a -> bool = "%alike"

(* Each evaluation of [let exception] makes another exception, which its number tells apart. *)
let exceptions_made = ref 0
let new_exception () = incr exceptions_made; !exceptions_made

(* These are only called within bounds, so the functions that use them have no check. *)
external make : int -> 'a -> 'a array = "%unchecked_array_make"
external get : 'a array -> int -> 'a = "%unchecked_array_get"
external set : 'a array -> int -> 'a -> unit = "%unchecked_array_set"
external repeat : int -> char -> string = "%unchecked_string_make"
external char_at : string -> int -> char = "%unchecked_string_get"
external substring : string -> int -> int -> string = "%unchecked_string_sub"
external chr : int -> char = "%identity"

let array_init n f =
  if n <= 0 then [||]
  else begin
    let a = make n (f 0) in
    for i = 1 to n - 1 do set a i (f i) done;
    a
  end

let outside start count length = start < 0 || count < 0 || start > length - count

let string_of_char c = repeat 1 c

let concat_init n f =
  let rec from i text = if i >= n then text else from (i + 1) (text ^ f i) in
  from 0 ""

let rec index_from s i c =
  if i >= String.length s then None else if char_at s i = c then Some i else index_from s (i + 1) c

let rec rindex_from s i c =
  if i < 0 then None else if char_at s i = c then Some i else rindex_from s (i - 1) c

let found = function Some i -> i | None -> raise Not_found

let escape quote = function
  | '\\' -> "\\\\"
  | '\n' -> "\\n"
  | '\t' -> "\\t"
  | '\r' -> "\\r"
  | '\b' -> "\\b"
  | c when c = quote -> "\\" ^ string_of_char c
  | ' ' .. '~' as c -> string_of_char c
  | c -> "\\" ^ pad_zeros 3 (string_of_int (Char.code c))

let quoted s = "\"" ^ String.escaped s ^ "\""

let padding width s c = repeat (max 0 (width - String.length s)) c
let pad_left width s = padding width s ' ' ^ s
let pad_right width s = s ^ padding width s ' '
let pad_zeros width s =
  if char_at s 0 = '-' then "-" ^ padding width s '0' ^ substring s 1 (String.length s - 1)
  else padding width s '0' ^ s

let rec hexadecimal n =
  (if n lsr 4 = 0 then "" else hexadecimal (n lsr 4)) ^ substring "0123456789abcdef" (n land 15) 1

let digit = function
  | '0' .. '9' as c -> Char.code c - 48
  | 'a' .. 'f' as c -> Char.code c - 87
  | 'A' .. 'F' as c -> Char.code c - 55
  | _ -> 16

(* [shift] adds a digit to a value, unless that overflows. *)
let parse_digits s start radix shift =
  let rec from i value =
    if i >= String.length s then Some value
    else if char_at s i = '_' && i > start then from (i + 1) value
    else
      let d = digit (char_at s i) in
      if d >= radix then None
      else match shift value d with Some value -> from (i + 1) value | None -> None
  in
  if start < String.length s then from start 0 else None

(* Decimal digits are gathered below zero, where there is room for the least integer. The other
   forms may fill all 63 bits. *)
let parse_int s =
  let at i = if i < String.length s then char_at s i else ' ' in
  let negative = at 0 = '-' in
  let start = if negative || at 0 = '+' then 1 else 0 in
  let signed = Option.map (fun n -> if negative && n <> -4611686018427387904 then -n else n) in
  let bits width =
    let shift n d = if n lsr (63 - width) = 0 then Some ((n lsl width) lor d) else None in
    parse_digits s (start + 2) (1 lsl width) shift |> signed
  in
  let unsigned n d =
    let over limit last = n > limit || (n = limit && d > last) in
    if n < 0 || over 922337203685477580 7 then None
    else if over 461168601842738790 3 then Some ((10 * (n - 922337203685477580 + 1)) + d - 18)
    else Some ((10 * n) + d)
  in
  let decimal () =
    let last = if negative then 4 else 3 in
    let shift n d =
      if n > -461168601842738790 || (n = -461168601842738790 && d <= last) then Some ((10 * n) - d)
      else None
    in
    parse_digits s start 10 shift |> Option.map (fun n -> if negative then n else -n)
  in
  match at start, at (start + 1) with
  | '0', ('x' | 'X') -> bits 4
  | '0', ('o' | 'O') -> bits 3
  | '0', ('b' | 'B') -> bits 1
  | '0', ('u' | 'U') -> parse_digits s (start + 2) 10 unsigned |> signed
  | _ -> decimal ()

let rec insert order x = function
  | y :: rest when order x y > 0 -> y :: insert order x rest
  | l -> x :: l

let rec insert_new order x = function
  | [] -> [ x ]
  | y :: rest as l ->
      let c = order x y in
      if c > 0 then y :: insert_new order x rest else if c = 0 then x :: rest else x :: l
