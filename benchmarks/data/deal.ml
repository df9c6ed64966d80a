(* Dealing a pack to two players gives them hands of nearly one size. *)
let rec deal = function
  | [] -> ([], [])
  | card :: rest ->
      let first, second = deal rest in
      (card :: second, first)

let main (pack : int list) =
  let first, second = deal pack in
  let lead = List.length first - List.length second in
  assert (lead = 0 || lead = 1)
