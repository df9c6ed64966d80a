(* Unlinks and frees the cells that are not positive. What has been kept,
   followed by the positive ones among those to come, is always the answer. *)

type node = Nil | Node of { mutable data : int; mutable next : node }
external free : node -> unit = "%ignore"

(*@ predicate list (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** list n t && s = d :: t *)

let rec positives = function
  | [] -> []
  | d :: t -> if d > 0 then d :: positives t else positives t

let filter x =
  let rec after kept =
    match kept with
    | Nil -> assert false
    | Node k -> (
        match k.next with
        | Nil -> ()
        | Node c as cell when c.data > 0 -> after cell
        | Node c as cell ->
            k.next <- c.next;
            free cell;
            after kept)
  in
  let front = Node { data = 0; next = x } in
  after front;
  match front with
  | Nil -> assert false
  | Node f ->
      let first = f.next in
      free front;
      first
(*@ r = filter x [s : int list]
    requires list x s
    ensures list r (positives s) *)
