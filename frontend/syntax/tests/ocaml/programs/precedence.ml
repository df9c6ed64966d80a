(* Each operator spells out how it was grouped. *)
let shown =
  let spell op a b = "(" ^ a ^ op ^ b ^ ")" in
  let ( + ) = spell "+" and ( - ) = spell "-" and ( * ) = spell "*" and ( ** ) = spell "**" in
  let ( mod ) = spell "mod" and ( lsl ) = spell "lsl" and ( land ) = spell "land" in
  let ( @ ) = spell "@" and ( = ) = spell "=" and ( |> ) = spell "|>" and ( != ) = spell "!=" in
  let ( && ) = spell "&&" and ( || ) = spell "||" and ( := ) = spell ":=" and ( %% ) = spell "%%" in
  let ( ~- ) = spell "-" "" and ( ! ) = spell "!" "" and f = spell "f" "" in
  let a = "a" and b = "b" and c = "c" in
  [ a - b - c; a + b * c; a ** b ** c; a * b lsl c; a mod b land c; a @ b @ c; a = b |> c;
    a != b @ c; a || b && c; a && b && c; (a := b := c); (a := b || c); -a ** b; a - -b; f a %% f b;
    f !a; -f a; a + if true then b else c + a; (a + let x = b in x + c); a * match b with x -> x + c ]

let () =
  assert (shown =
    [ "((a-b)-c)"; "(a+(b*c))"; "(a**(b**c))"; "(a*(blslc))"; "((amodb)landc)"; "(a@(b@c))";
      "((a=b)|>c)"; "(a!=(b@c))"; "(a||(b&&c))"; "(a&&(b&&c))"; "(a:=(b:=c))"; "(a:=(b||c))";
      "((-a)**b)"; "(a-(-b))"; "((fa)%%(fb))"; "(f(!a))"; "(-(fa))"; "(a+b)"; "(a+(b+c))"; "(a*(b+c))" ])

(* How far `if`, `let`, `match` and `fun` reach. *)
let () =
  let r = ref 0 in
  if false then r := 1; r := !r + 10;
  assert (!r = 10);
  if true then if false then r := 1 else r := 2;
  assert (!r = 2);
  (if false then let x = 3 in r := x; r := 4);
  assert (!r = 2);
  (if true then let x = 3 in r := x; r := !r + 1 else r := 0);
  assert (!r = 4);
  assert ((if true then match 1 with 0 -> 0 | _ -> 5 else 6) = 5);
  assert ((match 1 with 1 -> match 2 with 3 -> 0 | _ -> 7 | _ -> 8) = 7);
  assert (List.length [ fun x -> ignore x; fun x -> x ] = 1);
  assert ((if false then 1, 2 else 3, 4) = (3, 4));
  assert (1 + 2 :: 3 :: [] @ [ 4 ] = [ 3; 3; 4 ]);
  assert (succ 1 -1 = 1 && - 2 * 3 = -6 && -. 1. < 0.);
  let a = [| 1; 2; |] and cell = ref [| 5 |] in
  a.(0) <- if true then 8 else 9;
  assert (a.(0) = 8 && !cell.(0) = 5);
  begin r := 1; end;
  let p = ref (0, 0) in
  p := 1, 2;
  assert (!p = (1, 2))

(* Patterns. *)
let () =
  assert ((match 1, 2 with a, b as p -> a + b + fst p) = 4);
  assert ((match 1, 2 with a as c, b -> a + b + c) = 4);
  assert ((match [ 2; 3 ] with 1 :: r | 2 :: r -> r | r -> r) = [ 3 ]);
  assert ((match Some (Some (-1)) with Some Some -1 -> true | _ -> false));
  assert ((match 'q' with 'a' .. 'f' | 'z' .. 'p' -> true | _ -> false))

(* Literals, (* nested comments *), "*)" and '"'. *)
let () =
  assert (0x1F + 0o17 + 0b11 + 1_000 = 1049 && 1e2 = 100. && 1_0.5 = 10.5);
  assert (-4611686018427387904 < 0 && 0x7fffffffffffffff = -1);
  assert ("\065\x41\o101\u{41}" = "AAAA" && '\n' = '\010' && "a\
          b" = "ab");
  assert ({x|"\|}|x} = "\"\\|}" && String.length "é" = 2);
  let x' = 'a' [@ignored [ "]" ]] in
  assert (x' = 'a')
[@@also ignored]
