//! The tokens and parentheses of SMT-LIB.

use super::Result;
use crate::{Diagnostic, Span};

/// How deep expressions may nest.
pub const NESTING_LIMIT: usize = 10_000;

/// An expression and its place.
#[derive(Clone, Debug)]
pub struct Sexp<'a> {
    /// The expression.
    pub form: Form<'a>,
    /// Its place.
    pub span: Span,
}

/// The top of a [`Sexp`].
#[derive(Clone, Debug)]
pub enum Form<'a> {
    /// A symbol, without its bars if it has any.
    Symbol(&'a str),
    /// A keyword, with its colon.
    Keyword(&'a str),
    /// A token that starts with a digit or `#`.
    Number(&'a str),
    /// A string as written, with its quotes.
    Text(&'a str),
    /// A list.
    List(Vec<Sexp<'a>>),
}

impl<'a> Sexp<'a> {
    /// A complaint about this expression.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.span, message)
    }

    /// The symbol that it is.
    pub fn as_symbol(&self) -> Option<&'a str> {
        match self.form {
            Form::Symbol(name) => Some(name),
            _ => None,
        }
    }

    /// The symbol that it must be.
    pub fn symbol(&self) -> Result<&'a str> {
        self.as_symbol().ok_or_else(|| self.error("expected a name"))
    }

    /// The list that it must be.
    pub fn list(&self) -> Result<&[Sexp<'a>]> {
        match &self.form {
            Form::List(items) => Ok(items),
            _ => Err(self.error("expected a list in parentheses")),
        }
    }

    /// The list of two that it must be.
    pub fn pair(&self) -> Result<&[Sexp<'a>; 2]> {
        self.list()?.try_into().map_err(|_| self.error("expected a list of two"))
    }

    /// The small numeral that it must be.
    pub fn numeral(&self) -> Result<u32> {
        match self.form {
            Form::Number(digits) if let Ok(value) = digits.parse() => Ok(value),
            _ => Err(self.error("expected a numeral below 2^32")),
        }
    }

    /// The name and the rest of a list that starts with a symbol.
    pub fn as_call(&self) -> Option<(&'a str, &[Sexp<'a>])> {
        let Form::List(items) = &self.form else { return None };
        let (first, rest) = items.split_first()?;
        Some((first.as_symbol()?, rest))
    }
}

/// The expressions of a text, one at a time.
pub struct Parser<'a> {
    text: &'a str,
    file: u32,
    position: usize,
}

impl<'a> Parser<'a> {
    /// Starts on `text`, whose spans name `file`.
    pub fn new(text: &'a str, file: u32) -> Self {
        Self { text, file, position: text.len() - text.trim_start_matches('\u{feff}').len() }
    }

    /// The next expression, or `None` at the end of the text.
    pub fn expression(&mut self) -> Result<Option<Sexp<'a>>> {
        let mut open: Vec<(usize, Vec<Sexp>)> = Vec::new();
        loop {
            self.skip_blanks();
            let mut start = self.position;
            let Some(byte) = self.peek() else {
                return match open.first() {
                    Some((start, _)) => Err(self.error(*start, "this parenthesis is never closed")),
                    None => Ok(None),
                };
            };
            self.position += 1;
            let form = match byte {
                b'(' if open.len() == NESTING_LIMIT => {
                    let message = format!("expressions nest more than {NESTING_LIMIT} deep");
                    return Err(self.error(start, &message));
                }
                b'(' => {
                    open.push((start, Vec::new()));
                    continue;
                }
                b')' => {
                    let unopened = || self.error(start, "this parenthesis closes nothing");
                    let (opening, items) = open.pop().ok_or_else(unopened)?;
                    start = opening;
                    Form::List(items)
                }
                _ => self.token(start, byte)?,
            };
            let span = Span { file: self.file, start: start as u32, end: self.position as u32 };
            match open.last_mut() {
                Some((_, items)) => items.push(Sexp { form, span }),
                None => return Ok(Some(Sexp { form, span })),
            }
        }
    }

    fn token(&mut self, start: usize, first: u8) -> Result<Form<'a>> {
        if first == b'|' {
            self.close(start, b'|', "this quoted name is never closed")?;
            return Ok(Form::Symbol(&self.text[start + 1..self.position - 1]));
        }
        if first == b'"' {
            loop {
                self.close(start, b'"', "this string is never closed")?;
                if self.peek() != Some(b'"') {
                    return Ok(Form::Text(&self.text[start..self.position]));
                }
                self.position += 1;
            }
        }
        self.skip_while(|byte| !byte.is_ascii_whitespace() && !b"();|\"".contains(&byte));
        let token = &self.text[start..self.position];
        Ok(match first {
            b':' => Form::Keyword(token),
            b'0'..=b'9' | b'#' => Form::Number(token),
            _ => Form::Symbol(token),
        })
    }

    fn close(&mut self, start: usize, delimiter: u8, complaint: &str) -> Result<()> {
        self.skip_while(|byte| byte != delimiter);
        self.peek().ok_or_else(|| self.error(start, complaint))?;
        self.position += 1;
        Ok(())
    }

    fn skip_blanks(&mut self) {
        self.skip_while(|byte| byte.is_ascii_whitespace());
        while self.peek() == Some(b';') {
            self.skip_while(|byte| byte != b'\n' && byte != b'\r');
            self.skip_while(|byte| byte.is_ascii_whitespace());
        }
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        while self.peek().is_some_and(&test) {
            self.position += 1;
        }
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }

    fn error(&self, at: usize, message: &str) -> Diagnostic {
        Diagnostic::new(Span { file: self.file, start: at as u32, end: at as u32 + 1 }, message)
    }
}
