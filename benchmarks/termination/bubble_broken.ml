(* Like bubble.ml, but equal neighbours keep the bound where it is. *)
let sort (a : int array) =
  let bound = ref (Array.length a - 1) in
  while !bound > 0 do
    let last = ref 0 in
    for i = 0 to !bound - 1 do
      if a.(i) >= a.(i + 1) then begin
        let t = a.(i) in
        a.(i) <- a.(i + 1);
        a.(i + 1) <- t;
        last := i + 1
      end
    done;
    bound := !last
  done
