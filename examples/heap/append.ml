(* Appends by walking to the last cell. The proof needs a predicate for the
   cells that have been passed, which the file does not define. *)

type node = Nil | Node of { mutable data : int; mutable next : node }

(*@ predicate list (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)

let append x y =
  if x == Nil then y
  else begin
    let last = ref x and searching = ref true in
    while !searching do
      match !last with
      | Nil -> assert false
      | Node c ->
          if c.next != Nil then last := c.next
          else begin
            c.next <- y;
            searching := false
          end
    done;
    x
  end
(*@ r = append x y [s : int list] [t : int list]
    requires list x s ** list y t
    ensures list r (s @ t) *)
