let find x a =
  let rec from i =
    if i >= Array.length a then raise Not_found
    else if a.(i) = x then i + 1
    else from (i + 1)
  in
  from 0
(*@ i = find x a
    ensures 0 <= i < length a && a.(i) = x
    raises  Not_found *)
