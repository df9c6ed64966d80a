//! What is rejected, where, and in what words. The culprit is marked «like this».

use super::*;

/// Checks that the message contains `words`, and returns the text without its marks.
pub(super) fn assert_rejected(marked: &str, words: &str) -> String {
    let text = marked.replace(['«', '»'], "");
    let error = compile(&[source("a.ml", &text)], &Options::default()).expect_err(marked);
    let (start, end) = (error.span.start as usize, error.span.end as usize);
    assert_eq!(
        format!("{}«{}»{}", &text[..start], &text[start..end], &text[end..]),
        marked,
        "{error}"
    );
    assert!(error.message.contains(words), "{marked}: {error}");
    text
}

#[test]
fn what_ocaml_rejects() {
    for (marked, words) in [
        ("let x = «(*» (* *)", "this comment is not terminated"),
        ("let x = «\"»a", "this string is not terminated"),
        ("let x = «\"\\999\"»", "illegal escape"),
        ("let x = «4611686018427387905»", "does not fit in 63 bits"),
        ("let x =«\u{a0}»1", "illegal character U+00A0"),
        ("let x = «12ab»", "invalid number"),
        ("let x = (1 + 2«»", "the text ends too early; `)` may be missing"),
        ("let f x = if x then f x; f x «else» ()", "several statements need `begin` and `end`"),
        ("let f x = let y = x «let» z = y", "`in` may be missing"),
        ("let x = «Some» 1 2", "write the arguments as in `Some (a, b)`"),
        ("let x = «y»", "unbound value `y`"),
        ("let x = «Lst.map»", "unbound module `Lst`"),
        ("let x = «Internal.get»", "unbound module `Internal`"),
        ("let x = 1 + «true»", "this expression has type `bool` but `int` was expected"),
        ("let f x = x «x»", "a type cannot contain itself"),
        ("let f g = g 1, g «'a'»", "has type `char` but `int` was expected"),
        ("let r = ref [] let () = r := [ 1 ]; r := [ «'a'» ]", "`char` but `int`"),
        ("let r = { contents = [] } let () = r := [ 1 ]; r := [ «'a'» ]", "`char` but `int`"),
        ("let f = Fun.id Fun.id let x = f 1, f «'a'»", "`char` but `int`"),
        ("let f (x : 'a) = let g (y : 'a) = y in g 1, g «'a'»", "`char` but `int`"),
        ("let «f» : 'a. 'a -> 'a = succ", "less general than its annotation"),
        ("let x = «succ 1 2»", "applied to more than 1 argument"),
        ("let x = abs ~by:«1»", "takes no argument `~by:`"),
        ("let f ~a = a + 1 let x = f ~b:«1»", "takes no argument `~b:`"),
        ("let x = if true then «1»", "`int` but `unit`"),
        ("let f (x, «x») = x", "the variable `x` appears twice"),
        ("let f = function Some «x» | None -> 0", "must be on both sides"),
        ("type t = A of int * int let f p = «A p»", "takes 2 arguments but is given 1"),
        ("type t = { a : int; b : int } let x = «{ a = 1 }»", "the field `b` has no value"),
        ("type t = { a : int } let f x = «x.a <- 1»", "is not mutable"),
        ("type t = { a : int } let x = { a = 1; «c» = 2 }", "has no field `c`"),
        ("type t = A of { a : int } let f (A r) = «r»", "an inline record cannot be used apart"),
        ("type «t» = t list", "is cyclic"),
        ("type t = «'a» list", "unbound type variable `'a`"),
        ("type t = «list»", "takes 1 argument but is given 0"),
        (
            "type 'a «t» = 'a option = Some of 'a | None",
            "the two definitions of the type `t` differ",
        ),
        ("type +'a «t» = 'a ref", "is not covariant"),
        ("let rec «(a, b)» = (1, 2)", "can only define a variable"),
        ("let x = Printf.printf \"%d\" «'a'»", "`char` but `int`"),
        (
            "module M : sig type t val x : t end = struct type t = int let x = 1 end let y = «M.x» + 1",
            "`M.t` but `int`",
        ),
        ("module M : sig end = struct let x = 1 end let y = «M.x»", "unbound value `M.x`"),
        (
            "module M : sig val f : 'a -> 'a end = «struct let f = succ end»",
            "`f` has type `int -> int`, not `'a -> 'a`",
        ),
        (
            "module M : sig val r : 'a list ref end = «struct let r = ref [] end»",
            "does not match its signature",
        ),
        ("module M : sig type t = int end = «struct type t = bool end»", "the type `t` differs"),
        ("module M : sig exception E end = «struct end»", "it has no exception `E`"),
        (
            "module F (X : sig type t val x : t end) = struct let y = «X.x» + 1 end",
            "`F.X.t` but `int`",
        ),
        ("module type S = sig end with type «t» = int", "the signature has no type `t`"),
        ("module M = Map.Make («struct type t = int end»)", "it has no value `compare`"),
    ] {
        let text = assert_rejected(marked, words);
        assert!(ocaml(&text).is_none_or(|verdict| verdict.is_err()), "OCaml accepts {text}");
    }
}

