(* A library of small routines. Each function with a contract is an entry, and so is each that
   nothing here uses. *)

external event : string -> unit = "%ignore"

(* Numbers *)

let clamp low high (x : int) =
  if x < low then low else if x > high then high else x
(*@ r = clamp low high x
    requires low <= high
    ensures  low <= r <= high *)

let distance a b =
  if a > b then a - b else b - a
(*@ d = distance a b
    ensures d >= 0
    ensures d = a - b || d = b - a *)

let midpoint low high =
  low + ((high - low) / 2)
(*@ m = midpoint low high
    requires low < high
    ensures  low <= m < high *)

let rec gcd a b =
  if a = b then a else if a > b then gcd (a - b) b else gcd a (b - a)
(*@ g = gcd a b
    requires a > 0 && b > 0
    ensures  0 < g <= a *)

let digits n =
  let rec count n found = if n < 10 then found else count (n / 10) (found + 1) in
  count n 1
(*@ d = digits n
    requires n >= 0
    ensures  d >= 1 *)

let triangle n =
  let total = ref 0 in
  for i = 1 to n do
    total := !total + i
  done;
  !total
(*@ t = triangle n
    ensures t >= n && t >= 0 *)

let pages items =
  (items + 19) / 20
(*@ p = pages items
    requires items >= 0
    ensures  20 * p >= items && 20 * p < items + 20 *)

(* Times of day *)

type time = { hours : int; minutes : int }

let time_of_minutes total =
  { hours = total / 60 mod 24; minutes = total mod 60 }
(*@ t = time_of_minutes total
    requires total >= 0
    ensures  0 <= t.hours < 24 && 0 <= t.minutes < 60 *)

let days_in_month is_leap month =
  match month with
  | 1 | 3 | 5 | 7 | 8 | 10 | 12 -> 31
  | 4 | 6 | 9 | 11 -> 30
  | 2 -> if is_leap then 29 else 28
  | _ -> invalid_arg "days_in_month"
(*@ d = days_in_month is_leap month
    requires 1 <= month <= 12
    ensures  28 <= d <= 31 *)

let days_before is_leap month =
  let rec add m total =
    if m >= month then total else add (m + 1) (total + days_in_month is_leap m)
  in
  add 1 0
(*@ d = days_before is_leap month
    requires 1 <= month <= 12
    ensures  d >= 0 *)

(* Lists *)

let rec replicate n (x : int) =
  if n <= 0 then [] else x :: replicate (n - 1) x
(*@ l = replicate n x
    requires n >= 0
    ensures  length l = n *)

let rec take n (l : int list) =
  match l with
  | x :: rest when n > 0 -> x :: take (n - 1) rest
  | _ -> []
(*@ r = take n l
    requires 0 <= n <= length l
    ensures  length r = n *)

let rec drop n (l : int list) =
  if n = 0 then l else drop (n - 1) (List.tl l)
(*@ r = drop n l
    requires 0 <= n <= length l
    ensures  length r = length l - n *)

let rec last (l : int list) =
  match l with
  | [] -> failwith "last"
  | [ x ] -> x
  | _ :: rest -> last rest
(*@ x = last l
    requires l <> [] *)

let rec add_pointwise a b =
  match (a, b) with
  | [], [] -> []
  | x :: a, y :: b -> (x + y) :: add_pointwise a b
  | _ -> invalid_arg "add_pointwise"
(*@ r = add_pointwise a b
    requires length a = length b
    ensures  length r = length a *)

let count_if test (l : int list) =
  List.fold_left (fun found x -> if test x then found + 1 else found) 0 l
(*@ n = count_if test l
    ensures 0 <= n <= length l *)

let mean (l : int list) =
  match l with
  | [] -> None
  | _ -> Some (List.fold_left ( + ) 0 l / List.length l)

let rec range low high =
  if low >= high then [] else low :: range (low + 1) high
(*@ l = range low high
    requires low <= high
    ensures  length l = high - low *)

(* Arrays *)

let swap (a : int array) i j =
  let kept = a.(i) in
  a.(i) <- a.(j);
  a.(j) <- kept
