//! OCaml text to a syntax tree.

mod annotation;
pub(crate) mod ast;
pub(crate) mod build;
pub(crate) mod dialect;
mod lexer;
mod literal;
mod mistake;
mod operators;
pub(crate) mod temporal;
pub(crate) mod uses;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub)]
    grammar,
    "/ocaml/grammar.rs"
);

use bumpalo::Bump;

pub(crate) use self::lexer::{first_annotation, is_identifier};
use crate::text::Text;
use crate::{Result, check_size};

pub(crate) enum Parsed<'a> {
    File(&'a [ast::Item<'a>]),
    Interface(ast::Signature<'a>),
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
        _ => unreachable!("the marker selects the result"),
    }
}

/// Parses the contents of an `.mli` file.
pub(crate) fn parse_interface<'a>(
    arena: &'a Bump,
    file: u32,
    text: &'a [u8],
) -> Result<ast::Signature<'a>> {
    match parse(arena, file, "interface", text)? {
        Parsed::Interface(signature) => Ok(signature),
        _ => unreachable!("the marker selects the result"),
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
        _ => unreachable!("the marker selects the result"),
    }
}

/// Parses a text that is one `let` with no `in`.
pub(crate) fn parse_definition<'a>(
    arena: &'a Bump,
    file: u32,
    text: &'a [u8],
) -> Option<ast::Bindings<'a>> {
    match parse_file(arena, file, text).ok()? {
        [ast::Item { kind: ast::ItemKind::Let(bindings), .. }] => Some(*bindings),
        _ => None,
    }
}

fn parse<'a>(
    arena: &'a Bump,
    file: u32,
    marker: &'static str,
    text: &'a [u8],
) -> Result<Parsed<'a>> {
    check_size(Text::new(file, text).place())?;
    let (tokens, attributes) = lexer::tokens(arena, file, marker, text)?;
    let attributes = arena.alloc_slice_copy(&attributes);
    parse_tokens(build::Builder { arena, file, attributes }, text, &tokens)
}

/// Parses tokens of `text`, of which the first is a marker.
fn parse_tokens<'a>(
    builder: build::Builder<'a>,
    text: &[u8],
    tokens: &[lexer::Located<'a>],
) -> Result<Parsed<'a>> {
    let parsed = grammar::StartParser::new().parse(builder, tokens.iter().copied().map(Ok));
    parsed.map_err(|error| mistake::explain(error, builder.file, text, tokens))
}
