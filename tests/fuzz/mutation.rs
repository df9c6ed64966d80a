//! Changes to bytes, to tokens and to bracketed groups, and splices between samples.

use std::ops::Range;

use fastrand::Rng;

/// What breaks readers: the ends of ranges, halves of delimiters, and what editors put in.
const AWKWARD: &[&[u8]] = &[
    b"0",
    b"-1",
    b"255",
    b"4294967295",
    b"4294967296",
    b"4611686018427387904",
    b"1e999",
    b"0.0",
    b"18446744073709551616",
    b"0x",
    b"#x",
    b"_",
    b"'",
    b"\"",
    b"|",
    b"||",
    b"\\",
    b"(*",
    b"(*@",
    b"*)",
    b"()",
    b"[]",
    b"\r",
    b"\n",
    b"\0",
    b"\xe9",
    b"\xc2\xa0",
    b"\xe2\x80",
    b"\xef\xbb\xbf",
];

/// One of `samples`, with a few changes that `seed` decides.
pub(crate) fn mutant(samples: &[Vec<u8>], seed: u64) -> Vec<u8> {
    let random = &mut Rng::with_seed(seed);
    let mut text = pick(samples, random).clone();
    for _ in 0..*pick(&[1, 1, 1, 1, 2, 2, 3, 6], random) {
        let donor = if random.u8(..4) == 0 { pick(samples, random) } else { &text };
        let (place, replacement) = change(&text, donor, random);
        text.splice(place, replacement);
    }
    text
}

fn pick<'a, T>(items: &'a [T], random: &mut Rng) -> &'a T {
    &items[random.usize(..items.len())]
}

/// A range of `text`, and what to put there.
fn change(text: &[u8], donor: &[u8], random: &mut Rng) -> (Range<usize>, Vec<u8>) {
    let (ours, theirs) = (tokens(text), tokens(donor));
    let (token, other) = (pick(&ours, random).clone(), pick(&theirs, random).clone());
    let (before, at) = (token.start..token.start, random.usize(..=text.len()));
    match random.u8(..20) {
        0 => (at..text.len().min(at + 1), vec![random.u8(..)]),
        1 => (at..at, pick(AWKWARD, random).to_vec()),
        2 => (at..text.len().min(at + random.usize(1..8)), Vec::new()),
        3 => (at..text.len(), donor[other.start * random.usize(..2)..other.end].to_vec()),
        4 => (token, pick(AWKWARD, random).to_vec()),
        5 => (token, Vec::new()),
        6 => (before, [&donor[other], b" "].concat()),
        7 => (group(text, token), Vec::new()),
        8 => (before, [&text[group(text, token)], b" "].concat().repeat(random.usize(1..20))),
        9 => (line(text, at), Vec::new()),
        10 => (line(text, at).start..line(text, at).start, donor[line(donor, other.start)].into()),
        11..=13 => (group(text, token), donor[group(donor, other)].to_vec()),
        // A token of the same class often leaves a text that parses, and so reaches later stages.
        _ => {
            let class_of = |text: &[u8], token: &Range<usize>| text.get(token.start).map(class);
            let alike = theirs.iter().filter(|it| class_of(donor, it) == class_of(text, &token));
            let alike = random.choice(alike.collect::<Vec<_>>()).cloned().unwrap_or(other);
            (token, donor[alike].to_vec())
        }
    }
}

#[derive(PartialEq)]
enum Class {
    Lower,
    Upper,
    Digit,
    Bracket,
    Sign,
}

fn class(byte: &u8) -> Class {
    match byte {
        b'a'..=b'z' | b'_' => Class::Lower,
        b'A'..=b'Z' => Class::Upper,
        b'0'..=b'9' => Class::Digit,
        _ if b"()[]{}\"".contains(byte) => Class::Bracket,
        _ => Class::Sign,
    }
}

/// Roughly the tokens of any format, and an empty one at the end.
fn tokens(text: &[u8]) -> Vec<Range<usize>> {
    let is_word = |byte: &u8| !matches!(class(byte), Class::Bracket | Class::Sign);
    let is_sign = |byte: &u8| class(byte) == Class::Sign && !byte.is_ascii_whitespace();
    let mut end = 0;
    let runs = text.chunk_by(|a, b| is_word(a) && is_word(b) || is_sign(a) && is_sign(b));
    let tokens = runs.filter_map(|run| {
        end += run.len();
        (!run[0].is_ascii_whitespace()).then_some(end - run.len()..end)
    });
    tokens.chain(std::iter::once(text.len()..text.len())).collect()
}

/// From `token` to the bracket that closes it, if it opens one.
fn group(text: &[u8], token: Range<usize>) -> Range<usize> {
    let mut depth = 0;
    let length = text[token.start..].iter().position(|byte| {
        depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
        depth <= 0
    });
    token.start..token.end.max(length.map_or(0, |length| token.start + length + 1))
}

fn line(text: &[u8], at: usize) -> Range<usize> {
    let start = text[..at].iter().rposition(|byte| *byte == b'\n').map_or(0, |found| found + 1);
    let length = text[at..].iter().position(|byte| *byte == b'\n');
    start..length.map_or(text.len(), |length| at + length + 1)
}
