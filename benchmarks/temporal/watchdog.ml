external event : string -> unit = "%ignore"

(* A main loop pats its watchdog at least every tenth step. *)
let rec work credit : unit =
  if credit <= 0 then (event "Pat"; work 10) else (event "Step"; work (credit - 1))
(*@ work credit
    emits (Step^* . Pat)^w *)
