//! Hints for contracts that are written with the words of Gospel or Why3, or with a slip.

use hornpipe_logic::Diagnostic;

use crate::suggestion;

const CLAUSES: [&str; 6] = ["requires", "ensures", "raises", "after", "emits", "satisfies"];
const INFERRED: [&str; 2] = ["invariant", "variant"];
const FOREIGN: [&str; 6] = ["modifies", "pure", "checks", "diverges", "consumes", "equivalent"];
const CONNECTIVES: [(&str, &str); 4] =
    [("/\\", "&&"), ("\\/", "||"), ("<==>", "<->"), ("==>", "->")];

/// Adds the likely cause to an `error` in `text`, if it lies in a contract. To the grammar, a word
/// that starts no clause is one more argument, so the error itself can be a riddle.
pub(crate) fn with_hint(mut error: Diagnostic, text: &[u8]) -> Diagnostic {
    let hint = contract_around(text, error.span.start as usize).and_then(|contract| {
        let contract = String::from_utf8_lossy(contract);
        let mut first_words = contract.lines().filter_map(|line| line.split_whitespace().next());
        first_words.find_map(word_hint).or_else(|| {
            let (theirs, ours) =
                CONNECTIVES.iter().find(|(theirs, _)| contract.contains(theirs))?;
            Some(format!("; in a contract, `{theirs}` is written `{ours}`"))
        })
    });
    error.message.extend(hint);
    error
}

fn contract_around(text: &[u8], offset: usize) -> Option<&[u8]> {
    let start = text[..text.len().min(offset + 3)].windows(3).rposition(|it| it == b"(*@")? + 3;
    let end = start + text[start..].windows(2).position(|it| it == b"*)")?;
    (offset <= end).then(|| &text[start..end])
}

fn word_hint(word: &str) -> Option<String> {
    let slip = if CLAUSES.contains(&word) { String::new() } else { suggestion(word, CLAUSES) };
    if INFERRED.contains(&word) {
        Some(format!("; leave out `{word}`, which is inferred"))
    } else if FOREIGN.contains(&word) {
        Some(format!("; `{word}` starts no clause (those are {})", CLAUSES.join(", ")))
    } else {
        (!slip.is_empty()).then(|| format!("; `{word}` starts no clause{slip}"))
    }
}
