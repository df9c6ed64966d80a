external event : string -> unit = "%ignore"

(* Like buffered_writer.ml, but a single byte stays in the buffer. *)
let copy bytes =
  let pending = ref 0 in
  for _ = 1 to bytes do
    event "Write";
    incr pending;
    if !pending = 4 then (event "Flush"; pending := 0)
  done;
  if !pending > 1 then event "Flush"
(*@ copy bytes
    satisfies always (Write -> eventually Flush) *)
