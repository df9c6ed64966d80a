(* Functions on functions. *)

exception Finally_raised of exn

let id x = x
let const x _ = x
let flip f a b = f b a
let negate holds x = not (holds x)

let protect ~finally work =
  let outcome = try Ok (work ()) with e -> Error e in
  (try (finally () : unit) with e -> raise (Finally_raised e));
  match outcome with Ok x -> x | Error e -> raise e
