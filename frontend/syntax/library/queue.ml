(* Queues. One that may change while it is traversed gets exact/queue.ml. *)

type 'a t = { mutable oldest_first : 'a list }

exception Empty

let create () = { oldest_first = [] }
let add x q = q.oldest_first <- q.oldest_first @ [ x ]
let push x q = add x q
let take q = match q.oldest_first with x :: rest -> q.oldest_first <- rest; x | [] -> raise Empty
let pop q = take q
let take_opt q = match q.oldest_first with x :: rest -> q.oldest_first <- rest; Some x | [] -> None
let peek q = match q.oldest_first with x :: _ -> x | [] -> raise Empty
let top q = peek q
let peek_opt q = match q.oldest_first with x :: _ -> Some x | [] -> None
let clear q = q.oldest_first <- []
let copy q = { oldest_first = q.oldest_first }
let is_empty q = q.oldest_first = []
let length q = List.length q.oldest_first
let iter f q = List.iter f q.oldest_first
let fold f total q = List.fold_left f total q.oldest_first

let transfer source target =
  target.oldest_first <- target.oldest_first @ source.oldest_first; clear source

let to_seq q = List.to_seq q.oldest_first
let add_seq q more = Seq.iter (fun x -> add x q) more
let of_seq all = { oldest_first = List.of_seq all }
