external event : string -> unit = "%ignore"

(* A query needs a session that is still open. *)
let query () = event "Query"
(*@ query ()
    after Login . Query^*
    emits Query *)

let rec batch n = if n > 0 then (query (); batch (n - 1))

let session n = event "Login"; batch n; event "Logout"
(*@ session n
    emits Login . Query^* . Logout *)
