external event : string -> unit = "%ignore"

(* A sender gives up after a bounded number of tries. *)
let rec transmit tries =
  if tries <= 0 then event "Fail"
  else begin
    event "Send";
    if Random.bool () then event "Ack" else transmit (tries - 1)
  end
(*@ transmit tries
    satisfies eventually (Ack || Fail) *)
