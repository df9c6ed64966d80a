type node = Nil | Node of { mutable data : int; mutable next : node }
external free : node -> unit = "%ignore"

(* Builds a work list, adds it up and frees it. The helpers have no contracts. *)
let rec upto n = if n <= 0 then Nil else Node { data = n; next = upto (n - 1) }
let rec total = function Nil -> 0 | Node c -> c.data + total c.next

let rec release x =
  match x with
  | Nil -> ()
  | Node c -> release c.next; free x

let triangle n =
  let work = upto n in
  let sum = total work in
  release work;
  sum
(*@ r = triangle n
    requires emp
    ensures  emp *)