(*@ swap a i j
    requires 0 <= i < length a && 0 <= j < length a *)

let reverse a =
  let rec go i j =
    if i < j then begin
      swap a i j;
      go (i + 1) (j - 1)
    end
  in
  go 0 (Array.length a - 1)

let position_of_least (a : int array) start =
  let best = ref start in
  for i = start + 1 to Array.length a - 1 do
    if a.(i) < a.(!best) then best := i
  done;
  !best
(*@ i = position_of_least a start
    requires 0 <= start < length a
    ensures  start <= i < length a *)

let selection_sort a =
  for i = 0 to Array.length a - 2 do
    swap a i (position_of_least a i)
  done

let search (key : int) a =
  let rec go low high =
    if low >= high then raise Not_found
    else
      let middle = midpoint low high in
      if a.(middle) = key then middle
      else if a.(middle) < key then go (middle + 1) high
      else go low middle
  in
  go 0 (Array.length a)
(*@ i = search key a
    ensures 0 <= i < length a
    raises  Not_found *)

let dot a b =
  let total = ref 0 in
  for i = 0 to Array.length a - 1 do
    total := !total + (a.(i) * b.(i))
  done;
  !total
(*@ d = dot a b
    requires length a = length b *)

let running_totals a =
  let totals = Array.make (Array.length a + 1) 0 in
  for i = 0 to Array.length a - 1 do
    totals.(i + 1) <- totals.(i) + a.(i)
  done;
  totals
(*@ t = running_totals a
    ensures length t = length a + 1 *)

let histogram scores =
  let bins = Array.make 11 0 in
  let note score =
    let bin = clamp 0 100 score / 10 in
    bins.(bin) <- bins.(bin) + 1
  in
  List.iter note scores;
  bins

(* Strings *)

let leading_blanks s =
  let rec skip i = if i < String.length s && s.[i] = ' ' then skip (i + 1) else i in
  skip 0
(*@ n = leading_blanks s
    ensures 0 <= n <= length s *)

let trim_left s =
  let start = leading_blanks s in
  String.sub s start (String.length s - start)

let pad width s =
  if String.length s >= width then s else String.make (width - String.length s) ' ' ^ s
(*@ r = pad width s
    ensures length r >= width *)

let initial name =
  if String.length name = 0 then '?' else name.[0]

(* Stacks of cells that are freed by hand *)

type node = Nil | Node of { mutable data : int; mutable next : node }

external free : node -> unit = "%ignore"

(*@ predicate stack (x : node) (s : int list) =
       x = Nil && s = []
    || exists d n t. x |-> Node { data = d; next = n } ** stack n t && s = d :: t *)

let push top v =
  Node { data = v; next = top }
(*@ r = push top v [s : int list]
    requires stack top s
    ensures  stack r (v :: s) *)

let height top =
  let rec count x found = match x with Nil -> found | Node c -> count c.next (found + 1) in
  count top 0
(*@ n = height top [s : int list]
    requires stack top s
    ensures  stack top s && n = length s *)

let rec dispose top =
  match top with
  | Nil -> ()
  | Node c ->
      let rest = c.next in
      free top;
      dispose rest
(*@ dispose top [s : int list]
    requires stack top s
    ensures  emp *)

(* A protocol: connect, send some packets, and hang up *)

let connect () =
  event "Connect"

let send () =
  event "Send"
(*@ send ()
    after Connect . Send^* *)

let hang_up () =
  event "Close"
(*@ hang_up ()
    after Connect . Send^* *)

let transfer packets =
  connect ();
  for _ = 1 to packets do
    send ()
  done;
  hang_up ()
(*@ transfer packets
    requires packets >= 0
    emits    Connect . Send^packets . Close *)

let retry attempts =
  let rec go left =
    if left = 0 then event "Fail"
    else begin
      event "Try";
      if Random.bool () then event "Done" else go (left - 1)
    end
  in
  go attempts
(*@ retry attempts
    requires  attempts >= 0
    satisfies eventually (Done || Fail) *)
