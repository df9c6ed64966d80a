let rec total = function [] -> 0 | r :: rest -> !r + total rest
let main n = let r = ref n in let l = [ r ] in let before = total l in incr r; assert (total l = before)
