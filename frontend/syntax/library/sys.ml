(* The system: bytecode on a 64-bit machine. *)

type backend_type = Native | Bytecode | Other of string

let backend_type = Bytecode
let word_size = 64
let int_size = 63

(* Not modelled: argv executable_name command getenv getenv_opt time file_exists os_type
   ocaml_version max_string_length max_array_length opaque_identity *)
