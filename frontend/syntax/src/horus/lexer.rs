//! Bytes to tokens, with a separator between the lines of a section.

use hornpipe_logic::check_digits;
use logos::Logos;

use crate::Result;
use crate::text::{Located, Text};

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(utf8 = false, skip br"[ \t\r\n]+", skip(br"#[^\r\n]*", allow_greedy = true))]
#[rustfmt::skip]
pub(crate) enum Token<'a> {
    #[regex("[A-Za-z_][A-Za-z0-9_']*", |lexer| str::from_utf8(lexer.slice()).ok())] Name(&'a str),
    #[regex("[0-9]+", |lexer| str::from_utf8(lexer.slice()).ok())] Number(&'a str),
    #[token("datatypes")] Datatypes,
    #[token("environment")] Environment,
    #[token("program")] Program,
    #[token("goal")] Goal,
    #[token("bool")] Bool,
    #[token("true")] True,
    #[token("false")] False,
    #[regex("E|∃", priority = 9)] Exists,
    #[regex("A|∀", priority = 9)] Forall,
    #[regex(r"\\|λ")] Lambda,
    #[regex(r"\^|&&|/\\|∧")] And,
    #[regex(r"\\/|\|\||∨")] Or,
    #[regex("!|¬")] Not,
    #[regex("=>|⇒")] Implies,
    #[regex("->|→")] Arrow,
    #[token("=")] Equal,
    #[regex("!=|<>|≠")] Unequal,
    #[token("<")] Less,
    #[regex("<=|≤")] LessEqual,
    #[token(">")] Greater,
    #[regex(">=|≥")] GreaterEqual,
    #[token("+")] Plus,
    #[regex("-|−")] Minus,
    #[token("*")] Times,
    #[token(":=")] Define,
    #[token(":")] Colon,
    #[token(",")] Comma,
    #[token(".")] Dot,
    #[token("|")] Bar,
    #[token("(")] Open,
    #[token(")")] Close,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    /// Also comes before a line that is not indented.
    #[token(";")] Separator,
}

impl Token<'_> {
    fn starts_section(self) -> bool {
        matches!(self, Self::Datatypes | Self::Environment | Self::Program | Self::Goal)
    }
}

pub(super) fn tokens(text: &[u8]) -> Result<Vec<Located<Token<'_>>>> {
    let mut tokens: Vec<Located<Token>> = Vec::new();
    let mut separated = false;
    let admit = |token, span| match token {
        Token::Number(_) => check_digits(span).map(|()| token),
        _ => Ok(token),
    };
    for located in Text::new(0, text).tokens(admit) {
        let (start, token, end) = located?;
        separated |=
            token == Token::Separator || matches!(text[..start as usize], [.., b'\n' | b'\r']);
        if token == Token::Separator {
            continue;
        }
        if std::mem::take(&mut separated)
            && let Some(&(_, last, after)) = tokens.last()
            && !(last.starts_section() || token.starts_section())
        {
            tokens.push((after, Token::Separator, after));
        }
        tokens.push((start, token, end));
    }
    Ok(tokens)
}
