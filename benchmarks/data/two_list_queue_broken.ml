(* Like two_list_queue.ml, but taking does not refill the front. *)
let settle = function [], back -> (List.rev back, []) | q -> q
let add x (front, back) = settle (front, x :: back)

let take = function
  | [], [] -> None
  | x :: front, back -> Some (x, (front, back))
  | [], _ :: _ -> assert false

let rec session q steps =
  if steps > 0 then
    if Random.bool () then session (add steps q) (steps - 1)
    else match take q with Some (_, q) -> session q (steps - 1) | None -> ()

let main steps = session ([], []) steps
