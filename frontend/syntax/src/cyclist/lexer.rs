//! The tokens of all of Cyclist's formats.

use hornpipe_logic::{Diagnostic, check_depth};
use itertools::Itertools;
use logos::Logos;

use crate::Result;
use crate::text::{Located, Text};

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

/// The tokens of `text`.
pub(super) fn tokens(text: Text) -> impl Iterator<Item = Result<Located<Token>>> {
    tokens_with(text, |_| None)
}

/// The tokens of a program, in which some names are keywords.
pub(super) fn program_tokens(text: Text) -> impl Iterator<Item = Result<Located<Token>>> {
    tokens_with(text, |name| Keyword::lexer(name).exactly_one().ok()?.ok())
}

fn tokens_with(
    text: Text,
    keyword: impl Fn(&str) -> Option<Keyword>,
) -> impl Iterator<Item = Result<Located<Token>>> {
    let mut depth = 0usize;
    text.tokens(move |token, span| {
        let spelling = || text.spelling(span.start, span.end);
        let token = match token {
            Token::Name => keyword(spelling()).map_or(token, Token::Keyword),
            Token::Connective => {
                let message = format!("the connective `{}` is not supported", spelling());
                return Err(Diagnostic::new(span, message));
            }
            _ => token,
        };
        match token {
            Token::Open | Token::Keyword(Keyword::If | Keyword::While) => depth += 1,
            Token::Close | Token::Keyword(Keyword::Fi | Keyword::Od) => {
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
        check_depth(depth, span).map(|()| token)
    })
}
