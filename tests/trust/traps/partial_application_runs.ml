let r = ref 0
let eager _ = incr r; fun _ -> ()
let idle _ _ = incr r
let main b = ignore ((if b then eager else idle) 1 : int -> unit); assert (!r = 0)
