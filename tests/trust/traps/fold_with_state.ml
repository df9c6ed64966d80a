let step = ref 1
let rec weight = function [] -> 0 | _ :: rest -> !step + weight rest
let main (l : int list) = let before = weight l in incr step; assert (weight l = before)
