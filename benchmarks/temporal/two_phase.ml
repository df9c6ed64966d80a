external event : string -> unit = "%ignore"

(* A coordinator commits only if every participant has voted yes. *)
let rec poll n =
  n <= 0 || if Random.bool () then (event "Yes"; poll (n - 1)) else (event "No"; false)

let decide n = if poll n then event "Commit" else event "Abort"
(*@ decide n
    requires n >= 0
    emits    Yes^n . Commit | Yes^* . No . Abort *)
