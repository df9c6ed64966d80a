let main (a : string) b = if a < b then assert (String.length a <= String.length b)