#[test]
fn what_is_not_supported() {
    for (marked, name) in [
        ("let x = «`»A", "a polymorphic variant"),
        ("let x = «object» end", "an object or class"),
        ("let x = «0x1.8p3»", "a hexadecimal float"),
        ("let f (b : «bytes») = b", "the type `bytes`"),
        ("let f (x : «[»`A]) = x", "a polymorphic variant"),
        ("let f (x : int «as» 'a) = x", "`as` in a type"),
        ("let f «List.[»x] = x", "a local `open` in a pattern"),
        ("let f («lazy» x) = x", "a `lazy` pattern"),
        (
            "module type S = sig «module F (»X : sig end) : sig end end",
            "the signature of a functor",
        ),
        ("module type S = «module» type of List", "`module type of`"),
        ("let x = «1L»", "an `int32`, `int64` or `nativeint` literal"),
        ("let f «(type» a) (x : a) = x", "a locally abstract type"),
        ("type t = «A :» t", "a GADT constructor"),
        ("type t «= ..»", "an extensible variant"),
        ("type t = { f : «'a.» 'a -> 'a }", "a polymorphic field or parameter"),
        ("type 'a «t» = A | B of ('a * 'a) t", "a non-regular recursive type"),
        ("let rec ones = «1 :: ones»", "a cyclic value whose cycle has no mutable field"),
        (
            "let rec f () = !r () and r = «{ contents = f }»",
            "a `let rec` of functions and of values that refer to it",
        ),
        ("«module rec» M : sig end = struct end", "a recursive module"),
        ("let m = «(module» List : S)", "a first-class module"),
        ("let x = «Obj.magic» 1", "the module `Obj`"),
        ("let fold = 1 open Hashtbl let x = «fold»", "`fold`"),
        ("let f format = «Printf.printf format»", "`Printf.printf` without a literal format"),
        (
            "module S = Set.Make (Int) let f n = «S.singleton n = S.empty»",
            "may reach values of the type `S.t`",
        ),
        ("let f x = x let b = «f = f»", "a structural comparison that may reach functions"),
        (
            "let same a b = List.mem a [ b ] let b = «same» (1, succ) (1, pred)",
            "may reach functions",
        ),
        ("type t = N of int | F of (t -> t) let f a = a = N 1, «a < a»", "may reach functions"),
        (
            "«external f : int -> int list = \"f\"»",
            "an external whose result is not of a base type",
        ),
        (
            "module M : sig type t end = struct type t = int end let «main» (x : M.t) = ()",
            "as an argument of the entry `main`,",
        ),
        ("let f x = let g y = y «(*@ g y *)» in g x", "a contract on a local function"),
        (
            "let f x = x (*@ r = f x ensures exists «i». r = 2 * i *)",
            "a quantifier with no range such as `0 <= i < n`",
        ),
        ("let f (a : int ref array) = () (*@ f a ensures a = «old a» *)", "a deep copy of `a`"),
        (
            "let f g x = g x (*@ f g x ensures x = old x *) let () = «f» incr (ref 0)",
            "`old` of a mutable value whose type was a type variable",
        ),
        ("«external f : int -> int = \"%identity\"»", "one of OCaml's own primitives"),
        (
            "let f () = ref 0 (*@ r = f () ensures «forall a. a != r» *)",
            "a quantifier over mutable values",
        ),
        ("let f () = () (*@ ensures «forall g. g 0 = 1» *)", "a quantifier over functions"),
        (
            "let rec even n = n = 0 || even (n - 2) let f n = n (*@ f n ensures «old (even n)» *)",
            "`old` around a term that may not end",
        ),
        (
            "let f a n = n (*@ f a n requires forall i j. «0 <= j» && j < n && 0 <= i < a.(0) -> true *)",
            "a bound on `i` that may fail",
        ),
        (
            "module S = Set.Make (Int) let f n = «List.mem» (S.singleton n) []",
            "may reach values of the type `S.t`",
        ),
        ("let f r = let «_, { contents = v }» = incr r, r in v", "the parts of a written tuple"),
        (
            "let «(_, 0), _» = if true then (read_int (), 1), 2 else exit 0",
            "the parts of a written tuple",
        ),
        ("let «0, _» = try 1, 2 with _ -> 0, 0", "the parts of a written tuple"),
        ("let f ?a:(«_, 0» = read_int (), 1) () = ()", "the parts of a written tuple"),
        (
            "let f r = let «_, { contents }» = Fun.id (incr r, r) in contents",
            "the parts of a written tuple",
        ),
        (
            "let f r = let «_, (_, [| _ |])» = 0, List.(incr r, [||]) in ()",
            "the parts of a written tuple",
        ),
        ("open Float let a = «Array.make» 1 0.", "the module `Array`"),
        (
            "let r = [ succ ] let f () = () (*@ ensures forall i. «old (List.hd r i)» > i *)",
            "a deep copy of `r`",
        ),
        (
            "let f (a : int array) b = 0 (*@ r = f a b ensures «old (a == b && r = 0)» *)",
            "an `old` that reads copies",
        ),
        (
            "let f (a : int array) = 0 (*@ r = f a ensures «old (List.memq a [ a ] && r = 0)» *)",
            "an `old` that reads copies",
        ),
        (
            "let ( <= ) a b = a - 5 <= b let f () = () (*@ ensures exists «i». 0 <= i && i < 3 *)",
            "no range such as `0 <= i < n`",
        ),
        (
            "let f n = n (*@ f n ensures exists i. «9 / i > 0» && 1 <= i < n *)",
            "where one may fail,",
        ),
        ("let f () = «lazy 1 != lazy 1»", "`==` on lazy values"),
        ("let f () = «List.memq» (lazy 1) []", "`==` on lazy values"),
        (
            "module M : sig type t val x : t end = struct type t = int Lazy.t let x = lazy 1 end
let b = «M.x == M.x»",
            "`==` on lazy values",
        ),
        ("let f () = «Queue.create () < Queue.create ()»", "values of the type `Queue.t`"),
        ("let f () = «Buffer.create 1 = Buffer.create 9»", "values of the type `Buffer.t`"),
        (
            "let put k = Hashtbl.replace (Hashtbl.create 1) k 0 let () = «put» (1, ref 1)",
            "a hash table with mutable keys",
        ),
        ("let «main» (q : int Queue.t) = ()", "as an argument of the entry `main`,"),
        ("let «main» (t : (int, int) Hashtbl.t list) = ()", "as an argument of the entry `main`,"),
        (
            "let main (e : exn) = let exception «E» in e = E",
            "a local exception in a program that takes arbitrary exceptions",
        ),
        (
            "let f r = match r with { contents = 0 } when «(r := 1; false)» -> 0 | _ -> 1",
            "a guard that may assign what a pattern of its match reads",
        ),
        (
            "let f p a = match a with _ when «p ()» -> 0 | [| x |] -> x | _ -> 1
             let g a = f (fun () -> a.(0) <- 1; false) a",
            "a guard that may assign what a pattern of its match reads",
        ),
        ("let rec a = (read_int (), 0) and b = «read_int ()»", "neither a function nor a constant"),
    ] {
        assert_rejected(marked, &format!("{name} is not supported"));
    }
}

