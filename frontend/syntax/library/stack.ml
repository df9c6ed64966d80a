(* Stacks. *)

type 'a t = { mutable top_first : 'a list }

exception Empty

let create () = { top_first = [] }
let push x s = s.top_first <- x :: s.top_first
let pop s = match s.top_first with x :: rest -> s.top_first <- rest; x | [] -> raise Empty
let pop_opt s = match s.top_first with x :: rest -> s.top_first <- rest; Some x | [] -> None
let top s = match s.top_first with x :: _ -> x | [] -> raise Empty
let top_opt s = match s.top_first with x :: _ -> Some x | [] -> None
let clear s = s.top_first <- []
let copy s = { top_first = s.top_first }
let is_empty s = s.top_first = []
let length s = List.length s.top_first
let iter f s = List.iter f s.top_first
let fold f total s = List.fold_left f total s.top_first
let to_seq s = List.to_seq s.top_first
let add_seq s more = Seq.iter (fun x -> push x s) more
let of_seq all = { top_first = List.rev (List.of_seq all) }
