//! Gives a generated program assertions that are just true or just false.

use fastrand::Rng;
use hornpipe_core::interpret::{Ending, Expected, Source, run};
use hornpipe_logic::Int;
use hornpipe_syntax::Options;
use itertools::{Itertools, iproduct};

use crate::generator::generate;
use crate::{LIMITS, compile};

/// A program whose `main` makes claims about `subject`: one that held on all the runs that were
/// tried, and some that a single one of those runs breaks.
pub(crate) fn program(seed: u64) -> (String, Options) {
    let generated = generate(seed, 2 + (seed % 2) as u32, true);
    let options = Options { int63: seed.is_multiple_of(7), ..Options::default() };
    let mut rng = Rng::with_seed(seed);
    let mut results = observe(&generated.text, &options, &mut rng);

    let mut claims = Vec::new();
    if let Some((least, most)) = results.iter().map(|(_, result)| result).minmax().into_option() {
        let tried = "-2 <= a && a <= 2 && -2 <= b && b <= 2";
        claims.push(format!("if {tried} then assert (({least}) <= r && r <= ({most}))"));
        claims.push(format!("if {tried} then assert (r < ({most}))"));
    }
    rng.shuffle(&mut results);
    for ([a, b], result) in results.iter().unique_by(|(_, result)| result).take(3) {
        claims.push(format!("if a = ({a}) && b = ({b}) then assert (r <> ({result}))"));
    }
    let more = generated.more_parameters.iter().enumerate();
    let parameters = more.clone().map(|(i, ty)| format!(" (x{i} : {ty})")).join("");
    let arguments = more.map(|(i, _)| format!(" x{i}")).join("");
    let arms = claims.iter().enumerate().map(|(i, claim)| format!("  | {i} -> {claim}\n")).join("");
    let main = format!(
        "let main claim a b{parameters} =\n  let r = subject a b{arguments} in\n  \
         match claim with\n{arms}  | _ -> ()\n"
    );
    (generated.text + &main, options)
}

/// The results of `subject` for all small values of its two integers.
fn observe(text: &str, options: &Options, rng: &mut Rng) -> Vec<([i64; 2], i64)> {
    let program = compile(text, &Options { entry: Some("subject".into()), ..options.clone() });
    let runs = iproduct!(-2..=2, -2..=2).filter_map(|(a, b)| {
        let mut integers = [a, b].into_iter();
        let ending = run(&program, Some(0), LIMITS, |question| {
            let given = if *question.source == Source::Argument { integers.next() } else { None };
            Some(Int::from(given.unwrap_or_else(|| match question.expected {
                Expected::Int => rng.i64(-2..=2),
                _ => rng.i64(0..=1),
            })))
        });
        let Ending::Returned(result) = ending else { return None };
        Some(([a, b], result.parse().ok().filter(|r| Expected::MACHINE_INTEGERS.contains(r))?))
    });
    runs.collect()
}
