let index_of (x : int) a =
  let rec go i = if i > Array.length a then raise Not_found else if a.(i) = x then i else go (i + 1) in
  go 0
(*@ i = index_of x a
    ensures 0 <= i < Array.length a && a.(i) = x
    raises Not_found *)
