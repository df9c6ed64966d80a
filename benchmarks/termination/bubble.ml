(* Bubble sort, with a bound that falls after each pass. *)
let sort (a : int array) =
  let bound = ref (Array.length a - 1) in
  while !bound > 0 do
    let last = ref 0 in
    for i = 0 to !bound - 1 do
      if a.(i) >= a.(i + 1) then begin
        let t = a.(i) in
        a.(i) <- a.(i + 1);
        a.(i + 1) <- t;
        last := i
      end
    done;
    bound := !last
  done
