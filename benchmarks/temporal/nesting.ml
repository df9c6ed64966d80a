external event : string -> unit = "%ignore"

(* Nested scopes are left as often as they are entered. *)
let rec nest depth =
  if depth = 0 then event "Work" else (event "Enter"; nest (depth - 1); event "Leave")
(*@ nest depth
    requires depth >= 0
    emits    Enter^depth . Work . Leave^depth *)
