//! The tokens and parentheses of SMT-LIB.

use std::rc::Rc;

use super::Result;
use crate::{Diagnostic, Span, check_depth, check_digits, illegal_character};

/// An expression and its place. It is cheap to clone.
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
    /// A symbol in bars that was not UTF-8. It is no name, as its spelling is lost.
    Garbled,
    /// A list.
    List(Rc<[Sexp<'a>]>),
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
        match self.form {
            Form::Symbol(name) => Ok(name),
            Form::Garbled => Err(self.error("this name is not UTF-8; save the file as UTF-8")),
            _ => Err(self.error("expected a name")),
        }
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
#[derive(Clone)]
pub struct Parser<'a> {
    text: &'a str,
    file: u32,
    position: usize,
}

impl<'a> Parser<'a> {
    /// Starts on `text`, whose spans name `file`.
    pub fn new(text: &'a str, file: u32) -> Self {
        Self { text, file, position: 0 }
    }

    /// The next command of a script, or `None` at its `exit` or its end.
    pub(super) fn command(&mut self) -> Result<Option<Sexp<'a>>> {
        Ok(self.expression()?.filter(|sexp| !matches!(sexp.as_call(), Some(("exit", _)))))
    }

    /// The next expression, or `None` at the end of the text.
    pub fn expression(&mut self) -> Result<Option<Sexp<'a>>> {
        // Each list that is open, by where it starts in the text and in `items`.
        let (mut open, mut items): (Vec<(usize, usize)>, Vec<Sexp>) = Default::default();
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
                b'(' => {
                    open.push((start, items.len()));
                    check_depth(open.len(), self.span_from(start))?;
                    continue;
                }
                b')' => {
                    let unopened = || self.error(start, "this parenthesis closes nothing");
                    let (opening, first) = open.pop().ok_or_else(unopened)?;
                    start = opening;
                    Form::List(items.drain(first..).collect())
                }
                _ => self.token(start, byte)?,
            };
            let sexp = Sexp { form, span: self.span_from(start) };
            if open.is_empty() {
                return Ok(Some(sexp));
            }
            items.push(sexp);
        }
    }

    fn token(&mut self, start: usize, first: u8) -> Result<Form<'a>> {
        if first == b'|' {
            self.close(start, b'|', "this quoted name is never closed")?;
            let name = &self.text[start + 1..self.position - 1];
            let is_garbled = name.contains(char::REPLACEMENT_CHARACTER);
            return Ok(if is_garbled { Form::Garbled } else { Form::Symbol(name) });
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
        if !first.is_ascii_graphic() {
            return Err(illegal_character(self.text.as_bytes(), self.span_from(start)));
        }
        self.skip_while(|byte| byte.is_ascii_graphic() && !b"();|\"".contains(&byte));
        let token = &self.text[start..self.position];
        Ok(match first {
            b':' => Form::Keyword(token),
            b'0'..=b'9' | b'#' => {
                check_digits(self.span_from(start)).map(|()| Form::Number(token))?
            }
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

    fn span_from(&self, start: usize) -> Span {
        Span { file: self.file, start: start as u32, end: self.position as u32 }
    }

    fn error(&self, at: usize, message: &str) -> Diagnostic {
        Diagnostic::new(Span { file: self.file, start: at as u32, end: at as u32 + 1 }, message)
    }
}
