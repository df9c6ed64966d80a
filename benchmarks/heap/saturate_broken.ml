type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate bytes (x : node) =
       x = Nil
    || exists d n. x |-> Node { data = d; next = n } ** bytes n && 0 <= d && d <= 255 *)

(* Like saturate.ml, but a pixel can reach 256. *)
let rec brighten x gain =
  match x with
  | Nil -> ()
  | Node c ->
      c.data <- min 256 (c.data + gain);
      brighten c.next gain
(*@ brighten x gain
    requires bytes x && gain >= 0
    ensures  bytes x *)
