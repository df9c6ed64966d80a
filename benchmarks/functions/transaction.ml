(* A lock is released on every way out of a transaction. *)
exception Conflict

let locked = ref false

let with_lock body =
  assert (not !locked);
  locked := true;
  match body () with
  | result -> locked := false; result
  | exception Conflict -> locked := false; raise Conflict

let rec commit tries =
  try with_lock (fun () -> if Random.bool () then raise Conflict else true)
  with Conflict -> tries > 0 && commit (tries - 1)

let main tries = ignore (commit tries); assert (not !locked)
