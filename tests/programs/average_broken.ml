let rec sum = function [] -> 0 | x :: rest -> x + sum rest
let average numbers = sum numbers / List.length numbers
let main (numbers : int list) = ignore (average numbers)
