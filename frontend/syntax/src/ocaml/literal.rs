//! The values of literals.

use hornpipe_core::Integers;

/// The value of an unsigned integer literal, if OCaml takes it to be in range.
pub(super) fn integer(text: &str) -> Option<i64> {
    let digits = text.replace('_', "").to_ascii_lowercase();
    let (radix, digits, limit) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits, i64::MAX),
        Some(("0o", digits)) => (8, digits, i64::MAX),
        Some(("0b", digits)) => (2, digits, i64::MAX),
        _ => (10, &*digits, 1 << 62),
    };
    i64::from_str_radix(digits, radix).ok().filter(|value| *value <= limit).map(Integers::truncate)
}

/// The character that `text` starts with, just after a backslash, and the length of its spelling.
pub(super) fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let number = |from, radix, length| {
        let code = u8::try_from(digits(text.get(from..length)?, radix)?).ok()?;
        Some((code, length))
    };
    match *text.first()? {
        same @ (b'\\' | b'"' | b'\'' | b' ') => Some((same, 1)),
        b'n' => Some((b'\n', 1)),
        b't' => Some((b'\t', 1)),
        b'b' => Some((8, 1)),
        b'r' => Some((b'\r', 1)),
        b'x' => number(1, 16, 3),
        b'o' => number(1, 8, 4),
        _ => number(0, 10, 3),
    }
}

fn digits(text: &[u8], radix: u32) -> Option<u32> {
    text.iter().try_fold(0u32, |value, digit| {
        value.checked_mul(radix)?.checked_add(char::from(*digit).to_digit(radix)?)
    })
}

/// The bytes that the text between two double quotes stands for, unless an escape is out of range.
pub(super) fn string(mut text: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len());
    while let Some((&first, rest)) = text.split_first() {
        text = rest;
        if first != b'\\' {
            bytes.push(first);
        } else if let Some((byte, length)) = escape(rest) {
            bytes.push(byte);
            text = &rest[length..];
        } else if let [b'\n', line @ ..] =
            &rest[rest.iter().take_while(|it| **it == b'\r').count()..]
        {
            let indentation = line.iter().take_while(|byte| b" \t".contains(byte)).count();
            text = &line[indentation..];
        } else if let [b'u', b'{', rest @ ..] = rest {
            let end = rest.iter().position(|byte| *byte == b'}')?;
            let character = char::from_u32(digits(&rest[..end], 16)?)?;
            bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
            text = &rest[end + 1..];
        } else if rest.get(..3).is_some_and(|code| digits(code, 10).is_some()) {
            return None;
        } else {
            // OCaml only warns of an unknown escape, and keeps its backslash.
            bytes.push(first);
        }
    }
    Some(bytes)
}
