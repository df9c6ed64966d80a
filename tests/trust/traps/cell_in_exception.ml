exception Cell of int ref
let fail n = let r = ref n in raise (Cell r)
let catch n = try fail n with Cell r -> r
let main n = let a = catch n in let b = catch (n + 1) in assert (!a = !b)
