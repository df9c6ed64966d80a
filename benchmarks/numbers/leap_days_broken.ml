(* Like leap_days.ml, but September has 31 days. *)
let is_leap year = year mod 4 = 0 && (year mod 100 <> 0 || year mod 400 = 0)

let days_in year month =
  match month with
  | 2 -> if is_leap year then 29 else 28
  | 4 | 6 | 11 -> 30
  | _ -> 31

let rec days_before year month =
  if month <= 1 then 0 else days_in year (month - 1) + days_before year (month - 1)

let main year month day =
  if 1 <= month && month <= 12 && 1 <= day && day <= days_in year month then
    assert (days_before year month + day <= 366)
