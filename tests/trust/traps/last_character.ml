let main c = assert (Char.code c < 255)
