(* Copies a list whose links are options, and leaves the original as it was. *)

type cell = { mutable data : int; mutable next : cell option }

(*@ predicate list (x : cell option) (s : int list) =
       x = None && s = []
    || exists c d n t. c |-> { data = d; next = n } ** list n t && x = Some c && s = d :: t *)

let rec copy = function
  | None -> None
  | Some c -> Some { data = c.data; next = copy c.next }
(*@ r = copy x [s : int list]
    requires list x s
    ensures list x s ** list r s *)
