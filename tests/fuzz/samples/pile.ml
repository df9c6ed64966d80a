type 'a t = 'a list
type size = Small | Large of { count : int }
exception Empty of string
external roll : unit -> int = "roll"

module Key = struct
  type t = int
  let compare (a : t) b = compare a b
end

let empty = []
let push x pile = x :: pile
let pop = function [] -> raise (Empty "pop") | x :: rest -> (x, rest)
let fold ?(from = 0) ~f pile = List.fold_left f from pile
