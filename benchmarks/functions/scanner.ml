(* Parser combinators never move backwards, or past the end of the text. *)
let satisfy test text at =
  if at < String.length text && test text.[at] then Some (at + 1) else None

let ( >> ) p q text at = match p text at with Some next -> q text next | None -> None
let rec many p text at = match p text at with Some next -> many p text next | None -> Some at
let digit = satisfy (fun c -> '0' <= c && c <= '9')

let main text =
  match (digit >> many digit) text 0 with
  | Some stop -> assert (0 < stop && stop <= String.length text)
  | None -> ()
