let count = ref 0
let empty () = incr count; []
let main () = let l = empty () in ignore (1 :: l, true :: l); assert (!count <> 1)
