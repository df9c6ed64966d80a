(* Greedy change with coins of 5, 2 and 1 adds up to the amount. *)
let rec take coin amount count =
  if amount >= coin then take coin (amount - coin) (count + 1) else (count, amount)

let main amount =
  if amount >= 0 then begin
    let fives, rest = take 5 amount 0 in
    let twos, ones = take 2 rest 0 in
    assert ((5 * fives) + (2 * twos) + ones = amount && twos <= 2 && ones <= 1)
  end
