type link = End | Link of { mutable before : link; mutable behind : link }

(*@ predicate chain (x : link) (p : link) =
       x = End
    || exists n. x |-> Link { before = p; behind = n } ** chain n x *)

(* Puts a cell in front of a doubly linked list. *)
let push x =
  let fresh = Link { before = End; behind = x } in
  (match x with End -> () | Link old -> old.before <- fresh);
  fresh
(*@ r = push x
    requires chain x End
    ensures  chain r End *)
