let ordered a b = a <= b || b <= a
let main (x : float) = assert (ordered 1 2 && ordered (Some x) (Some x))
