let rec total a i = if i < 0 then 0 else a.(i) + total a (i - 1)

let main a = total a (Array.length a - 1)
