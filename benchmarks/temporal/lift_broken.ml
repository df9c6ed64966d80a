external event : string -> unit = "%ignore"

(* Like lift.ml, but the target moves with the lift. *)
let rec travel here there =
  if here < there then (event "Up"; travel (here + 2) (there + 2))
  else if here > there then (event "Down"; travel (here - 1) there)

let rec operate floor : unit =
  let called = read_int () in
  event "Call";
  travel floor called;
  event "Open";
  operate called
(*@ operate floor
    satisfies always (Call -> eventually Open) *)
