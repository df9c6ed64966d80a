external event : string -> unit = "%ignore"

(* One letter for each address, through a library iterator. *)
let mail addresses =
  List.iter (fun (_ : int) -> event "Letter") addresses;
  event "Flush"
(*@ mail addresses
    emits Letter^(length addresses) . Flush *)