#[test]
fn mistakes_in_contracts() {
    for (marked, words) in [
        ("«(*@» f x *) let f x = x", "directly after the definition of its function"),
        ("let n = 1 «(*@ ensures true *)»", "must follow a function"),
        ("let f x = x (*@ «g» x *)", "this contract is for `g`, but it follows `f`"),
        ("let f x y = x (*@ «f» x *)", "defined with 2 parameters, but its contract names 1"),
        ("let f x = x (*@ r = f x ensure r «>» 0 *)", "syntax error"),
        ("let f x = x (*@ r = f x ensures «*)»", "the contract ends too early"),
        ("let f x = x (*@ r = f x requires «r» > 0 *)", "unbound value `r`"),
        ("let f x = x + 1 (*@ r = f x ensures «r» *)", "`int` but `bool`"),
        ("let f x = x (*@ r = f x requires «old x» *)", "only be used in `ensures`"),
        ("let f x = x (*@ r = f x ensures old «(old x)» *)", "not inside another"),
        ("let f x = x (*@ r = f x raises «Missing» *)", "unbound constructor `Missing`"),
        ("let rec f x = f x (*@ r = f x ensures «f» x *)", "in a contract of its own definition"),
        ("let g r = incr r; true let f x = x (*@ f x requires «g x» *)", "cannot assign or choose"),
        (
            "let f p = () (*@ f p requires «p ()» *) let main r = f (fun () -> incr r; true)",
            "cannot assign or choose",
        ),
        (
            "let r = ref 0 let p = ((fun () -> incr r; true), 0) let f () = () (*@ ensures «fst p ()» *)",
            "cannot assign or choose",
        ),
        (
            "let next = let c = ref 0 in fun () -> incr c; !c let f x = x (*@ f x requires «next () > x» *)",
            "cannot assign or choose",
        ),
        (
            "let r = ref 0 let run f () = f 1; true let g = run (( := ) r) let f x = x (*@ f x requires «g ()» *)",
            "cannot assign or choose",
        ),
    ] {
        assert_rejected(marked, words);
    }
}

