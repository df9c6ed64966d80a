(* The midpoint of a range, on machine integers. *)
let midpoint low high = low + ((high - low) / 2)
(*@ m = midpoint low high
    requires 0 <= low <= high
    ensures  low <= m <= high *)
