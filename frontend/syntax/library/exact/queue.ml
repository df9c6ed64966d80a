(* Queues as chains of cells, for a program that may change one while it is traversed. *)

type 'a t = { mutable first : 'a Internal.chain; mutable last : 'a Internal.chain }

let create () = { first = Internal.End; last = Internal.End }
let clear q = q.first <- Internal.End; q.last <- Internal.End

let transfer source target =
  if source.first <> Internal.End then begin
    (match target.last with
    | Internal.End -> target.first <- source.first
    | Internal.Link (_, next) -> next := source.first);
    target.last <- source.last;
    clear source
  end

let add x q =
  let link = Internal.Link (x, ref Internal.End) in
  transfer { first = link; last = link } q

let peek_opt q = match q.first with Internal.Link (x, _) -> Some x | Internal.End -> None
let peek q = match peek_opt q with Some x -> x | None -> raise Empty

let take_opt q =
  match q.first with
  | Internal.End -> None
  | Internal.Link (x, next) -> if !next = Internal.End then clear q else q.first <- !next; Some x

let take q = match take_opt q with Some x -> x | None -> raise Empty
let is_empty q = q.first = Internal.End

(* The next link is read before an element is handed over. *)
let to_seq q =
  Seq.unfold (function Internal.Link (x, next) -> Some (x, !next) | Internal.End -> None) q.first

let fold f total q = Seq.fold_left f total (to_seq q)
let iter (f : 'a -> unit) q = Seq.iter f (to_seq q)
let length q = fold (fun n _ -> n + 1) 0 q
let of_seq all = let q = create () in add_seq q all; q
let copy q = of_seq (to_seq q)
