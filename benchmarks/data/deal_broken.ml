(* Like deal.ml, but one player gets every card. *)
let rec deal = function
  | [] -> ([], [])
  | card :: rest ->
      let first, second = deal rest in
      (card :: first, second)

let main (pack : int list) =
  let first, second = deal pack in
  let lead = List.length first - List.length second in
  assert (lead = 0 || lead = 1)
