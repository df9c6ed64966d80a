let clamp low high x = if x < low then low else if x > high then high else x

let main x =
  let y = clamp 0 9 x in
  assert (0 <= y && y <= 9)
