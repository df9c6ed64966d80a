let main (l : float list) = assert (l = l)
