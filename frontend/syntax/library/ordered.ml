(* What Map and Set hold besides their functors. *)

module type OrderedType = sig type t val compare : t -> t -> int end
