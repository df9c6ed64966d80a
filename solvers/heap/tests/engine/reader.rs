//! The reader of SL-COMP's scripts.

use hornpipe_logic::smtlib::{Command, is_heap_script, read_heap};

use crate::{PRELUDE, numeric, problem, verdict};

#[test]
fn scripts_are_told_apart_by_content() {
    assert!(is_heap_script(&format!("(set-logic HORN)\r\n{PRELUDE}")));
    assert!(!is_heap_script("(set-logic QF_SHLS) ; (declare-heap (L L))\n(assert true)"));
}

#[test]
fn a_variable_may_be_called_nil() {
    let read = |name| {
        let formula = format!("(exists (({name} L)) (len (as {name} L) x i))");
        let commands = read_heap(&format!("{PRELUDE} (assert {formula}) (check-sat)"), 0).unwrap();
        let [Command::Solve(goal)] = &commands[..] else { panic!("{commands:?}") };
        goal.left.clone()
    };
    assert_eq!(read("nil"), read("other"));
}

#[test]
fn what_is_not_supported_is_named_at_its_place() {
    for (assertion, place, message) in [
        ("(lost x)", "(lost x)", "`lost` is not declared"),
        ("(= i |7|)", "|7|", "`7` is not declared"),
        ("(= i (j))", "(j)", "expected a name, a number, or a name with arguments"),
        ("(_ emp L Lost)", "Lost", "expected `Int`, or a sort"),
        ("emp) (define-fun p () Bool (sep p)", "(sep p)", "a recursive definition needs"),
        (
            "emp) (declare-sort Colour 0",
            "(check-sat)",
            "`declare-heap` does not list the sort Colour",
        ),
        ("(len x y)", "(len x y)", "the number of arguments is 2, not 3"),
        ("(len x i i)", "i", "expected a value of sort L"),
        ("(= x i)", "(= x i)", "`=` does not apply to these operands"),
        ("(< x y)", "(< x y)", "`<` does not apply to these operands"),
        ("(pto x y)", "y", "expected a constructor of N"),
        ("(wand emp emp)", "(wand emp emp)", "`wand` is not supported"),
        ("(sep emp (not emp))", "(not emp)", "only a whole assertion can deny"),
        ("(sep emp (= x y))", "(= x y)", "this is true of any heap"),
        ("(and emp (len x y i))", "(len x y i)", "two heap formulas can be joined by `sep`"),
        ("(not emp)", "(check-sat)", "a heap formula is denied, but none is asserted"),
    ] {
        let text = format!("{PRELUDE} (assert {assertion}) (check-sat)");
        let error = read_heap(&text, 0).unwrap_err();
        assert_eq!(&text[error.span.start as usize..error.span.end as usize], place);
        assert!(error.message.starts_with(message), "{error}");
    }
}

#[test]
fn a_quoted_name_does_not_capture_a_numeral() {
    let goal =
        |facts| problem(&format!("{PRELUDE} (declare-const |1| Int) (assert (and {facts} emp))"));
    assert_eq!(verdict(&goal("(= 1 2)")), Ok(true));
    assert_eq!(verdict(&goal("(distinct 1 2) (= |1| 2)")), Ok(false));
}

#[test]
fn locations_are_compared_under_any_connective() {
    let apart = "(sep (pto x (link x)) (pto y (link x)) (pto z (link x)))";
    for (fact, is_false) in [
        ("(xor (= x y) (= y z))", true),
        ("(= (= x y) (= y z))", false),
        ("(not (or (distinct x y) (= y z)))", true),
        ("(ite (= x y) true (> i 0))", false),
        ("(= 1 (ite (= x y) 1 2))", true),
    ] {
        assert_eq!(verdict(&numeric(&format!("(and {fact} {apart})"), "")), Ok(is_false), "{fact}");
    }
}

#[test]
fn connectives_have_their_meaning() {
    assert_eq!(verdict(&problem(PRELUDE)), Ok(false));
    assert_eq!(verdict(&numeric("(and (not (= x x)) emp)", "")), Ok(true));
    let either = "(and (or (= x y) (= x z)) (pto x (link x)))";
    assert_eq!(verdict(&numeric(either, "(or (pto y (link y)) (pto z (link z)))")), Ok(true));
    assert_eq!(verdict(&numeric(either, "(pto y (link y))")), Ok(false));
    assert_eq!(
        verdict(&numeric("(pto x (link y))", "(exists ((x L) (y L)) (pto y (link x)))")),
        Ok(true)
    );
    assert_eq!(
        verdict(&numeric("(exists ((x L)) (pto x (link y)))", "(pto x (link y))")),
        Ok(false)
    );
    assert_eq!(verdict(&numeric("(pto x (item y 0))", "(pto x (link y))")), Ok(false));
}
