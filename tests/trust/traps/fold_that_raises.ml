let rec inverse = function [] -> 0 | x :: rest -> 6 / x + inverse rest
let main l = if List.mem 0 l then assert false else ignore (inverse l)
