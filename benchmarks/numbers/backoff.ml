(* Retries with a doubling delay that is capped. *)
let rec retry attempts delay cap waited =
  if attempts <= 0 || Random.bool () then waited
  else begin
    assert (1 <= delay && delay <= cap);
    retry (attempts - 1) (min cap (2 * delay)) cap (waited + delay)
  end

let main attempts cap = if cap >= 1 then assert (retry attempts 1 cap 0 >= 0)
