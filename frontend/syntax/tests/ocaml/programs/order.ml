(* The order of evaluation. *)
let log = ref ""
let p name value = log := !log ^ name; value
let order expected = assert (!log = expected); log := ""

type r = { a : int; b : int; mutable c : int }
type v = Pair of int * int

let labelled ~x ~y z = x + y + z
let defaulted ?(d = p "d" 1) x y = d + x + y
let refutable (Some x) y = x + y
let reads { c; _ } () = c

let () =
  ignore ((p "f" ( + )) (p "a" 1) (p "b" 2)); order "baf";
  ignore (p "a" 1 + p "b" 2, p "c" 3); order "cba";
  ignore [ p "a" 1; p "b" 2 ]; ignore [| p "a" 1; p "b" 2 |]; order "baba";
  ignore (Pair (p "a" 1, p "b" 2)); order "ba";
  ignore (p "a" false && p "b" true || p "c" true); order "ac";
  ignore ((( && ) (p "a" false)) (p "b" true)); order "ba";
  ignore (max (p "a" 1) (p "b" 2) / p "c" 1); order "cba";
  p "a" 1 |> p "f" ignore; p "f" ignore @@ p "a" 1; order "afaf";
  (p "a" (ref 0)) := p "b" 1; order "ba";
  (p "a" [| 0 |]).(p "b" 0) <- p "c" 1; order "cba";
  for _ = p "a" 1 to p "b" 2 do p "c" () done; order "abcc";
  let _ = p "a" 1 and _ = p "b" 2 in order "ab";

  ignore { b = p "b" 1; c = p "c" 1; a = p "a" 1 }; order "cba";
  ignore { (p "r" { a = 1; b = 1; c = 1 }) with a = p "a" 1; b = p "b" 1 }; order "rba";
  (p "r" { a = 1; b = 1; c = 1 }).c <- p "c" 2; order "cr";

  (match p "a" 1, (p "b" 2, p "c" 3) with _ -> ()); order "acb";
  (match p "a" 1, p "b" 2 with _ -> () | exception Exit -> ()); order "ba";
  let _, _ = p "a" 1, p "b" 2 in order "ba";
  let (), _ = p "a" (), p "b" 2 in order "ab";

  ignore (labelled ~y:(p "y" 1) (p "z" 1) ~x:(p "x" 1)); order "zyx";
  let _ = (p "f" labelled) ~y:(p "y" 1) (p "z" 1) in order "fyz";
  let waiting = defaulted 1 in order "";
  ignore (waiting 2); order "d";

  assert (try let _ = refutable None in false with Match_failure _ -> true);
  let record = { a = 0; b = 0; c = 1 } in
  let early = reads record in
  record.c <- 2;
  assert (early () = 1);

  let _ = Printf.printf "%a%d" (fun _ () -> p "f" ()) () in order "";
  Printf.printf "%t%a" (fun _ -> p "f" ()) (fun _ () -> p "g" ()) (); order "fg"

let (), _ = p "a" (), p "b" 2
let () = order "ba"

(* Only the scrutinee is under the handler. *)
let () =
  assert (try match 1 with exception Exit -> false | _ -> raise Exit with Exit -> true);
  assert (match raise Not_found with exception (Exit | Not_found) -> true | _ -> false);
  assert (try assert false with Assert_failure (_, line, column) -> (line, column) = (58, 14))

(* A `let` fails at its pattern, unless a constructor there makes it a `match`. *)
let column f = try f () with Match_failure (_, _, column) -> column
let () =
  assert (column (fun () -> ignore 0; let [| x |] = [||] in x) = 42);
  assert (column (fun () -> ignore 0; let Some x = None in x) = 38);
  assert (column (fun () -> let Some x = None and y = 0 in x + y) = 32);
  assert (column (fun () -> let f a [| x |] = x in f 0 [||]) = 36)

(* An annotation does not make a primitive an ordinary function. *)
let () =
  ignore ((( && ) : bool -> bool -> bool) (p "a" false) (p "b" true)); order "a";
  ignore (((( || ) : _) : _) (p "a" true) (p "b" true)); order "a";
  (( |> ) : int -> _) (p "a" 1) (p "f" ignore); order "af"

let ( let* ) value rest = p "L" (rest value)
let ( and* ) a b = p "A" (a, b)
let () = (let* _ = p "a" 1 and* _ = p "b" 2 and* _ = p "c" 3 in p "d" ()); order "abAcAdL"

module Two (A : sig end) (B : sig end) = struct let () = p "f" () end
module Both = Two (struct let () = p "a" () end) (struct let () = p "b" () end)
let () = order "baf"
