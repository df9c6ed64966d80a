(* This account checks its balance only after paying out. *)

exception Insufficient_funds

let open_account () =
  let balance = ref 0 in
  let deposit amount = if amount > 0 then balance := !balance + amount in
  let withdraw amount =
    balance := !balance - amount;
    if !balance < 0 then raise Insufficient_funds
  in
  (deposit, withdraw, fun () -> !balance)

let main transactions =
  let deposit, withdraw, balance = open_account () in
  List.iter
    (fun amount ->
      if amount >= 0 then deposit amount
      else try withdraw (-amount) with Insufficient_funds -> ())
    transactions;
  assert (balance () >= 0)
