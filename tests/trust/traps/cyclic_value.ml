type node = { mutable next : node option; mutable v : int }
let main a = a.next <- Some a; match a.next with Some b -> b.v <- a.v + 1; assert (a.v <> b.v) | None -> ()
