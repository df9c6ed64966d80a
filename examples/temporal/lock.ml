(* A worker keeps the lock across urgent jobs, and remembers in a flag whether it has it. *)
external event : string -> unit = "%ignore"

let acquire () = event "Acquire"

let write () = event "Write"
(*@ write ()
    after Acquire . Write^* *)

let release () = event "Release"
(*@ release ()
    after Acquire . Write^* *)

let work jobs =
  let held = ref false in
  for _ = 1 to jobs do
    let urgent = Random.bool () in
    if not !held then begin
      acquire ();
      held := true
    end;
    write ();
    if not urgent then begin
      release ();
      held := false
    end
  done;
  if !held then release ()
(*@ work jobs
    emits (Acquire . Write . Write^* . Release)^*
    satisfies always (Acquire -> eventually Release) *)
