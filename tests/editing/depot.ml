(* A parcel depot, simulated day by day. Parcels arrive on a conveyor, are priced and shelved, and
   leave in vans. Everything runs under [main]. *)

exception Out_of_funds

type service = Economy | Standard | Express

type parcel = { weight : int; zone : int; service : service }

type command =
  | Receive of int * int
  | Dispatch of int
  | Repair of int
  | Audit
  | Rest

let zones = 8
let heaviest = 30
let van_capacity = 120
let conveyor_length = 16

(* Parcels *)

let bounded low high (x : int) =
  if x < low then low else if x > high then high else x

let service_of_code code =
  match code with
  | 0 -> Economy
  | 1 -> Standard
  | 2 -> Express
  | _ -> invalid_arg "service_of_code"

let make_parcel weight zone =
  {
    weight = bounded 1 heaviest weight;
    zone = bounded 0 (zones - 1) zone;
    service = service_of_code (Random.int 3);
  }

(* Prices, in cents *)

let base_price service =
  match service with
  | Economy -> 300
  | Standard -> 450
  | Express -> 900

let surcharge weight =
  if weight <= 2 then 0 else if weight <= 10 then 25 * (weight - 2) else 200 + (40 * (weight - 10))

let discount price =
  let reduced = if price > 1000 then price - 100 else price in
  assert (reduced <= price);
  reduced

let price parcel =
  let total = discount (base_price parcel.service + surcharge parcel.weight + (15 * parcel.zone)) in
  assert (total >= 300);
  total

(* The till never goes below zero *)

let balance = ref 0

let earn amount =
  assert (amount >= 0);
  balance := !balance + amount

let spend amount =
  if amount > !balance then raise Out_of_funds;
  balance := !balance - amount

let try_to_spend amount =
  try
    spend amount;
    true
  with Out_of_funds -> false

(* The conveyor is a ring *)

let belt = Array.make conveyor_length 0
let cursor = ref 0

let advance position =
  if position + 1 = conveyor_length then 0 else position + 1

let convey weight =
  belt.(!cursor) <- weight;
  cursor := advance !cursor

let load_on_belt () =
  let total = ref 0 in
  for i = 0 to conveyor_length - 1 do
    total := !total + belt.(i)
  done;
  !total

(* Shelves hold the weight that waits for each zone *)

let shelves = Array.make zones 0

let shelve parcel =
  shelves.(parcel.zone) <- shelves.(parcel.zone) + parcel.weight

let fullest_zone () =
  let rec scan zone best =
    if zone >= zones then best
    else if shelves.(zone) > shelves.(best) then scan (zone + 1) zone
    else scan (zone + 1) best
  in
  scan 1 0

let unshelve zone =
  let taken = bounded 0 van_capacity shelves.(zone) in
  shelves.(zone) <- shelves.(zone) - taken;
  taken

(* Routes *)

let rec stops_to zone =
  if zone <= 0 then [ 0 ] else zone :: stops_to (zone - 1)

let rec legs stops =
  match stops with
  | [] -> failwith "a route has a stop"
  | [ _ ] -> 0
  | _ :: rest -> 1 + legs rest

let fuel_for zone load =
  let fuel = (12 * legs (stops_to zone)) + load in
  assert (fuel >= load);
  fuel

let rec crates load =
  if load <= 0 then 0 else 1 + crates (load - 10)

let loading_minutes load =
  let minutes = 5 + (2 * crates load) in
  assert (minutes >= 5);
  minutes

(* The clock *)

let minute = ref 0

let pass minutes =
  minute := !minute + minutes

let two_digits n =
  assert (0 <= n && n < 100);
  if n < 10 then "0" ^ string_of_int n else string_of_int n

let clock () =
  two_digits (!minute / 60 mod 24) ^ ":" ^ two_digits (!minute mod 60)

let weekday day =
  let names = [| "Mon"; "Tue"; "Wed"; "Thu"; "Fri"; "Sat"; "Sun" |] in
  names.(day mod 7)

(* Vans wear out *)

let wear = ref 0

let drive zone =
  wear := bounded 0 100 (!wear + zone + 1)

let condition () =
  let labels = [| "new"; "good"; "used"; "worn"; "failing" |] in
  labels.(!wear / 25)

let repair effort =
  let effort = bounded 0 !wear effort in
  if try_to_spend (50 * effort) then wear := !wear - effort;
  pass 30

(* Reports *)

let rule width =
  print_endline (String.make width '-')

let centred width text =
  let spare = width - String.length text in
  if spare <= 0 then text else String.make (spare / 2) ' ' ^ text

let bar weight =
  String.make (bounded 0 40 weight) '#'

let print_shelves () =
  for zone = 0 to zones - 1 do
    Printf.printf "%d %s\n" zone (bar shelves.(zone))
  done

let heading day =
  rule 40;
  print_endline (centred 40 (weekday day));
  rule 40

let average total count =
  if count > 0 then total / count else 0

let grade unpaid =
  let marks = "ABCDE" in
  marks.[bounded 0 4 unpaid]

let report_wages unpaid =
  if unpaid > 0 then Printf.printf "%d of the staff wait for their wages\n" unpaid;
  Printf.printf "morale: %c\n" (grade unpaid)

let summary takings =
  let total = List.fold_left ( + ) 0 takings in
  Printf.printf "%d days, %d cents a day\n" (List.length takings)
    (average total (List.length takings))

let rec best_of takings =
  match takings with
  | [] -> assert false
  | [ only ] -> only
  | first :: rest -> max first (best_of rest)

(* Commands *)

let receive weight zone =
  let parcel = make_parcel weight zone in
  earn (price parcel);
  convey parcel.weight;
  shelve parcel;
  pass 2

let dispatch wanted =
  let zone = if 0 <= wanted && wanted < zones then wanted else fullest_zone () in
  let load = unshelve zone in
  assert (load <= van_capacity);
  if try_to_spend (fuel_for zone load) then begin
    drive zone;
    pass (loading_minutes load)
  end
  else shelves.(zone) <- shelves.(zone) + load

let audit () =
  assert (!balance >= 0);
  Printf.printf "%s: %d kg on the belt, the van is %s\n" (clock ()) (load_on_belt ()) (condition ());
  print_shelves ()

let execute command =
  match command with
  | Receive (weight, zone) -> receive weight zone
  | Dispatch zone -> dispatch zone
  | Repair effort -> repair effort
  | Audit -> audit ()
  | Rest -> pass 15

let read_command () =
  match read_int () with
  | 1 ->
      let weight = read_int () in
      Receive (weight, read_int ())
  | 2 -> Dispatch (read_int ())
  | 3 -> Repair (read_int ())
  | 4 -> Audit
  | _ -> Rest

(* Days *)

let rec work commands =
  if commands > 0 then begin
    execute (read_command ());
    work (commands - 1)
  end

let pay_wages staff =
  let rec pay left paid =
    if left > 0 && try_to_spend 800 then pay (left - 1) (paid + 1) else paid
  in
  let paid = pay staff 0 in
  assert (paid <= staff);
  staff - paid

let one_day day staff =
  let before = !balance in
  heading day;
  work (read_int ());
  report_wages (pay_wages staff);
  !balance - before

let rec simulate day days staff =
  if day >= days then []
  else
    let taken = one_day day staff in
    taken :: simulate (day + 1) days staff

let main days staff capital =
  if days > 0 && staff >= 0 && capital >= 0 then begin
    earn capital;
    let takings = simulate 0 days staff in
    assert (List.length takings = days);
    summary takings;
    Printf.printf "the best day brought %d cents\n" (best_of takings);
    assert (!balance >= 0)
  end
