external event : string -> unit = "%ignore"

(* A worker writes only while it holds the lock, even if a write fails. *)
let write () = if Random.bool () then raise Exit else event "Write"

let rec worker () : unit =
  event "Lock";
  (try write (); event "Unlock" with Exit -> event "Unlock");
  worker ()
(*@ worker ()
    emits (Lock . (Write | emp) . Unlock)^w *)
