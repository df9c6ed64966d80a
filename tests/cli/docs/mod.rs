//! Holds the manual to the product. `docs/trust.md` gives the rules that a page must follow.

mod elsewhere;
mod names;
mod page;
mod project;
mod shown;
mod transcript;

/// Fails with every fault at once, so that one run shows all that there is to mend.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
