(* The type of each call comes from its literal format: see src/elaborate/format.rs. *)

external printf : 'format -> 'result = "%printf"
external eprintf : 'format -> 'result = "%printf"
external fprintf : out_channel -> 'format -> 'result = "%fprintf"
external sprintf : 'format -> 'result = "%sprintf"
external ksprintf : (string -> 'a) -> 'format -> 'result = "%ksprintf"

(* Not modelled: bprintf ifprintf ibprintf kfprintf ikfprintf kbprintf ikbprintf kprintf *)
