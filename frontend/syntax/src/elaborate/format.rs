//! `Printf`. A call with a literal format becomes a function of the values that the format asks for.

use hornpipe_core::{ExprId, Opaque, Primitive, VarId};
use hornpipe_logic::{Diagnostic, Span};

use super::Elaborator;
use super::intrinsic::Intrinsic;
use crate::infer::{BOOL, CHAR, FLOAT, INT, STRING, Ty, UNIT};
use crate::ocaml::ast::{self, Constant, ExprKind as Syntax, Label};
use crate::{Result, unsupported};

enum Piece<'a> {
    Text(&'a [u8]),
    Conversion(Conversion<'a>),
}

/// `%[flags][width][.precision]letter`
#[derive(Clone, Copy)]
struct Conversion<'a> {
    spelling: &'a [u8],
    flags: &'a [u8],
    width: &'a [u8],
    precision: Option<&'a [u8]>,
    letter: u8,
}

impl Conversion<'_> {
    fn refusal(self, span: Span, place: &str) -> Diagnostic {
        unsupported(span, &format!("the conversion `{}`{place}", self.spelling.escape_ascii()))
    }
}

/// Takes from `text` the longest prefix of such bytes.
fn take<'a>(text: &mut &'a [u8], belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| belongs(byte)).count());
    taken
}

fn number(digits: &[u8]) -> Option<i64> {
    str::from_utf8(digits).ok()?.parse().ok()
}

fn pieces(mut text: &[u8]) -> Option<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    loop {
        pieces.push(Piece::Text(take(&mut text, |byte| *byte != b'%')));
        let start = text;
        if text.split_off_first().is_none() {
            return Some(pieces);
        }
        let is_size = |byte: &u8| byte.is_ascii_digit() || *byte == b'*';
        let (flags, width) =
            (take(&mut text, |byte| b"-0+ #".contains(byte)), take(&mut text, is_size));
        let precision =
            (!take(&mut text, |byte| *byte == b'.').is_empty()).then(|| take(&mut text, is_size));
        let letter = text.split_off_first()?;
        let spelling = &start[..start.len() - text.len()];
        match letter {
            b'%' | b'@' => pieces.push(Piece::Text(std::slice::from_ref(letter))),
            b'!' | b',' => {}
            _ => pieces.push(Piece::Conversion(Conversion {
                spelling,
                flags,
                width,
                precision,
                letter: *letter,
            })),
        }
    }
}

impl Intrinsic<'_> {
    pub(super) fn takes_format(&self) -> bool {
        self.primitive.ends_with("printf")
    }
}

