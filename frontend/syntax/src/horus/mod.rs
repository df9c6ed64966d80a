//! Higher-order Horn problems in Horus's syntax: parsed, then sorted, then built.

mod ast;
mod build;
mod lexer;
mod sorts;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub)]
    grammar,
    "/horus/grammar.rs"
);

use bumpalo::Bump;
use hornpipe_logic::hochc::Problem;
use hornpipe_logic::{Diagnostic, Span};
use lalrpop_util::ParseError;

use self::lexer::Token;
use crate::ocaml::build::Builder;
use crate::text::Text;
use crate::{Result, check_size};

/// Reads a problem in Horus's syntax, or in the extension of it that [`Problem::print`] writes.
pub fn read_horus(text: &[u8]) -> Result<Problem> {
    check_size(Text::new(0, text).place())?;
    let arena = Bump::new();
    let parsed = grammar::FileParser::new()
        .parse(Builder { arena: &arena, file: 0, attributes: &[] }, lexer::tokens(text)?);
    let file = parsed.map_err(|error| syntax_error(text, error))?;
    build::problem(&file, sorts::infer(&arena, &file)?)
}

fn syntax_error(text: &[u8], error: ParseError<u32, Token, &str>) -> Diagnostic {
    let (found, expected) = match error {
        ParseError::UnrecognizedToken { token, expected } => (Some(token), expected),
        ParseError::ExtraToken { token } => (Some(token), Vec::new()),
        ParseError::UnrecognizedEof { expected, .. } => (None, expected),
        ParseError::InvalidToken { .. } | ParseError::User { .. } => (None, Vec::new()),
    };
    let last = text.trim_ascii_end().len() as u32;
    let (start, end) = found.map_or((last, last), |(start, _, end)| (start, end));
    let mut sections = ["environment", "program", "goal"].into_iter();
    let section =
        sections.find(|name| expected.iter().any(|quoted| quoted.trim_matches('"') == *name));
    let message = match (found, section) {
        (Some((_, Token::Separator, _)), _) => {
            "a formula cannot end here; a line that continues it must be indented".to_owned()
        }
        (None, Some(section)) | (Some(_), Some(section @ "environment")) => {
            format!("the section `{section}` was expected")
        }
        (None, None) => "the text ends too early".to_owned(),
        (Some(_), _) => {
            format!("unexpected `{}`", String::from_utf8_lossy(&text[start as usize..end as usize]))
        }
    };
    Diagnostic::new(Span { file: 0, start, end }, format!("syntax error: {message}"))
}
