external event : string -> unit = "%ignore"

(* Whatever is written is flushed in the end, in blocks of four. *)
let copy bytes =
  let pending = ref 0 in
  for _ = 1 to bytes do
    event "Write";
    incr pending;
    if !pending = 4 then (event "Flush"; pending := 0)
  done;
  if !pending > 0 then event "Flush"
(*@ copy bytes
    satisfies always (Write -> eventually Flush) *)
