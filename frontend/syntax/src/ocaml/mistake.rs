//! Explains why parsing stopped: at a construct that the grammar leaves out, or at a mistake.

use hornpipe_logic::{Diagnostic, Span};
use lalrpop_util::ParseError;

use super::lexer::Located;
use super::lexer::Token::{self, Fixed, Infix, Lower, Upper};
use crate::unsupported;

pub(super) fn explain(
    error: ParseError<u32, Token, Diagnostic>,
    file: u32,
    text: &[u8],
    tokens: &[Located],
) -> Diagnostic {
    let ((start, token, end), expected) = match error {
        ParseError::User { error } => return error,
        ParseError::UnrecognizedToken { token, expected } => (token, expected),
        ParseError::ExtraToken { token } => (token, Vec::new()),
        ParseError::UnrecognizedEof { location, expected } => {
            ((location, Fixed(""), location), expected)
        }
        ParseError::InvalidToken { .. } => unreachable!("the lexer reports its own errors"),
    };
    let span = Span { file, start, end };
    let expects = |word: &str| expected.iter().any(|quoted| quoted.trim_matches('"') == word);
    if let Some(position) = tokens.iter().position(|other| *other == (start, token, end)) {
        let read: Vec<_> = tokens[..=position].iter().map(|(_, token, _)| *token).collect();
        if let Some((length, what)) = left_out(&read, expects) {
            return unsupported(Span { start: tokens[position + 1 - length].0, ..span }, what);
        }
    }
    let found = match token {
        Fixed("(*@") => {
            return Diagnostic::new(
                span,
                "a contract must come directly after the definition of its function",
            );
        }
        Fixed("(*@ predicate") => {
            return Diagnostic::new(span, "a predicate must stand between two definitions");
        }
        Fixed("") => "the text ends too early".to_owned(),
        Fixed("*)") => "the contract ends too early".to_owned(),
        Token::Constant(_) => "unexpected constant".to_owned(),
        _ => {
            format!("unexpected `{}`", String::from_utf8_lossy(&text[start as usize..end as usize]))
        }
    };
    let closers = [")", "]", "|]", "}", "end", "done", "then", "do", "with", "in", "->"];
    let hint = match closers.into_iter().find(|closer| expects(closer)) {
        _ if token == Fixed("else") => {
            "; after `then`, several statements need `begin` and `end` around them".to_owned()
        }
        // Where more of an expression could come, the token that closes it is the likely omission.
        Some(closer) if expects("infix") || expected.len() < 4 => {
            format!("; `{closer}` may be missing")
        }
        _ => String::new(),
    };
    Diagnostic::new(span, format!("syntax error: {found}{hint}"))
}

/// The construct of OCaml that the last few tokens start, and how many of them show it.
fn left_out(read: &[Token], expects: impl Fn(&str) -> bool) -> Option<(usize, &'static str)> {
    Some(match read {
        [.., Token::Unsupported(what)] => (1, what),
        [.., Fixed("module"), Fixed("rec")] => (2, "a recursive module"),
        [.., Fixed("("), Fixed("module" | "val")] => (2, "a first-class module"),
        [.., Fixed("(" | ":"), Fixed("type")] => (2, "a locally abstract type"),
        [.., Fixed("with" | "and"), Fixed("module")] => (2, "`with module`"),
        [.., Fixed("module")] if expects("sig") => (1, "`module type of`"),
        [.., Fixed("module"), Fixed("type")] => {
            (2, "a `module type` inside a signature or an expression")
        }
        [.., Fixed("functor")] if expects("sig") => (1, "the signature of a functor"),
        [.., Fixed("module"), Upper(_), Fixed("(")] => (3, "the signature of a functor"),
        [.., Upper(_), Fixed(":")] if expects("of") => (2, "a GADT constructor"),
        [.., Fixed("="), Fixed("..")] => (2, "an extensible variant"),
        [.., Infix("+=")] => (1, "an extensible variant"),
        [.., Infix("<")] if expects("'") => (1, "an object type"),
        [.., Fixed("[")] if expects("'") => (1, "a polymorphic variant"),
        [.., Fixed("as")] if expects("M.") && expects("*") && !expects("infix") => {
            (1, "`as` in a type")
        }
        [.., Token::Qualifier(_), Fixed("(" | "[" | "[|" | "{")] => {
            (2, "a local `open` in a pattern")
        }
        [.., Fixed("("), Fixed("::")] => (2, "`(::)` as a prefix"),
        [.., Fixed("."), Infix(_)] => (2, "an indexing operator"),
        [.., Infix("%")] => (1, "an extension node"),
        [.., Fixed("'"), Lower(_), Fixed("." | "'")] => (3, "a polymorphic field or parameter"),
        [.., Fixed("lazy")] if expects("_") => (1, "a `lazy` pattern"),
        _ => return None,
    })
}
