(* The slot that a position falls in, counting backwards too. *)
let slot size position = ((position mod size) + size) mod size
