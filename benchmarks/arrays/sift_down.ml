(* Restores the order of a binary heap in the first [size] slots of an array. *)
let rec sift (a : int array) size i =
  let left = (2 * i) + 1 in
  if left < size then begin
    let child = if left + 1 < size && a.(left + 1) > a.(left) then left + 1 else left in
    if a.(child) > a.(i) then begin
      let t = a.(i) in
      a.(i) <- a.(child);
      a.(child) <- t;
      sift a size child
    end
  end

let heapify a =
  for i = (Array.length a / 2) - 1 downto 0 do
    sift a (Array.length a) i
  done
