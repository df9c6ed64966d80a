(* Sorts that compare the same pairs as OCaml's, in the same order. A program cannot name them. *)

open Internal

(* A run is made by merging two runs of the other direction onto a list, which turns them round.
   If [unique], the second of two equal elements is dropped. *)
let merge_sort unique order l =
  let side rising x y =
    let c = order x y in
    if unique && c = 0 then 0 else if (c <= 0) = rising then -1 else 1
  in
  let two rising x y = match side rising x y with 0 -> [ x ] | -1 -> [ x; y ] | _ -> [ y; x ] in
  let three rising x y z =
    match side rising x y with
    | 0 -> two rising y z
    | first -> (
        let low, high = if first < 0 then (x, y) else (y, x) in
        match side rising high z with
        | 0 -> [ low; high ]
        | -1 -> [ low; high; z ]
        | _ -> two rising low z @ [ high ])
  in
  let rec merge rising a b merged =
    match a, b with
    | [], rest | rest, [] -> List.rev_append rest merged
    | x :: after_x, y :: after_y ->
        let s = side rising x y in
        let a = if s <= 0 then after_x else a and b = if s >= 0 then after_y else b in
        merge rising a b ((if s <= 0 then x else y) :: merged)
  in
  let rec run rising n l =
    match l with
    | x :: y :: rest when n = 2 -> (two rising x y, rest)
    | x :: y :: z :: rest when n = 3 -> (three rising x y z, rest)
    | _ ->
        let front, l = run (not rising) (n / 2) l in
        let back, l = run (not rising) (n - (n / 2)) l in
        (merge (not rising) front back [], l)
  in
  let n = List.length l in
  if n < 2 then l else fst (run true n l)

(* The heap is ternary, with its greatest element first. *)
let heap_sort order a =
  let greatest_child size parent =
    let rec among best other =
      if other >= size || other > (3 * parent) + 3 then best
      else among (if order (get a best) (get a other) < 0 then other else best) (other + 1)
    in
    among ((3 * parent) + 1) ((3 * parent) + 2)
  in
  let rec sink size hole x =
    let child = greatest_child size hole in
    if child < size && order (get a child) x > 0 then (set a hole (get a child); sink size child x)
    else set a hole x
  in
  let rec lowest_hole size hole =
    let child = greatest_child size hole in
    if child < size then (set a hole (get a child); lowest_hole size child) else hole
  in
  let rec rise hole x =
    let parent = (hole - 1) / 3 in
    if hole > 0 && order (get a parent) x < 0 then (set a hole (get a parent); rise parent x)
    else set a hole x
  in
  let n = Array.length a in
  for i = ((n + 1) / 3) - 1 downto 0 do sink n i (get a i) done;
  for size = n - 1 downto 1 do
    let x = get a size in
    set a size (get a 0);
    rise (lowest_hole size 0) x
  done

(* Up to five elements are sorted by insertion. A place is an array and a position in it. *)
let merge_sort_array order a =
  let copy (source, from) (target, onto) count =
    let items = array_init count (fun i -> get source (from + i)) in
    for i = 0 to count - 1 do set target (onto + i) (get items i) done
  in
  let rec insert target start hole x =
    if hole > start && order (get target (hole - 1)) x > 0 then begin
      set target hole (get target (hole - 1));
      insert target start (hole - 1) x
    end
    else set target hole x
  in
  (* Merges [m] elements of [a], from [x] at [i], with [n] of [b], from [y] at [j]. *)
  let rec merge (x, i, m) b (y, j, n) (target, k) =
    let first = order x y <= 0 and rest = (target, k + 1) in
    set target k (if first then x else y);
    if first && m = 1 then copy (b, j) rest n
    else if first then merge (get a (i + 1), i + 1, m - 1) b (y, j, n) rest
    else if n = 1 then copy (a, i) rest m
    else merge (x, i, m) b (get b (j + 1), j + 1, n - 1) rest
  in
  (* The back half is sorted into [(b, j)], which leaves room in [a] for the front half. *)
  let rec halves from count (b, j) destination =
    let m = count / 2 in
    let n = count - m in
    sort (from + m) n (b, j);
    sort from m (a, from + n);
    merge (get a (from + n), from + n, m) b (get b j, j, n) destination
  and sort from count (target, k) =
    if count > 5 then halves from count (target, k + (count / 2)) (target, k)
    else for i = 0 to count - 1 do insert target k (k + i) (get a (from + i)) done
  in
  let n = Array.length a in
  if n <= 5 then sort 0 n (a, 0) else halves 0 n (make (n - (n / 2)) (get a 0), 0) (a, 0)
