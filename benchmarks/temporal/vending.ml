external event : string -> unit = "%ignore"

(* A machine takes coins until the price is reached, and then serves. *)
let rec collect owed =
  if owed > 0 then (event "Coin"; collect (owed - if Random.bool () then 5 else 10))

let rec vend price : unit =
  event "Choose";
  collect price;
  event "Serve";
  vend price
(*@ vend price
    requires  price > 0
    satisfies always (Choose -> next (Coin until Serve)) *)
