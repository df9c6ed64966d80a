let main (a : int list) b = if List.length a = List.length b then assert (a = b)
