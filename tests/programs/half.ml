let half n = n / 2
(*@ r = half n
    requires n >= 0
    ensures 0 <= r <= n *)

let main k = if k > 0 then ignore (half (k - 1))
