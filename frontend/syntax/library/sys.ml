(* The system: bytecode on a 64-bit machine. *)

type backend_type = Native | Bytecode | Other of string
type signal_behavior = Signal_default | Signal_ignore | Signal_handle of (int -> unit)

exception Break

let backend_type = Bytecode
let word_size = 64
let int_size = 63

(* Not modelled: argv executable_name command getenv getenv_opt time file_exists os_type
   ocaml_version max_string_length max_array_length opaque_identity big_endian catch_break chdir
   cygwin enable_runtime_warnings getcwd interactive is_directory max_floatarray_length mkdir
   readdir remove rename rmdir runtime_parameters runtime_variant runtime_warnings_enabled
   set_signal signal sigabrt sigalrm sigbus sigchld sigcont sigfpe sighup sigill sigint sigkill
   sigpipe sigpoll sigprof sigquit sigsegv sigstop sigsys sigterm sigtrap sigtstp sigttin sigttou
   sigurg sigusr1 sigusr2 sigvtalrm sigxcpu sigxfsz unix win32 Immediate64 *)
