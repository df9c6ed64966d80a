let main (f : unit -> int ref) = let a = f () in a := 1; f () := 2; assert (!a = 1)
