(* Options. *)

type 'a t = 'a option = None | Some of 'a

let none = None
let some x = Some x
let is_none option = option = None
let is_some option = option <> None
let value option ~default = match option with None -> default | Some x -> x
let get = function None -> invalid_arg "option is None" | Some x -> x
let bind option next = match option with Some x -> next x | None -> None
let join nested = value nested ~default:None
let map f = function None -> None | Some x -> Some (f x)
let fold ~none ~some option = match option with None -> none | Some x -> some x
let iter f = function None -> () | Some x -> f x

let equal same (a : 'a t) (b : 'a t) =
  match a, b with Some x, Some y -> same x y | _ -> a = None && b = None

let compare order (a : 'a t) (b : 'a t) =
  match a, b with Some x, Some y -> order x y | _ -> Bool.compare (a <> None) (b <> None)

let to_result ~none = function Some x -> Ok x | None -> Error none
let to_list = function Some x -> [ x ] | None -> []
let to_seq option = List.to_seq (to_list option)
