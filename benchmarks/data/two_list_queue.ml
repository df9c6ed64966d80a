(* A queue as two lists, whose front is empty only if its back is. *)
let settle = function [], back -> (List.rev back, []) | q -> q
let add x (front, back) = settle (front, x :: back)

let take = function
  | [], [] -> None
  | x :: front, back -> Some (x, settle (front, back))
  | [], _ :: _ -> assert false

let rec session q steps =
  if steps > 0 then
    if Random.bool () then session (add steps q) (steps - 1)
    else match take q with Some (_, q) -> session q (steps - 1) | None -> ()

let main steps = session ([], []) steps
