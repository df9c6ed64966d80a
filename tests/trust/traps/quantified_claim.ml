let clear (a : int array) = for i = 1 to Array.length a - 1 do a.(i) <- 0 done
(*@ clear a
    ensures forall i. 0 <= i < Array.length a -> a.(i) = 0 *)
