type link = End | Link of { mutable before : link; mutable behind : link }

(*@ predicate chain (x : link) (p : link) =
       x = End
    || exists n. x |-> Link { before = p; behind = n } ** chain n x *)

(* Like two_way_push.ml, but the old head points back at itself. *)
let push x =
  let fresh = Link { before = End; behind = x } in
  (match x with End -> () | Link old -> old.before <- x);
  fresh
(*@ r = push x
    requires chain x End
    ensures  chain r End *)
