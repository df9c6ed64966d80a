let scaled k l = let rec total = function [] -> 0 | _ :: rest -> k + total rest in total l
let main (l : int list) = assert (scaled 1 l = scaled 2 l)
