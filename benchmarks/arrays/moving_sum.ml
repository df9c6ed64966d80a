(* The sums of all windows of a given width. *)
let window_sums a width =
  let n = Array.length a in
  if width < 1 || width > n then [||]
  else begin
    let sums = Array.make (n - width + 1) 0 in
    for i = 0 to width - 1 do
      sums.(0) <- sums.(0) + a.(i)
    done;
    for i = 1 to n - width do
      sums.(i) <- sums.(i - 1) - a.(i - 1) + a.(i + width - 1)
    done;
    sums
  end
