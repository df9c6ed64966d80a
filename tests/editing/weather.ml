(* Reads the daily temperatures and rainfall of a weather station, and prints the report that is
   asked for. Everything runs under [main]. *)

type report = Extremes | Averages | Spells | Chart | Calendar | Rain

type sky = Dry | Drizzle | Showers | Storm

(* Input *)

let within low high (x : int) =
  if x < low then low else if x > high then high else x

let read_temperature () =
  within (-40) 50 (read_int ())

let read_temperatures days =
  let readings = Array.make days 0 in
  for day = 0 to days - 1 do
    readings.(day) <- read_temperature ()
  done;
  readings

let rec read_rainfall days =
  if days <= 0 then []
  else
    let amount = within 0 500 (read_int ()) in
    amount :: read_rainfall (days - 1)

let report_of_code code =
  match code with
  | 0 -> Extremes
  | 1 -> Averages
  | 2 -> Spells
  | 3 -> Chart
  | 4 -> Calendar
  | 5 -> Rain
  | _ -> invalid_arg "report_of_code"

(* Text *)

let blanks width =
  String.make width ' '

let right_aligned width text =
  let spare = width - String.length text in
  if spare > 0 then blanks spare ^ text else text

let shortened width text =
  if String.length text > width then String.sub text 0 width else text

let title text =
  print_endline (shortened 60 text);
  print_endline (String.make (String.length text) '=')

let fahrenheit celsius =
  (celsius * 9 / 5) + 32

let degrees celsius =
  right_aligned 4 (string_of_int celsius) ^ " C, " ^ string_of_int (fahrenheit celsius) ^ " F"

(* Extremes *)

let hottest_day (readings : int array) =
  let best = ref 0 in
  for day = 1 to Array.length readings - 1 do
    if readings.(day) > readings.(!best) then best := day
  done;
  !best

let coldest_day (readings : int array) =
  let rec scan day best =
    if day >= Array.length readings then best
    else if readings.(day) < readings.(best) then scan (day + 1) day
    else scan (day + 1) best
  in
  scan 1 0

let gap a b =
  if a > b then a - b else b - a

let largest_swing readings =
  let swing = ref 0 in
  for day = 1 to Array.length readings - 1 do
    swing := max !swing (gap readings.(day) readings.(day - 1))
  done;
  assert (!swing >= 0);
  !swing

let print_extremes readings =
  title "Extremes";
  Printf.printf "high  %s\n" (degrees readings.(hottest_day readings));
  Printf.printf "low   %s\n" (degrees readings.(coldest_day readings));
  Printf.printf "swing %d\n" (largest_swing readings)

(* Averages *)

let sum_between readings first stop =
  let rec add day total = if day >= stop then total else add (day + 1) (total + readings.(day)) in
  add first 0

let mean readings =
  sum_between readings 0 (Array.length readings) / Array.length readings

let smoothed readings day =
  let first = max 0 (day - 1) in
  let stop = min (Array.length readings) (day + 2) in
  sum_between readings first stop / (stop - first)

let middle_reading readings =
  readings.(Array.length readings / 2)

let print_averages readings =
  title "Averages";
  Printf.printf "mean   %s\n" (degrees (mean readings));
  Printf.printf "midway %s\n" (degrees (middle_reading readings));
  for day = 0 to Array.length readings - 1 do
    Printf.printf "%d: %d\n" day (smoothed readings day)
  done

(* Spells *)

let frost_days readings =
  let found = ref 0 in
  for day = 0 to Array.length readings - 1 do
    if readings.(day) < 0 then incr found
  done;
  assert (!found <= Array.length readings);
  !found

let rec end_of_spell readings day =
  if day < Array.length readings && readings.(day) > 25 then end_of_spell readings (day + 1)
  else day

let opening_heat readings =
  let stop = end_of_spell readings 0 in
  assert (stop <= Array.length readings);
  stop

let first_frost readings =
  let rec find day =
    if day = Array.length readings then raise Not_found
    else if readings.(day) < 0 then day
    else find (day + 1)
  in
  find 0

let percent part whole =
  100 * part / whole

