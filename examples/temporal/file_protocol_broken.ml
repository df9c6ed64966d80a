(* The file stays open when a line turns out to be corrupt. *)
external event : string -> unit = "%ignore"

exception Corrupt

let open_file () = event "Open"

let read_line () =
  event "Read";
  let line = read_int () in
  if line < 0 then raise Corrupt;
  line
(*@ read_line ()
    raises Corrupt
    after Open . Read^* *)

let close_file () = event "Close"
(*@ close_file ()
    after Open . Read^* *)

let with_file body =
  open_file ();
  let result = body () in
  close_file ();
  result

let sum_lines n =
  let rec sum i total = if i = n then total else sum (i + 1) (total + read_line ()) in
  try with_file (fun () -> sum 0 0) with Corrupt -> event "Warn"; 0
(*@ sum_lines n
    requires n >= 0
    emits Open . (Read^n . Close | Read . Read^* . Close . Warn) *)
