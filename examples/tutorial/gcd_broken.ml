let rec gcd a b =
  if a = b then a else if a > b then gcd (a - b) b else gcd a (b - a)

let main a b = if a > 0 && b >= 0 then gcd a b else 0