let print_spells readings =
  title "Spells";
  Printf.printf "frost on %d%% of days\n" (percent (frost_days readings) (Array.length readings));
  Printf.printf "it began with %d hot days\n" (opening_heat readings);
  match first_frost readings with
  | day -> Printf.printf "first frost: %d\n" readings.(day)
  | exception Not_found -> print_endline "no frost"

(* A chart *)

let band celsius =
  (within (-40) 50 celsius + 40) / 10

let shade level =
  let shades = " .:-=+*#%@" in
  shades.[level]

let tally readings =
  let counts = Array.make 10 0 in
  for day = 0 to Array.length readings - 1 do
    let level = band readings.(day) in
    counts.(level) <- counts.(level) + 1
  done;
  counts

let bar level count =
  String.make (within 0 60 count) (shade level)

let print_chart readings =
  title "Chart";
  let counts = tally readings in
  for level = 0 to 9 do
    Printf.printf "%d %s\n" ((10 * level) - 40) (bar level counts.(level))
  done

(* The calendar *)

let week_of day =
  1 + (day / 7)

let is_weekend day =
  match day mod 7 with
  | 0 | 1 | 2 | 3 | 4 -> false
  | 5 | 6 -> true
  | _ -> failwith "no such day"

let part_of_period day days =
  if 3 * day < days then 0 else if 3 * day < 2 * days then 1 else 2

let stage day days =
  let names = [| "early"; "midway"; "late" |] in
  names.(part_of_period day days)

let marker day =
  if is_weekend day then "*" else " "

let weekday day =
  let initials = "MTWTFSS" in
  initials.[day mod 7]

let print_date day days =
  let week = week_of day in
  assert (week >= 1);
  Printf.printf "%s%c of week %d (%s)" (marker day) (weekday day) week (stage day days)

let print_calendar readings =
  title "Calendar";
  for day = 0 to Array.length readings - 1 do
    print_date day (Array.length readings);
    print_endline (degrees readings.(day))
  done

(* Rain *)

let sky_of amount =
  if amount = 0 then Dry else if amount < 5 then Drizzle else if amount < 40 then Showers else Storm

let describe sky =
  match sky with
  | Dry -> "dry"
  | Drizzle -> "drizzle"
  | Showers -> "showers"
  | Storm -> "storm"

let rec total amounts =
  match amounts with
  | [] -> 0
  | amount :: rest -> amount + total rest

let rec wettest amounts =
  match amounts with
  | [] -> invalid_arg "wettest"
  | [ only ] -> only
  | amount :: rest -> max amount (wettest rest)

let rec wet_days amounts =
  match amounts with
  | [] -> 0
  | amount :: rest -> (if amount > 0 then 1 else 0) + wet_days rest

let rec latest amounts =
  match amounts with
  | [] -> assert false
  | [ only ] -> only
  | _ :: rest -> latest rest

let daily_rain amounts =
  total amounts / List.length amounts

let dry_days amounts =
  let dry = List.length amounts - wet_days amounts in
  assert (dry >= 0);
  dry

let print_rain amounts =
  title "Rain";
  Printf.printf "it began %s\n" (describe (sky_of (List.hd amounts)));
  Printf.printf "it ended %s\n" (describe (sky_of (latest amounts)));
  Printf.printf "%d mm a day, %d at most\n" (daily_rain amounts) (wettest amounts);
  Printf.printf "%d dry days\n" (dry_days amounts)

(* The program *)

let usage () =
  print_endline "usage: weather REPORT DAYS";
  print_endline "REPORT is one of:";
  print_endline "  0  extremes";
  print_endline "  1  averages";
  print_endline "  2  spells of heat and frost";
  print_endline "  3  a chart";
  print_endline "  4  a calendar";
  print_endline "  5  rain"

let print_report report days =
  match report with
  | Extremes -> print_extremes (read_temperatures days)
  | Averages -> print_averages (read_temperatures days)
  | Spells -> print_spells (read_temperatures days)
  | Chart -> print_chart (read_temperatures days)
  | Calendar -> print_calendar (read_temperatures days)
  | Rain -> print_rain (read_rainfall days)

let footer days =
  let weeks = days / 7 in
  assert (7 * weeks <= days);
  Printf.printf "%d days, or %d whole weeks\n" days weeks

let main code days =
  if code < 0 || code > 5 || days < 1 then usage ()
  else begin
    print_report (report_of_code code) days;
    footer days
  end
