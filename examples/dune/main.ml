let days = [| "Mon"; "Tue"; "Wed"; "Thu"; "Fri"; "Sat"; "Sun" |]
let () = print_endline days.(Ring.slot 7 (read_int ()))