#[test]
fn slips_and_other_dialects_get_a_hint() {
    for (marked, words) in [
        ("let n = «List.lenght» []", "did you mean `length`?"),
        ("let n = «Lisst.length» []", "did you mean `List`?"),
        ("let f x = x (*@ r = f x\n ensure r «>» 0 *)", "did you mean `ensures`?"),
        ("let f x = x (*@ r = «f» x\n variant x *)", "leave out `variant`, which is inferred"),
        ("let f x = x (*@ f x requires x > «0\n modifies x» *)", "`modifies` starts no clause"),
        ("let f x = x (*@ f x requires x /«\\» x *)", "`/\\` is written `&&`"),
    ] {
        assert_rejected(marked, words);
    }
}

#[test]
fn labels_come_in_one_order_while_a_type_is_only_guessed() {
    for marked in [
        "let f g = g ~a:1 ~b:2 + «g ~b:2 ~a:1»",
        "let f g = g 1 ~a:2 + «g ~a:2 1»",
        "let id g = ignore (g ~a:1 ~b:2); g let f g = «(id g) ~b:2 ~a:1»",
    ] {
        assert_rejected(marked, "other calls give this function the type");
    }
    for text in [
        "let f g = g ~a:1 ~b:2 + g ~a:2 ~b:1",
        "let f (g : a:int -> b:int -> int) = g ~a:1 ~b:2 + g ~b:2 ~a:1",
        "let h ~a ~b = a - b let f g = g ~a:1 ~b:2 + (if true then g else h) ~b:2 ~a:1",
    ] {
        crate::program(text);
        assert_eq!(crate::ocaml(text).unwrap_or(Ok(())), Ok(()));
    }
}

#[test]
fn files_that_are_no_programs() {
    assert_rejected("«»(* nothing *)", "the file is empty");
    assert_rejected("let «r» = ref []", "has a variable that cannot be generalised");
    assert_rejected("type t = A type «t» = B", "the type `t` appears twice");
    let rejection = |bytes: Vec<u8>| {
        compile(&[Source { name: "a.ml".into(), bytes }], &Options::default()).unwrap_err().message
    };
    assert!(rejection(b"let caf\xe9 = 1".to_vec()).starts_with("illegal byte 0xE9"));
    assert_eq!(rejection(vec![b' '; (16 << 20) + 1]), "this text is larger than 16 MiB");
}
