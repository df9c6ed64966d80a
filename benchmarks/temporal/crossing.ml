external event : string -> unit = "%ignore"

(* A light at a crossing, which stays green for a while but never for ever. *)
let rec hold ticks = if ticks > 0 then (event "Green"; hold (ticks - 1))

let rec cycle () : unit =
  event "Red";
  hold (1 + Random.int 30);
  event "Amber";
  cycle ()
(*@ cycle ()
    satisfies always (Green -> eventually Red) *)
