external event : string -> unit = "%ignore"

(* Like mutex.ml, but a failed write keeps the lock. *)
let write () = if Random.bool () then raise Exit else event "Write"

let rec worker () : unit =
  event "Lock";
  (try write (); event "Unlock" with Exit -> ());
  worker ()
(*@ worker ()
    emits (Lock . (Write | emp) . Unlock)^w *)
