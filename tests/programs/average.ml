let rec sum = function [] -> 0 | x :: rest -> x + sum rest
let average numbers = if numbers = [] then 0 else sum numbers / List.length numbers
let main (numbers : int list) = ignore (average numbers)
