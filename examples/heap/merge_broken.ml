(* When the first list runs out, the rest of the second is dropped. *)

type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate list (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)

let rec sorted = function
  | a :: (b :: _ as rest) -> a <= b && sorted rest
  | _ -> true

let rec count s (v : int) =
  match s with
  | [] -> 0
  | d :: t -> (if d = v then 1 else 0) + count t v

let rec merge x y =
  match (x, y) with
  | Nil, _ -> Nil
  | _, Nil -> x
  | Node a, Node b ->
      if a.data <= b.data then begin
        a.next <- merge a.next y;
        x
      end
      else begin
        b.next <- merge x b.next;
        y
      end
(*@ r = merge x y [s : int list] [t : int list] [v : int]
    requires list x s ** list y t && sorted s && sorted t
    ensures exists u. list r u && sorted u && count u v = count s v + count t v *)
