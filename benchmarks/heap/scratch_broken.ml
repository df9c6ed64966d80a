type node = Nil | Node of { mutable data : int; mutable next : node }
external free : node -> unit = "%ignore"

(* Like scratch.ml, but the list is added up after it is freed. *)
let rec upto n = if n <= 0 then Nil else Node { data = n; next = upto (n - 1) }
let rec total = function Nil -> 0 | Node c -> c.data + total c.next

let rec release x =
  match x with
  | Nil -> ()
  | Node c -> release c.next; free x

let triangle n =
  let work = upto n in
  release work;
  total work
(*@ r = triangle n
    requires emp
    ensures  emp *)
