(* Each request is answered, however often the database is busy: a retry uses up an attempt. *)
external event : string -> unit = "%ignore"

let database_is_busy () = Random.bool ()

let rec answer attempts =
  if attempts <= 0 then event "Refuse"
  else begin
    event "Query";
    if database_is_busy () then answer (attempts - 1) else event "Reply"
  end

let rec serve attempts : unit =
  if Random.bool () then event "Idle"
  else begin
    event "Request";
    answer attempts
  end;
  serve attempts
(*@ serve attempts
    emits (Idle | Request . Query^* . (Reply | Refuse))^w
    satisfies always (Request -> eventually (Reply || Refuse)) *)
