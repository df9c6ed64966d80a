(* Sorting, for a program that could tell one algorithm from another. *)

let sort order l = Sorting.merge_sort false order l
let sort_uniq order l = Sorting.merge_sort true order l
