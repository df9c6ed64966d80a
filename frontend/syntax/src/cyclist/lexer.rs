//! The tokens of all of Cyclist's formats.

use std::fmt::Write;

use hornpipe_logic::Diagnostic;
use itertools::Itertools;
use lalrpop_util::ParseError;
use logos::Logos;

use super::Text;

/// How deeply terms and commands may nest.
const MAX_DEPTH: usize = 1000;

/// A token. Its place gives its spelling.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(utf8 = false)]
#[logos(skip r"[ \t\r\n\x0c]+")]
#[logos(skip(r"(?-u)#[^\r\n]*", allow_greedy = true))]
pub(crate) enum Token {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*'*")]
    Name,
    #[regex(r"-?[0-9]+")]
    Number,
    #[regex(r"0[xX][0-9A-Fa-f]+")]
    Address,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token(".")]
    Stop,
    #[token(":")]
    Colon,
    #[token(";")]
    Semicolon,
    #[token("|")]
    Bar,
    #[token("*")]
    Star,
    #[token("&")]
    And,
    #[token("\\/")]
    Or,
    #[token("=")]
    Equal,
    #[token("!=")]
    Distinct,
    #[token("<")]
    Less,
    #[token("<=")]
    AtMost,
    #[token("->")]
    PointsTo,
    #[token("|->")]
    MapsTo,
    #[token("=>")]
    Gives,
    #[token("|-")]
    Entails,
    #[token(":=")]
    Becomes,
    /// Only in programs; see [`program_tokens`].
    Keyword(Keyword),
    /// What people write in other dialects.
    #[regex(r"--?\*|/\\|&&|\|\||\*\*|<=>|<->|==>|~|!|not|exists|forall", priority = 10)]
    Connective,
}

/// A name that programs reserve.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    #[token("fields")]
    Fields,
    #[token("proc")]
    Proc,
    #[token("precondition")]
    Precondition,
    #[token("postcondition")]
    Postcondition,
    #[token("skip")]
    Skip,
    #[token("return")]
    Return,
    #[token("stop")]
    Stop,
    #[token("new")]
    New,
    #[token("free")]
    Free,
    #[token("assert")]
    Assert,
    #[token("if")]
    If,
    #[token("then")]
    Then,
    #[token("else")]
    Else,
    #[token("fi")]
    Fi,
    #[token("while")]
    While,
    #[token("do")]
    Do,
    #[token("od")]
    Od,
}

/// The tokens of `text`, with their places in its file.
pub(super) fn tokens(text: Text) -> impl Iterator<Item = Result<(u32, Token, u32), Diagnostic>> {
    let mut depth = 0usize;
    Token::lexer(text.contents()).spanned().map(move |(token, range)| {
        let (start, end) = (text.start + range.start as u32, text.start + range.end as u32);
        let reject = |message: String| Err(Diagnostic::new(text.span(start, end), message));
        match token {
            Ok(Token::Open) if depth == MAX_DEPTH => {
                return reject(format!("terms nest more than {MAX_DEPTH} deep"));
            }
            Ok(Token::Open) => depth += 1,
            Ok(Token::Close) => depth = depth.saturating_sub(1),
            Ok(Token::Connective) => {
                let spelling = text.spelling(start, end);
                return reject(format!("the connective `{spelling}` is not supported"));
            }
            Ok(_) => {}
            Err(()) => return reject(strange(&text.bytes[start as usize..])),
        }
        Ok((start, token.expect("errors have been returned"), end))
    })
}

/// The [`tokens`] of a program, in which some names are keywords.
pub(super) fn program_tokens(
    text: Text,
) -> impl Iterator<Item = Result<(u32, Token, u32), Diagnostic>> {
    let mut depth = 0usize;
    tokens(text).map(move |token| {
        let (start, token, end) = token?;
        let Ok(Ok(keyword)) = Keyword::lexer(text.spelling(start, end)).exactly_one() else {
            return Ok((start, token, end));
        };
        match keyword {
            Keyword::If | Keyword::While if depth == MAX_DEPTH => {
                let message = format!("commands nest more than {MAX_DEPTH} deep");
                return Err(Diagnostic::new(text.span(start, end), message));
            }
            Keyword::If | Keyword::While => depth += 1,
            Keyword::Fi | Keyword::Od => depth = depth.saturating_sub(1),
            _ => {}
        }
        Ok((start, Token::Keyword(keyword), end))
    })
}

fn strange(rest: &[u8]) -> String {
    match String::from_utf8_lossy(&rest[..rest.len().min(4)]).chars().next() {
        Some(found) if found != char::REPLACEMENT_CHARACTER && !found.is_control() => {
            format!("syntax error: unexpected character `{found}`")
        }
        _ => "syntax error: this is not ASCII or UTF-8 text".into(),
    }
}

/// Puts a parser's complaint about `text` into words.
pub(crate) fn explain<T>(text: Text, error: ParseError<u32, T, Diagnostic>) -> Diagnostic {
    let (start, end, expected) = match error {
        ParseError::User { error } => return error,
        ParseError::UnrecognizedToken { token: (start, _, end), expected } => {
            (start, end, expected)
        }
        ParseError::UnrecognizedEof { location, expected } => {
            (location.max(text.start), location.max(text.start), expected)
        }
        ParseError::ExtraToken { token: (start, _, end) } => (start, end, Vec::new()),
        ParseError::InvalidToken { location } => (location, location, Vec::new()),
    };
    let mut message = match text.spelling(start, end) {
        "" => "syntax error: the text ends too early".to_owned(),
        found => format!("syntax error: unexpected `{found}`"),
    };
    let mut expected = expected.iter().map(|quoted| match quoted.trim_matches('"') {
        words if words.contains(' ') => words.to_owned(),
        sign => format!("`{}`", sign.replace("\\\\", "\\")),
    });
    if (1..=5).contains(&expected.len()) {
        write!(message, "; expected {}", expected.join(" or ")).ok();
    }
    Diagnostic::new(text.span(start, end), message)
}
