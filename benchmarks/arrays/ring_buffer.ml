(* A bounded queue in an array. *)
type queue = { slots : int array; mutable head : int; mutable size : int }

let wrap q i = if i >= Array.length q.slots then i - Array.length q.slots else i

let push q x =
  if q.size < Array.length q.slots then begin
    q.slots.(wrap q (q.head + q.size)) <- x;
    q.size <- q.size + 1
  end

let pop q =
  if q.size = 0 then None
  else begin
    let x = q.slots.(q.head) in
    q.head <- wrap q (q.head + 1);
    q.size <- q.size - 1;
    Some x
  end

let main capacity steps =
  if capacity > 0 then begin
    let q = { slots = Array.make capacity 0; head = 0; size = 0 } in
    for i = 1 to steps do
      if Random.bool () then push q i else ignore (pop q)
    done
  end
