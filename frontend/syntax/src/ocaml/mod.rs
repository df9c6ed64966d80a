//! OCaml text to a syntax tree.

pub(crate) mod ast;
pub(crate) mod build;
mod lexer;
mod literal;
mod operators;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub)]
    grammar,
    "/ocaml/grammar.rs"
);

use bumpalo::Bump;
use hornpipe_logic::{Diagnostic, Span};
use lalrpop_util::ParseError;

use self::lexer::{Located, Token};
use crate::{Result, check_size, unsupported};

pub(crate) enum Parsed<'a> {
    File(&'a [ast::Item<'a>]),
    Argument(ast::Argument<'a>),
}

/// Parses the contents of an `.ml` file.
pub(crate) fn parse_file<'a>(
    arena: &'a Bump,
    file: u32,
    text: &'a [u8],
) -> Result<&'a [ast::Item<'a>]> {
    match parse(arena, file, "file", text)? {
        Parsed::File(items) => Ok(items),
        Parsed::Argument(_) => unreachable!("the marker selects the result"),
    }
}

/// Parses an expression, which may have a label before it.
pub(crate) fn parse_argument<'a>(
    arena: &'a Bump,
    file: u32,
    text: &'a [u8],
) -> Result<ast::Argument<'a>> {
    match parse(arena, file, "argument", text)? {
        Parsed::Argument(argument) => Ok(argument),
        Parsed::File(_) => unreachable!("the marker selects the result"),
    }
}

fn parse<'a>(
    arena: &'a Bump,
    file: u32,
    marker: &'static str,
    text: &'a [u8],
) -> Result<Parsed<'a>> {
    check_size(file, text)?;
    let tokens = lexer::tokens(arena, file, marker, text)?;
    let parsed = grammar::StartParser::new()
        .parse(build::Builder { arena, file }, tokens.iter().copied().map(Ok));
    parsed.map_err(|error| match error {
        ParseError::User { error } => error,
        ParseError::UnrecognizedToken { token, expected } => {
            let position = tokens.iter().position(|other| *other == token).unwrap_or_default();
            let span = Span { file, start: token.0, end: token.2 };
            syntax_error(text, span, &tokens[..position], Some(token.1), &expected)
        }
        ParseError::UnrecognizedEof { location, expected } => {
            let span = Span { file, start: location, end: location };
            syntax_error(text, span, &tokens, None, &expected)
        }
        ParseError::ExtraToken { token: (start, ..) }
        | ParseError::InvalidToken { location: start } => {
            Diagnostic::new(Span { file, start, end: start }, "syntax error")
        }
    })
}

/// Explains why `token`, or else the end of the text, cannot follow the tokens `before` it.
fn syntax_error(
    text: &[u8],
    span: Span,
    before: &[Located],
    token: Option<Token>,
    expected: &[String],
) -> Diagnostic {
    let recent = |back: usize| before.iter().rev().nth(back).map(|(_, token, _)| *token);
    let found = match token {
        Some(Token::Unsupported(what)) => return unsupported(span, what),
        Some(Token::Infix("+=")) => return unsupported(span, "an extensible variant"),
        Some(Token::Infix("%")) => return unsupported(span, "an extension node"),
        Some(Token::Infix("<")) if recent(0) == Some(Token::Fixed(":")) => {
            return unsupported(span, "an object type");
        }
        Some(Token::Fixed("(*@")) => {
            let message = "a contract must come directly after the definition of its function";
            return Diagnostic::new(span, message);
        }
        Some(Token::Fixed("*)")) => "the contract ends too early".to_owned(),
        Some(Token::Constant(_)) => "unexpected constant".to_owned(),
        Some(_) => {
            let spelling = String::from_utf8_lossy(&text[span.start as usize..span.end as usize]);
            format!("unexpected `{spelling}`")
        }
        None => "the text ends too early".to_owned(),
    };
    let local_exception = |pair: &[Located]| {
        matches!(pair, [(_, Token::Fixed("let"), _), (_, Token::Fixed("exception"), _)])
    };
    if let Some(pair) = before.windows(2).find(|pair| local_exception(pair)) {
        return unsupported(Span { start: pair[0].0, end: pair[1].2, ..span }, "a local exception");
    }
    let is_expected = |word: &&str| expected.iter().any(|quoted| quoted.trim_matches('"') == *word);
    let closers = [")", "]", "|]", "}", "end", "done", "then", "do", "with", "in", "->"];
    let hint = match (token, closers.into_iter().find(is_expected)) {
        (Some(Token::Fixed("else")), _) => {
            "; after `then`, several statements need `begin` and `end` around them".to_owned()
        }
        // Where more of an expression could come, the token that closes it is the likely omission.
        (_, Some(closer)) if is_expected(&"infix") || expected.len() < 4 => {
            format!("; `{closer}` may be missing")
        }
        _ => String::new(),
    };
    Diagnostic::new(span, format!("syntax error: {found}{hint}"))
}