impl<'a> Elaborator<'a> {
    pub(super) fn formatted(
        &mut self,
        printer: Intrinsic<'a>,
        arguments: &[ast::Argument<'a>],
    ) -> Result<ExprId> {
        // `fprintf` takes a channel before its format, and `ksprintf` a continuation.
        let position = usize::from(matches!(printer.primitive, "%fprintf" | "%ksprintf"));
        let Some(&(
            Label::None,
            ast::Expr { kind: &Syntax::Constant(Constant::String(format)), span },
        )) = arguments.get(position)
        else {
            return Err(unsupported(
                self.here,
                &format!("`{}` without a literal format", printer.name),
            ));
        };
        let pieces =
            pieces(format).ok_or_else(|| Diagnostic::new(span, "this format ends in a `%`"))?;
        let mut parameters = Vec::new();
        let body = if printer.primitive.ends_with("sprintf") {
            let mut text = self.text_of(&pieces, span, &mut parameters)?;
            if position == 1 {
                let result = self.types().fresh();
                let ty = self.types().arrow(Label::None, STRING, result);
                parameters.insert(0, self.temporary("continuation", ty));
                let continuation = self.var(parameters[0]);
                text = self.call(continuation, vec![text], result);
            }
            text
        } else {
            let mut channel = self.call_library("Stdlib", "stdout", &[])?;
            if position == 1 {
                channel = self.parameter(self.type_of(channel), &mut parameters);
            }
            self.printing_of(&pieces, span, channel, &mut parameters)?
        };
        let function = if parameters.is_empty() { body } else { self.lambda(parameters, body) };
        self.apply(function, &[&arguments[..position], &arguments[position + 1..]].concat())
    }

    fn parameter(&mut self, ty: Ty, parameters: &mut Vec<VarId>) -> ExprId {
        let var = self.temporary("printed", ty);
        parameters.push(var);
        self.var(var)
    }

    /// The value that a conversion shows. For `%a` and `%t`, that is the call of the user's printer,
    /// which takes `channel` and returns a `shown`.
    fn converted(
        &mut self,
        conversion: Conversion,
        span: Span,
        (channel, shown): (ExprId, Ty),
        parameters: &mut Vec<VarId>,
    ) -> Result<ExprId> {
        for size in [Some(conversion.width), conversion.precision] {
            if size == Some(b"*") {
                self.parameter(INT, parameters);
            }
        }
        let ty = match conversion.letter {
            b'd' | b'i' | b'u' | b'x' | b'X' | b'o' => INT,
            b's' | b'S' => STRING,
            b'c' | b'C' => CHAR,
            b'b' | b'B' => BOOL,
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'h' | b'H' => FLOAT,
            letter @ (b'a' | b't') => {
                let value = self.types().fresh();
                let rest = if letter == b'a' {
                    self.types().arrow(Label::None, value, shown)
                } else {
                    shown
                };
                let ty = self.draft.types.arrow(Label::None, self.draft.exprs[channel].ty, rest);
                let (printer, mut arguments) = (self.parameter(ty, parameters), vec![channel]);
                arguments.extend((letter == b'a').then(|| self.parameter(value, parameters)));
                return Ok(self.call(printer, arguments, shown));
            }
            _ => return Err(conversion.refusal(span, "")),
        };
        Ok(self.parameter(ty, parameters))
    }

    /// Prints nothing, but calls the user's printers.
    fn printing_of(
        &mut self,
        pieces: &[Piece],
        span: Span,
        channel: ExprId,
        parameters: &mut Vec<VarId>,
    ) -> Result<ExprId> {
        let mut calls = Vec::new();
        for piece in pieces {
            if let Piece::Conversion(conversion) = *piece {
                let value = self.converted(conversion, span, (channel, UNIT), parameters)?;
                if b"at".contains(&conversion.letter) {
                    calls.push(self.statement(value));
                }
            }
        }
        let unit = self.unit();
        Ok(self.let_in(calls, unit))
    }

    fn text_of(
        &mut self,
        pieces: &[Piece],
        span: Span,
        parameters: &mut Vec<VarId>,
    ) -> Result<ExprId> {
        self.descend(pieces.len())?;
        let (unit, mut bindings, mut texts) = (self.unit(), Vec::new(), Vec::new());
        for piece in pieces {
            match *piece {
                Piece::Text([]) => {}
                Piece::Text(text) => texts.push(self.string(text)),
                Piece::Conversion(conversion) => {
                    let value = self.converted(conversion, span, (unit, STRING), parameters)?;
                    let text = self.shown(conversion, span, value)?;
                    texts.push(self.share("text", text, &mut bindings));
                }
            }
        }
        let whole = texts
            .into_iter()
            .reduce(|a, b| self.primitive(Primitive::StringConcat, &[a, b], STRING));
        let whole = whole.unwrap_or_else(|| self.string(b""));
        Ok(self.let_in(bindings, whole))
    }

    /// The text of one conversion, which unlike printed text can matter to the program.
    fn shown(&mut self, conversion: Conversion, span: Span, value: ExprId) -> Result<ExprId> {
        let refusal = || conversion.refusal(span, " in `sprintf`");
        let text = match (conversion.letter, conversion.precision) {
            // OCaml pads none of these three.
            (b'a' | b't', None) => return Ok(value),
            (b'c', None) => return self.call_library("Internal", "string_of_char", &[value]),
            (b's', None) => value,
            (b'd' | b'i', None) => self.call_library("Stdlib", "string_of_int", &[value])?,
            (b'b' | b'B', None) => self.call_library("Stdlib", "string_of_bool", &[value])?,
            (b'S', None) => self.call_library("Internal", "quoted", &[value])?,
            (b'x', None) => self.call_library("Internal", "hexadecimal", &[value])?,
            (b'f', precision) => {
                let digits = self.int(
                    precision.map_or(Some(6), number).filter(|n| *n < 100).ok_or_else(refusal)?,
                );
                self.primitive(Primitive::Opaque(Opaque::FormatFloat), &[digits, value], STRING)
            }
            _ => return Err(refusal()),
        };
        let pad = match conversion.flags {
            b"" if conversion.width.is_empty() => return Ok(text),
            b"" => "pad_left",
            b"-" => "pad_right",
            b"0" if b"dix".contains(&conversion.letter) => "pad_zeros",
            _ => return Err(refusal()),
        };
        let width = self.int(number(conversion.width).ok_or_else(refusal)?);
        self.call_library("Internal", pad, &[width, text])
    }
}
