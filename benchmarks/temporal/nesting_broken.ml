external event : string -> unit = "%ignore"

(* Like nesting.ml, but the innermost scope is never left. *)
let rec nest depth =
  if depth = 0 then event "Work" else (event "Enter"; nest (depth - 1); if depth > 1 then event "Leave")
(*@ nest depth
    requires depth >= 0
    emits    Enter^depth . Work . Leave^depth *)
