(* One of two things. *)

type ('a, 'b) t = Left of 'a | Right of 'b

let left x = Left x
let right x = Right x
let is_left = function Left _ -> true | Right _ -> false
let is_right either = not (is_left either)
let find_left = function Right _ -> None | Left x -> Some x
let find_right = function Left _ -> None | Right x -> Some x
let fold ~left ~right either = match either with Right x -> right x | Left x -> left x
let map ~left ~right either = match either with Right x -> Right (right x) | Left x -> Left (left x)
let map_left f either = map ~left:f ~right:Fun.id either
let map_right f either = map ~left:Fun.id ~right:f either

(* Not modelled: iter for_all equal compare *)
