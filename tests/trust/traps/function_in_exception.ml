exception Later of (unit -> unit)
let main n = let r = ref n in
  (try raise (Later (fun () -> incr r)) with Later f -> f ());
  assert (!r = n)
