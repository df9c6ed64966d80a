(* A dispenser in a closure gives ever larger numbers. *)
let dispenser start =
  let next = ref start in
  fun () ->
    let ticket = !next in
    next := ticket + 1;
    ticket

let rec serve draw last customers =
  if customers > 0 then begin
    let ticket = draw () in
    assert (ticket > last);
    serve draw ticket (customers - 1)
  end

let main start customers = serve (dispenser start) (start - 1) customers
