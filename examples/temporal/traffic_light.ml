(* A light that stays green for a while, and may cut that short when a pedestrian is waiting. *)
external event : string -> unit = "%ignore"

type light = Red | Green | Yellow

let show = function Red -> event "Red" | Green -> event "Green" | Yellow -> event "Yellow"
let pedestrian_waits () = Random.bool ()

let run green_time =
  let light = ref Red and timer = ref 0 in
  while true do
    show !light;
    match !light with
    | Red ->
        light := Green;
        timer := green_time
    | Green ->
        decr timer;
        if !timer = 0 || pedestrian_waits () then light := Yellow
    | Yellow -> light := Red
  done
(*@ run green_time
    requires green_time > 0
    emits (Red . Green . Green^* . Yellow)^w
    satisfies always (Green -> Green until Yellow) *)
