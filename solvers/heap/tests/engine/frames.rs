//! Frame inference.

use hornpipe_heap::infer_frames;
use hornpipe_logic::{Cause, Outcome};
use itertools::Itertools;

use crate::{late, sequent};

/// The frames, or `None` if a counter-model shows that there is none.
fn frames(text: &str) -> Option<Vec<String>> {
    let horn = &mut |_: &_, _| Outcome::Unknown(Cause::Timeout);
    let framed = match infer_frames(&sequent(text), late(), horn) {
        Outcome::Proved(framed) => framed,
        Outcome::Refuted(_) => return None,
        Outcome::Unknown(cause) => panic!("{text}: {cause}"),
    };
    Some(
        framed
            .frames
            .iter()
            .map(|it| framed.goal.definitions.show(it, &framed.goal.variables))
            .collect(),
    )
}

#[test]
fn the_frame_is_the_least_that_is_left() {
    assert_eq!(frames("seg(x,y) * tree(t) * seg(y,nil) |- seg(x,nil)").unwrap(), ["tree(t)"]);
    assert_eq!(frames("x->y * y->z |- x->n'").unwrap(), ["n'=y * y->z"]);
}

#[test]
fn the_left_side_is_unfolded_to_expose_a_cell() {
    assert_eq!(frames("x!=y * seg(x,y) |- x->n'").unwrap(), ["n'=v3' * seg(v3',y)"]);
    assert_eq!(frames("seg(x,y) |- x->n'"), None);
}

#[test]
fn the_frame_of_a_large_goal_is_what_its_right_side_is_not_connected_to() {
    let all = |atom: &str| (0..20).map(|i| atom.replace('#', &i.to_string())).join(" * ");
    let (left, right) = (all("seg(x#,y#) * odd(y#,z#) * tree(t#)"), all("seg(x#,z#)"));
    assert_eq!(frames(&format!("{left} |- {right}")).unwrap(), [all("tree(t#)")]);
}
