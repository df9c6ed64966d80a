(* Binary search stays within bounds, and what it finds is the key. *)

let search key (a : int array) =
  let rec go lo hi =
    if lo > hi then None
    else
      let mid = lo + ((hi - lo) / 2) in
      if a.(mid) = key then Some mid
      else if a.(mid) < key then go (mid + 1) hi
      else go lo (mid - 1)
  in
  go 0 (Array.length a - 1)

let main key a =
  match search key a with Some i -> assert (a.(i) = key) | None -> ()
