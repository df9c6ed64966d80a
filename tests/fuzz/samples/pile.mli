type +'a t
type size = Small | Large of { count : int }
exception Empty of string
external roll : unit -> int = "roll"

module Key : Map.OrderedType with type t = int
open Stdlib

val empty : 'a t
val push : 'a -> 'a t -> 'a t
val pop : 'a t -> 'a * 'a t
include sig
  val fold : ?from:int -> f:(int -> 'a -> int) -> 'a t -> int
end
