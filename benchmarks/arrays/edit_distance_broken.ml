(* Like edit_distance.ml, but the string is indexed like the row. *)
let distance s t =
  let n = String.length t in
  let row = Array.init (n + 1) (fun j -> j) in
  for i = 1 to String.length s do
    let diagonal = ref row.(0) in
    row.(0) <- i;
    for j = 1 to n do
      let cost = if s.[i - 1] = t.[j] then 0 else 1 in
      let best = min (!diagonal + cost) (1 + min row.(j) row.(j - 1)) in
      diagonal := row.(j);
      row.(j) <- best
    done
  done;
  row.(n)
