external event : string -> unit = "%ignore"

(* Like retransmit.ml, but a negative number of tries never runs out. *)
let rec transmit tries =
  if tries = 0 then event "Fail"
  else begin
    event "Send";
    if Random.bool () then event "Ack" else transmit (tries - 1)
  end
(*@ transmit tries
    satisfies eventually (Ack || Fail) *)
