//! Bytes to tokens, by OCaml's lexical rules.
//!
//! Three small rewrites spare the grammar a second token of look-ahead: `M` and `.` become one
//! token, a `;` that no expression can follow becomes `last ;`, and attributes are dropped.

use std::ops::Range;

use bumpalo::Bump;
use hornpipe_logic::{Diagnostic, Span, illegal_character};
use logos::{Lexer, Logos};

use super::annotation::{self, Annotation};
use super::ast::Constant;
use super::literal;
use super::temporal::Unread;
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    /// A keyword or a piece of punctuation.
    Fixed(&'a str),
    Lower(&'a str),
    Upper(&'a str),
    /// `M.`
    Qualifier(&'a str),
    /// `~name:`
    Label(&'a str),
    /// `?name:`
    OptionalLabel(&'a str),
    Constant(Constant<'a>),
    /// `+`, `-`, `+.` or `-.`, which may have one operand or two.
    Sign(&'a str),
    Prefix(&'a str),
    Infix(&'a str),
    /// `let*` and the like.
    LetOperator(&'a str),
    /// `and*` and the like.
    AndOperator(&'a str),
    /// What follows `after`, `emits` or `satisfies`.
    Unread(&'a Unread<'a>),
    /// The start of a construct that is refused, and its name.
    Unsupported(&'static str),
}

pub(super) type Located<'a> = crate::text::Located<Token<'a>>;

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(utf8 = false, skip br"[ \t\r\n\x0c]+")]
enum Lexeme {
    #[regex(br"[a-z_][A-Za-z0-9_']*")]
    Lower,
    #[regex(br"[A-Z][A-Za-z0-9_']*")]
    Upper,
    #[regex(br"[~?][a-z_][A-Za-z0-9_']*:")]
    Label,
    #[regex(br"[0-9][0-9_]*|0[xX][0-9a-fA-F][0-9a-fA-F_]*", priority = 9)]
    #[regex(br"0[oO][0-7][0-7_]*|0[bB][01][01_]*", priority = 9)]
    Integer,
    #[regex(br"[0-9][0-9_]*(\.[0-9_]*)?([eE][+-]?[0-9][0-9_]*)?", priority = 8)]
    Float,
    #[regex(br"0[xX][0-9a-fA-F_]+(\.[0-9a-fA-F_]*)?([pP][+-]?[0-9]+)?", priority = 7)]
    HexadecimalFloat,
    #[regex(br"[0-9][0-9_]*(\.[0-9_]*)?[A-Za-z][A-Za-z0-9_']*", priority = 1)]
    OtherNumber,
    #[regex(br"'([^\\'\r]|\r\n|\\[^0-9xo]|\\[0-9]{3}|\\x[0-9a-fA-F]{2}|\\o[0-7]{3})'")]
    Character,
    #[token(b"\"")]
    String,
    #[regex(br"\{[a-z_]*\|")]
    QuotedString,
    #[token(b"(*")]
    Comment,
    #[regex(br"\[@@?@?")]
    Attribute,
    #[regex(br"(let|and)[$&*+\-/<=>@^|][!$%&*+\-/:=>?@^|]*")]
    BindingOperator,
    #[regex(br"[!~?=<>|&$@^+\-*/%][!$%&*+\-./:<=>?@^|~]*")]
    Operator,
    #[regex(br"[()\[\]{},;:.'`#]|;;|::|:=|:>|\.\.|\[\||\|\]|\[%|\[<|\[>")]
    Punctuation,
}

/// What matters inside a comment, where a string or a character may hide a delimiter.
#[derive(Logos)]
#[logos(utf8 = false)]
#[logos(skip br"[A-Za-z_][A-Za-z0-9_']*|''|'([^\\'\r\n]|\r*\n|\\[\x22\\'ntbr ])'|[ \t\r\n]+")]
#[logos(skip br"'\\([0-9]{3}|o[0-3][0-7]{2}|x[0-9a-fA-F]{2})'")]
enum InComment {
    #[token(b"(*")]
    Open,
    #[token(b"*)")]
    Close,
    #[token(b"\"")]
    String,
    #[regex(br"\{(%%?[A-Za-z_][A-Za-z0-9_'.]*([ \t\x0c]+[a-z_]*)?|[a-z_]*)\|")]
    QuotedString,
}

/// The tokens of `text`, after the marker that tells the grammar what to expect, and the places
/// for [`Builder::attributes`](super::build::Builder::attributes).
pub(super) fn tokens<'a>(
    arena: &'a Bump,
    file: u32,
    marker: &'static str,
    text: &'a [u8],
) -> Result<(Vec<Located<'a>>, Vec<u32>)> {
    let tokens = vec![(0, Token::Fixed(marker), 0)];
    let mut scanner = Scanner { arena, file, text, tokens, attributes: Vec::new(), contract: None };
    scanner.scan(0..text.len())?;
    scanner.mark_last_semicolon();
    Ok((scanner.tokens, scanner.attributes))
}

/// Where the first contract or predicate starts, even if the text cannot be read to its end.
pub(crate) fn first_annotation(file: u32, text: &[u8]) -> Option<Span> {
    let arena = &Bump::new();
    let mut scanner =
        Scanner { arena, file, text, tokens: Vec::new(), attributes: Vec::new(), contract: None };
    scanner.scan(0..text.len()).ok();
    scanner.tokens.iter().find_map(|&(start, token, end)| {
        matches!(token, Token::Fixed("(*@" | "(*@ predicate")).then_some(Span { file, start, end })
    })
}

struct Scanner<'a> {
    arena: &'a Bump,
    file: u32,
    text: &'a [u8],
    tokens: Vec<Located<'a>>,
    attributes: Vec<u32>,
    /// The `(*@` comment that is being read.
    contract: Option<Annotation>,
}

impl<'a> Scanner<'a> {
    fn span(&self, range: Range<usize>) -> Span {
        Span { file: self.file, start: range.start as u32, end: range.end as u32 }
    }

    fn error<T>(&self, range: Range<usize>, message: &str) -> Result<T> {
        Err(Diagnostic::new(self.span(range), message))
    }

    fn scan(&mut self, range: Range<usize>) -> Result<()> {
        let mut lexer = Lexeme::lexer(&self.text[..range.end]);
        lexer.bump(range.start);
        while let Some(lexeme) = lexer.next() {
            match lexeme {
                Ok(Lexeme::Comment) => self.comment(&mut lexer)?,
                Ok(Lexeme::Attribute) => self.skip_attribute(&mut lexer)?,
                Ok(_) if let Some(length) = self.shorter_in_effect(lexer.slice()) => {
                    let start = lexer.span().start;
                    self.scan(start..start + length)?;
                    lexer = Lexeme::lexer(&self.text[..range.end]);
                    lexer.bump(start + length);
                }
                _ => {
                    let token = self.token(lexeme.ok(), &mut lexer)?;
                    self.push(token, lexer.span());
                }
            }
        }
        Ok(())
    }

    /// Where to cut a lexeme that runs on past a power, as in `A^*|B` or `A^2.B`.
    fn shorter_in_effect(&self, lexeme: &[u8]) -> Option<usize> {
        let length = match (lexeme, self.tokens.last()) {
            _ if !self.contract?.is_temporal => return None,
            ([b'^', b'*', ..], _) => 2,
            ([b'0'..=b'9', ..], Some((_, Token::Infix("^"), _))) => {
                lexeme.iter().position(|byte| *byte == b'.')?
            }
            _ => return None,
        };
        (length < lexeme.len()).then_some(length)
    }

    fn push(&mut self, token: Token<'a>, range: Range<usize>) {
        let token = match (&mut self.contract, self.tokens.last()) {
            (Some(contract), Some((_, previous, _))) => contract.read(token, *previous),
            _ => token,
        };
        if let (Token::Fixed("."), Some((_, last, end))) = (token, self.tokens.last_mut())
            && let Token::Upper(module) = *last
        {
            (*last, *end) = (Token::Qualifier(module), range.end as u32);
            return;
        }
        if ends_sequence(token) {
            self.mark_last_semicolon();
        }
        self.tokens.push((range.start as u32, token, range.end as u32));
    }

    fn mark_last_semicolon(&mut self) {
        if let Some((_, last @ Token::Fixed(";"), _)) = self.tokens.last_mut() {
            *last = Token::Fixed("last ;");
        }
    }

    fn token(&self, lexeme: Option<Lexeme>, lexer: &mut Lexer<'a, Lexeme>) -> Result<Token<'a>> {
        let Some(lexeme) = lexeme else {
            return Err(illegal_character(self.text, self.span(lexer.span())));
        };
        // Only a character literal can hold other bytes than ASCII.
        let text = str::from_utf8(lexer.slice()).unwrap_or_default();
        let constant = |constant: Option<Constant<'a>>, range, message| match constant {
            Some(constant) => Ok(Token::Constant(constant)),
            None => self.error(range, message),
        };
        Ok(match lexeme {
            Lexeme::Lower => word(text),
            Lexeme::Upper => Token::Upper(text),
            Lexeme::Label if text.starts_with('~') => Token::Label(&text[1..text.len() - 1]),
            Lexeme::Label => Token::OptionalLabel(&text[1..text.len() - 1]),
            Lexeme::Integer => {
                let value = literal::integer(text).map(Constant::Int);
                constant(value, lexer.span(), "this integer does not fit in 63 bits")?
            }
            Lexeme::Float => {
                let value = text.replace('_', "").parse().ok().map(Constant::Float);
                constant(value, lexer.span(), "invalid float")?
            }
            Lexeme::OtherNumber if text.ends_with(['l', 'L', 'n']) => {
                Token::Unsupported("an `int32`, `int64` or `nativeint` literal")
            }
            Lexeme::HexadecimalFloat => Token::Unsupported("a hexadecimal float"),
            Lexeme::OtherNumber => return self.error(lexer.span(), "invalid number"),
            Lexeme::Character => {
                let code = match lexer.slice() {
                    [_, b'\\', escape @ .., _] => literal::escape(escape).map(|(code, _)| code),
                    quoted => Some(quoted[quoted.len() - 2]),
                };
                constant(code.map(Constant::Char), lexer.span(), "illegal escape in a character")?
            }
            Lexeme::String => {
                let bytes = literal::string(self.string_contents(lexer)?);
                let value =
                    bytes.map(|bytes| Constant::String(self.arena.alloc_slice_copy(&bytes)));
                constant(value, lexer.span(), "illegal escape in a string")?
            }
            Lexeme::QuotedString => Token::Constant(Constant::String(self.string_contents(lexer)?)),
            Lexeme::BindingOperator if text.starts_with("let") => Token::LetOperator(text),
            Lexeme::BindingOperator => Token::AndOperator(text),
            Lexeme::Operator => operator(text),
            Lexeme::Punctuation | Lexeme::Comment | Lexeme::Attribute => punctuation(text),
        })
    }

    /// Moves past the string whose opening delimiter was just read.
    fn string_contents<L>(&self, lexer: &mut Lexer<'a, L>) -> Result<&'a [u8]>
    where
        L: Logos<'a, Source = [u8]>,
    {
        let (opening, rest) = (lexer.slice(), lexer.remainder());
        let mut closing = Vec::from(b"\"");
        let length = if let [b'{', inside @ .., b'|'] = opening {
            // An extension's name is no part of the tag.
            let tag =
                inside.rsplit(u8::is_ascii_whitespace).next().filter(|it| !it.starts_with(b"%"));
            closing = [b"|", tag.unwrap_or_default(), b"}"].concat();
            rest.windows(closing.len()).position(|window| window == closing)
        } else {
            let mut escaped = false;
            rest.iter().position(|byte| {
                let closes = !escaped && *byte == b'"';
                escaped = !escaped && *byte == b'\\';
                closes
            })
        };
        let Some(length) = length else {
            return self.error(lexer.span(), "this string is not terminated");
        };
        lexer.bump(length + closing.len());
        Ok(&rest[..length])
    }

    fn comment(&mut self, lexer: &mut Lexer<'a, Lexeme>) -> Result<()> {
        let opening = lexer.span();
        let mut inside = lexer.clone().morph::<InComment>();
        let mut depth = 1;
        while depth > 0 {
            match inside.next() {
                Some(Ok(InComment::Open)) => depth += 1,
                Some(Ok(InComment::Close)) => depth -= 1,
                Some(Ok(_)) => _ = self.string_contents(&mut inside)?,
                Some(Err(())) => {}
                None => return self.error(opening, "this comment is not terminated"),
            }
        }
        let closing = inside.span();
        lexer.bump(closing.end - opening.end);
        if self.text[opening.end] == b'@' {
            self.contract(opening.start..opening.end + 1, closing)?;
        }
        Ok(())
    }

    fn contract(&mut self, opening: Range<usize>, closing: Range<usize>) -> Result<()> {
        if self.contract.is_some() {
            return self.error(opening, "a contract cannot hold another");
        }
        let separator = self.tokens.pop_if(|(_, token, _)| *token == Token::Fixed(";;"));
        self.push(Token::Fixed("(*@"), opening.clone());
        let first = self.tokens.len() - 1;
        self.contract = Some(Annotation::default());
        self.scan(opening.end..closing.start)?;
        let is_definition = self.contract.take().is_some_and(|comment| comment.is_definition);
        self.push(Token::Fixed("*)"), closing);
        let grouped = annotation::group(self.arena, self.text, &self.tokens.split_off(first));
        // A contract belongs to the definition before it, even across `;;`.
        self.tokens.extend(separator.filter(|_| is_definition));
        self.tokens.extend(grouped);
        self.tokens.extend(separator.filter(|_| !is_definition));
        Ok(())
    }

    fn skip_attribute(&mut self, lexer: &mut Lexer<'a, Lexeme>) -> Result<()> {
        let opening = lexer.span();
        if let Some(&(start, previous, end)) = self.tokens.last() {
            self.attributes.extend((previous == Token::Fixed("let")).then_some(start));
            self.attributes.extend((lexer.slice() == b"[@@").then_some(end));
        }
        let mut depth = 1;
        while depth > 0 {
            match lexer.next() {
                None => return self.error(opening, "this attribute is not terminated"),
                Some(Ok(Lexeme::Comment)) => self.comment(lexer)?,
                Some(lexeme) => match (self.token(lexeme.ok(), lexer)?, lexer.slice()) {
                    (_, [b'[', ..]) => depth += 1,
                    (_, [.., b']']) => depth -= 1,
                    _ => {}
                },
            }
        }
        Ok(())
    }
}

/// Whether the name of a value needs no parentheses, unlike `+`, `mod` and `let*`.
pub(crate) fn is_identifier(name: &str) -> bool {
    Lexeme::lexer(name.as_bytes()).eq([Ok(Lexeme::Lower)]) && word(name) == Token::Lower(name)
}

fn word(text: &str) -> Token<'_> {
    match text {
        "_" | "and" | "as" | "assert" | "begin" | "do" | "done" | "downto" | "else" | "end"
        | "exception" | "external" | "for" | "fun" | "function" | "functor" | "if" | "in"
        | "include" | "lazy" | "let" | "match" | "module" | "mutable" | "nonrec" | "of"
        | "open" | "rec" | "sig" | "struct" | "then" | "to" | "try" | "type" | "val" | "when"
        | "while" | "with" => Token::Fixed(text),
        "true" | "false" => Token::Constant(Constant::Bool(text == "true")),
        "mod" | "land" | "lor" | "lxor" | "lsl" | "lsr" | "asr" | "or" => Token::Infix(text),
        "class" | "inherit" | "initializer" | "method" | "new" | "object" | "virtual" => {
            Token::Unsupported("an object or class")
        }
        "constraint" => Token::Unsupported("a type `constraint`"),
        "private" => Token::Unsupported("a `private` type"),
        _ => Token::Lower(text),
    }
}

fn operator(text: &str) -> Token<'_> {
    match text {
        "=" | "*" | "|" | "->" | "<-" | "~" | "?" => Token::Fixed(text),
        "+" | "-" | "+." | "-." => Token::Sign(text),
        _ if text != "!=" && text.starts_with(['!', '~', '?']) => Token::Prefix(text),
        _ => Token::Infix(text),
    }
}

fn punctuation(text: &str) -> Token<'_> {
    match text {
        "`" | "[<" | "[>" => Token::Unsupported("a polymorphic variant"),
        "#" => Token::Unsupported("a method call or `#` directive"),
        "[%" => Token::Unsupported("an extension node"),
        ":>" => Token::Unsupported("a coercion `:>`"),
        _ => Token::Fixed(text),
    }
}

/// Whether a `;` before this token ends its sequence or list.
fn ends_sequence(token: Token) -> bool {
    matches!(
        token,
        Token::AndOperator(_)
            | Token::Fixed(")" | "]" | "|]" | "}" | "|" | ";;" | ":" | "->" | "(*@")
            | Token::Fixed("and" | "do" | "done" | "downto" | "else" | "end" | "in" | "then")
            | Token::Fixed("to" | "with" | "exception" | "external" | "include" | "module")
            | Token::Fixed("open" | "type")
    )
}
