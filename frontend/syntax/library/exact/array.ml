(* Sorting, for a program that could tell one algorithm from another. *)

let sort order a = Sorting.heap_sort order a
let stable_sort order a = Sorting.merge_sort_array order a
