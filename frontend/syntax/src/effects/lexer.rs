//! The tokens of `.ee` files.

use hornpipe_logic::{Diagnostic, check_depth, check_digits};
use logos::Logos;

use crate::Result;
use crate::text::{Located, Text};

/// The most tokens of one entailment. This bounds the depth of its chains of operators.
const MAX_TOKENS: usize = 200_000;

/// A token. Its place gives its spelling.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(utf8 = false)]
#[logos(skip r"[ \t\r\n\x0c]+")]
pub(crate) enum Token {
    #[regex(r"[A-Z][A-Za-z0-9_']*")]
    Event,
    #[regex(r"[a-z][A-Za-z0-9_']*")]
    Variable,
    #[regex(r"-?[0-9]+")]
    Number,
    #[token("TRUE")]
    True,
    #[token("FALSE")]
    False,
    #[token("emp")]
    Emp,
    #[token("bot")]
    Bot,
    #[token("forall")]
    Forall,
    #[token("exists")]
    Exists,
    #[token("mod")]
    Mod,
    #[token("_")]
    Any,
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
    #[token(";")]
    Semicolon,
    #[token("|")]
    Bar,
    #[token("|-")]
    Entails,
    #[token("^")]
    Caret,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("~")]
    Not,
    #[token("?")]
    Test,
    #[token("/\\")]
    And,
    #[token("\\/")]
    Or,
    #[token("->")]
    #[token("=>")]
    Implies,
    #[token("=")]
    Equal,
    #[token("<>")]
    #[token("!=")]
    Distinct,
    #[token("<")]
    Less,
    #[token("<=")]
    AtMost,
    #[token(">")]
    Greater,
    #[token(">=")]
    AtLeast,
}

/// The tokens of `text`.
pub(super) fn tokens(text: Text) -> impl Iterator<Item = Result<Located<Token>>> {
    let (mut depth, mut length) = (0usize, 0);
    text.tokens(move |token, span| {
        match token {
            Token::Open | Token::OpenBrace => depth += 1,
            Token::Close | Token::CloseBrace => depth = depth.saturating_sub(1),
            Token::Number => check_digits(span)?,
            _ => {}
        }
        check_depth(depth, span)?;
        length = if token == Token::Semicolon { 0 } else { length + 1 };
        if length > MAX_TOKENS {
            let message = format!("an entailment has more than {MAX_TOKENS} tokens");
            return Err(Diagnostic::new(span, message));
        }
        Ok(token)
    })
}
