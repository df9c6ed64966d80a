external event : string -> unit = "%ignore"

(* Like login.ml, but the queries come after the logout. *)
let query () = event "Query"
(*@ query ()
    after Login . Query^*
    emits Query *)

let rec batch n = if n > 0 then (query (); batch (n - 1))

let session n = event "Login"; event "Logout"; batch n
(*@ session n
    emits Login . Logout . Query^* *)
