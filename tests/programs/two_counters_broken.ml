let counter () = let n = ref 0 in fun () -> incr n; !n
let main k =
  let a = counter () and b = counter () in
  let b = if k = 3 then a else b in
  for _ = 1 to k do ignore (a ()) done;
  assert (a () > k);
  assert (b () = 1)
