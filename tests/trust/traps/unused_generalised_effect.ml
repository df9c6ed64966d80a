let main n = let _unused = if n = 3 then failwith "three" else [] in ()
