//! For each method, a goal that holds and a twin that fails.

use hornpipe_logic::heap::Entailment;

use crate::{numeric, problem, sequent, verdict};

fn assert_twins(valid: &Entailment, invalid: &Entailment, name: &str) {
    assert_eq!([verdict(valid), verdict(invalid)], [Ok(true), Ok(false)], "{name}");
}

fn assert_sequents(twins: &[[&str; 2]]) {
    twins
        .iter()
        .for_each(|[valid, invalid]| assert_twins(&sequent(valid), &sequent(invalid), valid));
}

#[test]
fn acyclic_segments_compose_only_towards_what_is_outside() {
    assert_sequents(&[
        [
            "acyclic(x,y) * acyclic(y,nil) |- acyclic(x,nil)",
            "acyclic(x,y) * acyclic(y,z) |- acyclic(x,z)",
        ],
        [
            "acyclic(x,y) * acyclic(y,z) * acyclic(z,w) * z!=w |- acyclic(x,z) * acyclic(z,w)",
            "acyclic(x,y) * acyclic(y,z) * acyclic(z,w) |- acyclic(x,z) * acyclic(z,w)",
        ],
        ["x!=y * x->y |- acyclic(x,y)", "x->y |- acyclic(x,y)"],
        [
            "acyclic(x,y) * acyclic(x,z) * x!=y |- acyclic(z,y)",
            "acyclic(x,y) * acyclic(x,z) |- acyclic(z,y)",
        ],
    ]);
}

#[test]
fn the_cases_of_independent_parts_add_up() {
    let copies = |atoms: &str| {
        (0..16).map(|n| atoms.replace('#', &n.to_string())).collect::<Vec<_>>().join(" * ")
    };
    let right = copies("acyclic(x#,z#) * acyclic(z#,nil)");
    let [valid, invalid] = ["acyclic(z#,nil)", "acyclic(z#,z#)"].map(|last| {
        sequent(&format!(
            "{} |- {right}",
            copies(&format!("acyclic(x#,y#) * acyclic(y#,z#) * {last}"))
        ))
    });
    assert_twins(&valid, &invalid, "sixteen copies");
}

#[test]
fn induction_finds_its_lemmas() {
    assert_sequents(&[
        ["seg(x,y) |- back(x,y)", "seg(x,y) |- back(y,x)"],
        ["odd(x,y) * odd(y,z) |- even(x,z)", "odd(x,y) * even(y,z) |- even(x,z)"],
        ["seg(x,y) |- even(x,y) \\/ odd(x,y)", "seg(x,y) |- even(x,y) \\/ x->y"],
        ["x->y * seg(y,z) |- seg(x,w') * w'->z", "seg(x,z) |- seg(x,w') * w'->z"],
        ["two(x,nil,y,nil) |- owt(x,nil,y,nil)", "two(x,nil,y,z) |- owt(x,nil,y,nil)"],
        ["hole(x,y) * tree(y) |- tree(x)", "hole(x,y) * tree(z) |- tree(x)"],
        [
            "back(a,b) * seg(b,c) * back(c,d) * odd(d,e) |- seg(a,e)",
            "back(a,b) * seg(b,c) * odd(c,e) |- odd(a,e)",
        ],
        ["spin(x,y) |- x->y", "emp \\/ spin(x,y) |- x->y"],
    ]);
}

#[test]
fn labels_bound_the_height_of_derivations() {
    assert_sequents(&[
        ["seg[a](x,y) |- back[a](x,y)", "seg[a](x,y) |- back[a](x,z)"],
        [
            "[a] < [b] : seg[a](x,y) * y->z |- seg[b](x,z)",
            "[a] < [b] : seg[a](x,y) * y->z |- seg[b](x,y)",
        ],
        [
            "seg[a](x,y) * seg(y,z) |- [a] < [b'] : seg[b'](x,z)",
            "seg[a](x,y) |- [a] < [b'] : odd[b'](x,y)",
        ],
    ]);
}

#[test]
fn side_conditions_are_inferred() {
    let split = |rest: &str| format!("(exists ((m L)) (sep (len x m 300) (len m y {rest})))");
    let twins = [
        [
            ("(sep (len x y i) (len y z j))", "(len x z (+ i j))".into()),
            ("(sep (len x y i) (len y z j))", "(len x z (+ i i))".into()),
        ],
        [("(len x y 1000)", split("700")), ("(len x y i)", split("(- i 300)"))],
        [
            ("(and (<= i j) (sep (up x y 0 i) (up y z j k)))", "(up x z 0 k)".into()),
            ("(sep (up x y 0 i) (up y z j k))", "(up x z 0 k)".into()),
        ],
        [
            ("(pairs x i)", "(len x (as nil L) i)".into()),
            ("(len x (as nil L) i)", "(pairs x i)".into()),
        ],
    ];
    for [(left, right), (other_left, other_right)] in twins {
        assert_twins(&numeric(left, &right), &numeric(other_left, &other_right), left);
    }
}

#[test]
fn satisfiability_is_decided_with_and_without_arithmetic() {
    for [unsatisfiable, satisfiable] in [
        ["(and (> i 0) (sep (len x y i) (pto x (link y))))", "(sep (len x y i) (pto x (link y)))"],
        ["(and (> i j) (up x y i j))", "(and (< i j) (up x y i j))"],
        ["(pairs x (+ k k 1))", "(pairs x 40)"],
    ] {
        assert_twins(&numeric(unsatisfiable, ""), &numeric(satisfiable, ""), unsatisfiable);
    }
}

#[test]
fn a_counter_reaches_its_top_by_a_shared_derivation() {
    const WIDTH: usize = 7;
    let names = |letter: char| (0..WIDTH).map(move |bit| format!("{letter}{bit}"));
    let list = |letter, each: &str| {
        names(letter).map(|it| each.replace('#', &it)).collect::<Vec<_>>().join(" ")
    };
    let adders =
        (0..WIDTH).map(|n| format!("(half a{n} c{n} b{n} c{})", n + 1)).collect::<String>();
    let goal = problem(&format!(
        "(declare-sort L 0) (declare-heap (L L))
         (define-fun o ((a L)) Bool (and (= a (as nil L)) emp))
         (define-fun l ((a L)) Bool (and (distinct a (as nil L)) emp))
         (define-fun half ((a L) (b L) (s L) (c L)) Bool (or (sep (o a) (o b) (o s) (o c))
           (sep (o a) (l b) (l s) (o c)) (sep (l a) (o b) (l s) (o c)) (sep (l a) (l b) (o s) (l c))))
         (define-fun next ({a} {b}) Bool (exists ({c} (c{WIDTH} L)) (sep (l c0) {adders} (o c{WIDTH}))))
         (define-fun-rec reached ({b}) Bool
           (or (sep {zero}) (exists ({a}) (sep (next {from} {to}) (reached {from})))))
         {constants} (assert (sep {top} (reached {to})))",
        a = list('a', "(# L)"),
        b = list('b', "(# L)"),
        c = list('c', "(# L)"),
        zero = list('b', "(o #)"),
        top = list('b', "(l #)"),
        from = list('a', "#"),
        to = list('b', "#"),
        constants = list('b', "(declare-const # L)"),
    ));
    let hornpipe_logic::Outcome::Refuted(witness) = crate::answer(&goal) else {
        panic!("it is satisfiable")
    };
    assert!((1 << WIDTH..4 << WIDTH).contains(&witness.steps.len()));
}
