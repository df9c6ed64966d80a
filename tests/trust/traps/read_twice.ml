let main (a : int array) i = if 0 <= i && i < Array.length a then begin
  let get () = a.(i) in let before = get () in Array.fill a 0 1 (before + 1); assert (get () = before) end
