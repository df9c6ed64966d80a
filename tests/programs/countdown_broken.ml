exception Overdrawn of int

let withdraw balance amount = if amount > balance then raise (Overdrawn amount) else balance - amount
let rec drain balance = if balance > 0 then drain (withdraw balance 2) else balance
let main balance = if balance >= 0 then assert (drain balance = 0)
