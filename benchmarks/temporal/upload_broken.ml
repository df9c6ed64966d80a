external event : string -> unit = "%ignore"

(* Like upload.ml, but one chunk too many. *)
let upload chunks =
  event "Connect";
  for _ = 0 to chunks do
    event "Put";
    event "Ack"
  done;
  event "Quit"
(*@ upload chunks
    requires chunks >= 0
    emits    Connect . (Put . Ack)^chunks . Quit *)
