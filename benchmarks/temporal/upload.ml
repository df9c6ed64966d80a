external event : string -> unit = "%ignore"

(* Each chunk is sent and acknowledged before the next. *)
let upload chunks =
  event "Connect";
  for _ = 1 to chunks do
    event "Put";
    event "Ack"
  done;
  event "Quit"
(*@ upload chunks
    requires chunks >= 0
    emits    Connect . (Put . Ack)^chunks . Quit *)
