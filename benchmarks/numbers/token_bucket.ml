(* A rate limiter never lets through more than its burst and what has dripped in since. *)
type bucket = { capacity : int; mutable tokens : int }

let refill b = b.tokens <- min b.capacity (b.tokens + 2)
let admit b = b.tokens > 0 && (b.tokens <- b.tokens - 1; true)

let main capacity steps =
  if capacity > 0 then begin
    let b = { capacity; tokens = capacity } in
    let passed = ref 0 and ticks = ref 0 in
    for _ = 1 to steps do
      if Random.bool () then (refill b; incr ticks) else if admit b then incr passed
    done;
    assert (!passed <= capacity + (2 * !ticks))
  end
