(* Values that are computed once, when first needed. [lazy e] is [from_fun (fun () -> e)]. *)

open Internal

type 'a t = { mutable state : 'a progress }

exception Undefined

let from_fun compute = { state = Waiting compute }
let from_val x = { state = Ready x }
let is_val l = match l.state with Ready _ -> true | _ -> false

let force l =
  match l.state with
  | Ready x -> x
  | Running -> raise Undefined
  | Waiting compute -> (
      l.state <- Running;
      match compute () with
      | x -> l.state <- Ready x; x
      | exception e -> l.state <- Waiting (fun () -> raise e); raise e)

let map f l = lazy (f (force l))

(* Not modelled: force_val map_val lazy_from_fun lazy_from_val lazy_is_val *)
