(* Like stack_machine.ml, but an addition is allowed with one operand. *)
type instruction = Push of int | Add | Drop | Dup

let rec fits depth = function
  | [] -> true
  | Push _ :: code -> fits (depth + 1) code
  | Add :: code -> depth >= 1 && fits (depth - 1) code
  | Drop :: code -> depth >= 1 && fits (depth - 1) code
  | Dup :: code -> depth >= 1 && fits (depth + 1) code

let rec run stack code =
  match (code, stack) with
  | [], _ -> stack
  | Push n :: code, _ -> run (n :: stack) code
  | Add :: code, a :: b :: stack -> run ((a + b) :: stack) code
  | Drop :: code, _ :: stack -> run stack code
  | Dup :: code, a :: _ -> run (a :: stack) code
  | _ -> failwith "underflow"

let main code = if fits 0 code then ignore (run [] code)
