(* Programs in the style of a first course. *)

(* Run-length coding *)
type 'a run = One of 'a | Many of int * 'a;;

let encode list =
  let item count x = if count = 1 then One x else Many (count, x) in
  let rec go count acc = function
    | [] -> []
    | [ x ] -> item (count + 1) x :: acc
    | a :: (b :: _ as t) when a = b -> go (count + 1) acc t
    | a :: t -> go 0 (item (count + 1) a :: acc) t
  in
  List.rev (go 0 [] list);;

assert (encode [ 'a'; 'a'; 'b' ] = [ Many (2, 'a'); One 'b' ]);;

(* An interpreter *)
type expr =
  | Num of int
  | Var of string
  | Let of { name : string; value : expr; body : expr }
  | Binary of char * expr * expr
[@@deriving show]

exception Unbound of string

let rec eval (env : (string * int) list) : expr -> int = function
  | Num n -> n
  | Var x -> (try List.assoc x env with Not_found -> raise (Unbound x))
  | Let { name; value; body } -> eval ((name, eval env value) :: env) body
  | Binary (op, a, b) ->
      let f = match op with '+' -> ( + ) | '*' -> ( * ) | '/' -> ( / ) | c -> Printf.ksprintf failwith "operator %c" c in
      f (eval env a) (eval env b)

let () =
  assert (eval [] (Let { name = "x"; value = Num 3; body = Binary ('*', Var "x", Var "x") }) = 9);
  match eval [] (Binary ('?', Num 1, Num 0)) with
  | exception Failure message -> assert (message = "operator ?")
  | _ -> assert false

(* The sieve *)
let primes n =
  let sieve = Array.make (n + 1) true in
  for i = 2 to int_of_float (sqrt (float n)) do
    if sieve.(i) then begin
      let j = ref (i * i) in
      while !j <= n do sieve.(!j) <- false; j := !j + i done
    end
  done;
  List.init (n - 1) (( + ) 2) |> List.filter (Array.get sieve)

let () = assert (primes 20 = [ 2; 3; 5; 7; 11; 13; 17; 19 ])

(* Edit distance *)
let distance s t =
  let m, n = String.(length s, length t) in
  let d = Array.make_matrix (m + 1) (n + 1) 0 in
  for i = m downto 0 do
    for j = n downto 0 do
      d.(i).(j) <-
        (if i = m || j = n then m - i + n - j
         else if s.[i] = t.[j] then d.(i + 1).(j + 1)
         else 1 + List.fold_left min max_int [ d.(i + 1).(j); d.(i).(j + 1); d.(i + 1).(j + 1) ])
    done
  done;
  d.(0).(0)

let () = assert (distance "kitten" "sitting" = 3)

(* Breadth-first search *)
let reachable edges start =
  let seen = Hashtbl.create 16 and queue = Queue.create () in
  let visit depth v = if not (Hashtbl.mem seen v) then (Hashtbl.replace seen v depth; Queue.push v queue) in
  visit 0 start;
  while not (Queue.is_empty queue) do
    let v = Queue.pop queue in
    edges |> List.iter (fun (a, b) -> if a = v then visit (Hashtbl.find seen v + 1) b)
  done;
  Hashtbl.find_opt seen

let () = assert (List.map (reachable [ (1, 2); (2, 3); (4, 1) ] 1) [ 3; 4 ] = [ Some 2; None ])

(* Brackets *)
let balanced text =
  let stack = Stack.create () in
  try
    text |> String.iter (function
      | '(' -> Stack.push ')' stack
      | '[' -> Stack.push ']' stack
      | (')' | ']') as c -> if Stack.pop stack <> c then raise Exit
      | _ -> ());
    Stack.is_empty stack
  with Exit | Stack.Empty -> false

let () = assert (balanced "([x])" && not (balanced "(]") && not (balanced ")"))

(* An account *)
type account = { owner : string; mutable balance : float; mutable history : float list }

let withdraw account amount =
  if amount > account.balance then Error (Printf.sprintf "%s lacks %.2f" account.owner (amount -. account.balance))
  else (account.balance <- account.balance -. amount; account.history <- -.amount :: account.history; Ok ())

let () =
  let a = { owner = "a"; balance = 10.; history = [] } in
  assert (Result.bind (withdraw a 4.) (fun () -> withdraw a 7.5) = Error "a lacks 1.50");
  Printf.printf "%-8s %6.2f\n%!" a.owner a.balance

(* Words *)
let acronym phrase =
  let buffer = Buffer.create 8 in
  String.split_on_char ' ' phrase
  |> List.filter (fun word -> word <> "")
  |> List.iter (fun word -> Buffer.add_char buffer (Char.uppercase_ascii word.[0]));
  Buffer.contents buffer

let () = assert (acronym "as  soon as" = "ASA")

(* Streams *)
type 'a stream = Cons of 'a * (unit -> 'a stream)

let rec from n = Cons (n, fun () -> from (n + 1))
let rec take n (Cons (x, rest)) = if n = 0 then [] else x :: take (n - 1) (rest ())
let ( >> ) f g x = g (f x)

let () = assert ((from >> take 3) 5 = [ 5; 6; 7 ])

(* Memoisation *)
let memo f =
  let table = ref [] in
  let rec g x =
    match List.assoc_opt x !table with
    | Some y -> y
    | None -> let y = f g x in table := (x, y) :: !table; y
  in
  g

let () = assert (memo (fun fib n -> if n < 2 then n else fib (n - 1) + fib (n - 2)) 50 = 12586269025)

(* A search that leaves early *)
let index_of x a =
  let exception Found of int in
  try Array.iteri (fun i y -> if x = y then raise (Found i)) a; None with Found i -> Some i

let () = assert (index_of 'b' [| 'a'; 'b' |] = Some 1)

(* Counting with the standard containers *)
module Words = Map.Make (String)
module Numbers = Set.Make (struct type t = int let compare = compare end)

let histogram = List.fold_left (fun m w -> Words.update w (fun n -> Some (1 + Option.value n ~default:0)) m) Words.empty

let () =
  assert (Words.bindings (histogram [ "b"; "a"; "b" ]) = [ ("a", 1); ("b", 2) ]);
  assert (Numbers.(elements (inter (of_list [ 3; 1; 2 ]) (of_list [ 2; 3; 4 ]))) = [ 2; 3 ])
