let main f r = r := 1; f () := 2; assert (!r = 1)
