let main (m : int array array) =
  if Array.length m = 2 && Array.length m.(0) = 1 && Array.length m.(1) = 1 then begin
    m.(0).(0) <- 1; m.(1).(0) <- 2; assert (m.(0).(0) = 1)
  end
