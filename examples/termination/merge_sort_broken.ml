(* Half of one element is one element. *)
let rec split = function
  | [] -> ([], [])
  | x :: rest ->
      let left, right = split rest in
      (x :: right, left)

let rec merge a b =
  match (a, b) with
  | [], rest | rest, [] -> rest
  | x :: xs, y :: ys -> if x <= y then x :: merge xs b else y :: merge a ys

let rec sort items =
  match items with
  | [] -> items
  | _ ->
      let left, right = split items in
      merge (sort left) (sort right)

let main (items : int list) = ignore (sort items)
