(* Like differences.ml, but the lists differ in length. *)
let rec drop_last = function [] | [ _ ] -> [] | x :: rest -> x :: drop_last rest

let differences = function
  | [] -> []
  | _ :: tail as l -> List.map2 ( - ) tail (drop_last tail)
