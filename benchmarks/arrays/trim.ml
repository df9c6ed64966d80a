(* Strips spaces from both ends of a string. *)
let trim s =
  let n = String.length s in
  let rec first i = if i < n && s.[i] = ' ' then first (i + 1) else i in
  let start = first 0 in
  let rec last j = if j > start && s.[j - 1] = ' ' then last (j - 1) else j in
  String.sub s start (last n - start)
