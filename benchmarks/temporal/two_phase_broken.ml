external event : string -> unit = "%ignore"

(* Like two_phase.ml, but the last participant is not asked. *)
let rec poll n =
  n <= 1 || if Random.bool () then (event "Yes"; poll (n - 1)) else (event "No"; false)

let decide n = if poll n then event "Commit" else event "Abort"
(*@ decide n
    requires n >= 0
    emits    Yes^n . Commit | Yes^* . No . Abort *)
