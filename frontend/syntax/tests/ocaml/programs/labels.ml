let clamp ?(low = 0) ~high x = max low (min high x)
let minus ~from ~take = from - take
let greet ?name () = match name with Some name -> name | None -> "nobody"
let renamed ~value:v ?step:(s : int = 1) () = v + s
let rec count ~upto ?(acc = []) i = if i > upto then acc else other (i + 1) ~acc:(i :: acc) ~upto
and other ~upto ~acc i = count ~acc i ~upto
let apply (f : x:int -> ?y:int -> unit -> int) = f ~x:1 ()
let scale ?(by = 2) x = by * x

let () =
  assert (clamp 20 ~high:9 = 9 && clamp ~high:9 ~low:3 1 = 3 && clamp ?low:None ~high:9 (-1) = 0);
  assert (minus 5 3 = 2 && minus ~take:5 ~from:3 = -2);
  let take = 1 and name = Some "x" in
  assert (List.map (fun from -> (minus ~take) ~from) [ 4 ] = [ 3 ]);
  assert (greet () = "nobody" && greet ~name:"y" () = "y" && greet ?name () = "x");
  assert (renamed ~value:1 () = 2 && renamed () ~step:5 ~value:1 = 6);
  assert (count 1 ~upto:3 = [ 3; 2; 1 ]);
  assert (apply (fun ~x ?(y = 7) () -> x + y) = 8);
  assert (List.map scale [ 1 ] = [ 2 ] && 4 |> scale = 8 && (scale ~by:3 @@ 4) = 12);
  assert (None |> Option.value ~default:4 = 4);
  assert (Option.fold ~none:0 ~some:succ (Some 1) = 2)
