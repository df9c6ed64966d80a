let main = function [ a; b ] -> a := 1; b := 2; assert (!a = 1) | _ -> ()
