(* Hash tables, as association lists. What depends on the hash function is left out. *)

type ('key, 'value) t = { mutable newest_first : ('key * 'value) list }

let create ?(random = false) (_ : int) = { newest_first = [] }
let clear t = t.newest_first <- []
let reset t = clear t
let copy t = { newest_first = t.newest_first }
let add t key value = t.newest_first <- (key, value) :: t.newest_first
let find t key = List.assoc key t.newest_first
let find_opt t key = List.assoc_opt key t.newest_first

let find_all t key =
  List.filter_map (fun (k, v) -> if Internal.alike k key then Some v else None) t.newest_first

let mem t key = List.mem_assoc key t.newest_first
let remove t key = t.newest_first <- List.remove_assoc key t.newest_first
let replace t key value = remove t key; add t key value
let length t = List.length t.newest_first

(* Not modelled: iter fold filter_map_inplace randomize is_randomized rebuild stats to_seq
   to_seq_keys to_seq_values add_seq replace_seq of_seq hash seeded_hash hash_param
   seeded_hash_param Make MakeSeeded *)
