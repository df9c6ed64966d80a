external event : string -> unit = "%ignore"

(* Like crossing.ml, but a stream of cars can keep it green. *)
let rec hold ticks = if ticks > 0 then (event "Green"; hold (if Random.bool () then ticks else ticks - 1))

let rec cycle () : unit =
  event "Red";
  hold (1 + Random.int 30);
  event "Amber";
  cycle ()
(*@ cycle ()
    satisfies always (Green -> eventually Red) *)
