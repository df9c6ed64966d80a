let rec spin = function [] -> 0 | _ :: _ as l -> 1 + spin l
let main (l : int list) = if l = [] then ignore (spin l) else assert false
