type t = Empty | Full of { mutable n : int }
let bump = function Full r -> r.n <- r.n + 1 | Empty -> ()
let main x y = match x with Full { n } -> bump y; (match x with Full r -> assert (r.n = n) | Empty -> ()) | Empty -> ()
