external event : string -> unit = "%ignore"

(* Like mail_merge.ml, but some addresses are skipped. *)
let mail addresses =
  List.iter (fun zip -> if zip <> 0 then event "Letter") addresses;
  event "Flush"
(*@ mail addresses
    emits Letter^(length addresses) . Flush *)
