external event : string -> unit = "%ignore"

(* Like watchdog.ml, but a step may cost nothing. *)
let rec work credit : unit =
  if credit <= 0 then (event "Pat"; work 10) else (event "Step"; work (credit - Random.int 2))
(*@ work credit
    emits (Step^* . Pat)^w *)
