(* Like flag_sort.ml, but the upper mark starts past the end. *)
let swap (a : int array) i j =
  let t = a.(i) in
  a.(i) <- a.(j);
  a.(j) <- t

let partition a pivot =
  let low = ref 0 and next = ref 0 and high = ref (Array.length a) in
  while !next <= !high do
    if a.(!next) < pivot then (swap a !low !next; incr low; incr next)
    else if a.(!next) > pivot then (swap a !next !high; decr high)
    else incr next
  done
