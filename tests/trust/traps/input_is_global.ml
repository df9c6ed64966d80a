let g = ref 0
let main r = r := 1; g := 2; assert (!r = 1)
