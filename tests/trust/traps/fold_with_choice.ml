let rec total = function [] -> 0 | _ :: rest -> read_int () + total rest
let main (l : int list) = assert (total l = total l)
