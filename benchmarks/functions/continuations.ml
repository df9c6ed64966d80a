(* Counting with continuations gives the direct result. *)
let rec count_down n step k = if n <= 0 then k 0 else count_down (n - step) step (fun c -> k (c + 1))

let main n = count_down n 3 (fun steps -> assert (3 * steps >= n && (n <= 0 || 3 * steps < n + 3)))
