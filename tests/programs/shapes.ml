type shape = Dot | Line of int | Box of int * int
let area = function Dot | Line _ -> 0 | Box (w, h) -> w * h
let main n = ignore (area (if n = 2 then Line n else Dot))
