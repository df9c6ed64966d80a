let move (a : int ref) b = incr a; decr b
(*@ move a b
    ensures !a = old !a + 1 *)
