(* Results. *)

type ('a, 'e) t = ('a, 'e) result = Ok of 'a | Error of 'e

let ok x = Ok x
let error e = Error e
let is_ok = function Ok _ -> true | Error _ -> false
let is_error result = not (is_ok result)
let value result ~default = match result with Error _ -> default | Ok x -> x
let get_ok = function Error _ -> invalid_arg "result is Error _" | Ok x -> x
let get_error = function Ok _ -> invalid_arg "result is Ok _" | Error e -> e
let bind result next = match result with Error e -> Error e | Ok x -> next x
let join nested = bind nested (fun inner -> inner)
let map f = function Error e -> Error e | Ok x -> Ok (f x)
let map_error f = function Ok x -> Ok x | Error e -> Error (f e)
let fold ~ok ~error result = match result with Error e -> error e | Ok x -> ok x
let iter f = function Error _ -> () | Ok x -> f x
let iter_error f = function Ok _ -> () | Error e -> f e

let equal ~ok ~error (a : ('a, 'e) t) (b : ('a, 'e) t) =
  match a, b with Ok x, Ok y -> ok x y | Error x, Error y -> error x y | _ -> false

let compare ~ok ~error (a : ('a, 'e) t) (b : ('a, 'e) t) =
  match a, b with
  | Ok x, Ok y -> ok x y
  | Error x, Error y -> error x y
  | _ -> if is_ok a then -1 else 1

let to_option = function Error _ -> None | Ok x -> Some x
let to_list result = Option.to_list (to_option result)
let to_seq result = Option.to_seq (to_option result)
