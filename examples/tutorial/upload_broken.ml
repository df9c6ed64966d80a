external event : string -> unit = "%ignore"

let upload n =
  event "Open";
  for _ = 0 to n do event "Send" done;
  event "Close"
(*@ upload n
    requires  n >= 0
    emits     Open . Send^n . Close
    satisfies always (Open -> eventually Close) *)
