external event : string -> unit = "%ignore"

(* A lift moves to any floor that is called, and only then opens its doors. *)
let rec travel here there =
  if here < there then (event "Up"; travel (here + 1) there)
  else if here > there then (event "Down"; travel (here - 1) there)

let rec operate floor : unit =
  let called = read_int () in
  event "Call";
  travel floor called;
  event "Open";
  operate called
(*@ operate floor
    satisfies always (Call -> eventually Open) *)
