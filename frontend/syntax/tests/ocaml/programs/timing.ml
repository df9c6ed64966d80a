(* When defaults, optional arguments and the operands of externals are evaluated. *)
let r = ref 0
let count work = r := 0; ignore (work ()); !r

let after_written ?(x = incr r) () = succ
let () = assert (count (fun () -> after_written ()) = 1)
let behind_open ?(x = incr r) () = let open List in fun z -> z
let () = assert (count (fun () -> behind_open ()) = 1)
let nested ?(x = incr r) () = (fun z -> function 0 -> z | n -> n : int -> int -> int)
let () = assert (count (fun () -> nested () 1) = 0 && count (fun () -> nested () 1 2) = 1)
let refutable ?(x = incr r) (Some y) z = y + z
let () = assert (count (fun () -> refutable (Some 1)) = 1)
let () = assert (count (fun () -> try refutable None 1 with Match_failure _ -> 0) = 1)
let annotated ?(x = incr r) (y : int) z = y + z
let () = assert (count (fun () -> annotated 1) = 1)
let simple ?(x = incr r) (_ : int) (y, ()) z = y + z
let () = assert (count (fun () -> simple 1 (2, ())) = 0)
let matched ?x:(() = incr r) y z = y + z
let () = assert (count (fun () -> matched 1) = 1)
let shared ?(cell = ref 0) (y : int) () = incr cell; !cell
let () = let next = shared 0 in assert (next () + next () = 3)

let early ?o = incr r; fun ~b ~c () -> b
let () = assert (count (fun () -> early ~o:1 ~c:1) = 0)
let late ?o ~b ~c () = b + c
let () = assert (count (fun () -> late ~o:(incr r) ~c:1) = 0)
let () = assert (count (fun () -> let g = late ~o:(incr r) ~c:1 in g ~b:1 () + g ~b:2 ()) = 2)

module Strict : sig val ( && ) : bool -> bool -> bool end = Bool
let () = assert (count (fun () -> Strict.( && ) false (incr r; true)) = 1)
module Short : sig external ( && ) : bool -> bool -> bool = "%sequand" end = Bool
let () = assert (count (fun () -> Short.( && ) false (incr r; true)) = 0)
module Either_of (B : sig val ( || ) : bool -> bool -> bool end) = struct
  let run () = B.( || ) true (incr r; true)
end
module Applied = Either_of (Bool)
let () = assert (count Applied.run = 1)
module Pipe : sig val ( |> ) : 'a -> ('a -> 'b) -> 'b end = Stdlib
let () = assert (count (fun () -> Pipe.( |> ) (r := 1) (Fun.const ignore (r := 2))) = 1)

(* A guard may assign what no pattern reads. *)
type pair = { mutable read : int; mutable other : int }
let () =
  let p = { read = 0; other = 0 } in
  match p with { read = 0; _ } when (p.other <- 1; incr r; true) -> () | _ -> assert false
