//! Entailments between effects.

mod damage;
mod generate;
mod known;
mod random;
mod reference;

use std::time::{Duration, Instant};

use hornpipe_logic::effect::Entailment;

fn read(text: &str) -> Entailment {
    let read = hornpipe_syntax::read_entailments(0, text.as_bytes());
    read.unwrap_or_else(|error| panic!("{text}: {error}")).remove(0).0
}

fn deadline() -> Instant {
    Instant::now() + Duration::from_secs(60)
}
