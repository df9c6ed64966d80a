(* Like midpoint.ml, but the sum wraps round. *)
let midpoint low high = (low + high) / 2
(*@ m = midpoint low high
    requires 0 <= low <= high
    ensures  low <= m <= high *)
