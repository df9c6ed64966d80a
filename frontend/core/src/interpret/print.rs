//! Values in OCaml's syntax.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::code::{Code, Tag};
use super::value::{Block, Data, Heap, Value};
use crate::{DataId, Field};

/// Whom inputs and choices are printed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// A function is `<fun>`, and a very long value is cut short.
    People,
    /// Values are whole, and a function is this expression.
    Ocaml(&'static str),
}

/// The abstract containers that the library models as a record: the module and the only field.
const CONTAINERS: [[&str; 2]; 4] = [
    ["Queue", "oldest_first"],
    ["Stack", "top_first"],
    ["Buffer", "text"],
    ["Hashtbl", "newest_first"],
];

pub(super) struct Printer<'a, S> {
    pub code: &'a Code<'a>,
    pub heap: &'a Heap<S>,
    /// Values that go by a name.
    pub names: Option<&'a FxHashMap<Block, String>>,
    pub audience: Audience,
    /// The length from which the rest of each open bracket is left out. This also ends cycles.
    pub width: usize,
}

enum Piece<'a> {
    Text(&'a str),
    /// A value, and whether it is an argument, which may need parentheses.
    Value(Data, bool),
    /// Cells from this position on, each after a separator, and with the labels of a record.
    Cells(Block, u32, &'a str, Option<Tag>),
    /// The rest of a list.
    Tail(Data, &'a str),
}

impl<'a, S: Copy> Printer<'a, S> {
    pub(super) fn print(&self, data: Data, is_argument: bool) -> String {
        self.finish(String::new(), vec![Piece::Value(data, is_argument)])
    }

    /// What the name of a value stands for.
    pub(super) fn define(&self, data: Data) -> String {
        let (mut out, mut pieces) = (String::new(), Vec::new());
        Self { names: None, ..*self }.open(data, false, &mut out, &mut pieces);
        self.finish(out, pieces)
    }

    /// Statements that give a named block the values that its mutable fields have.
    pub(super) fn assignments(&self, (tag, block): (Tag, Block)) -> Vec<String> {
        let (name, constructor) =
            (self.print(Data::Construct(tag, block), true), self.code.constructor(tag));
        let fields =
            constructor.fields.iter().zip(&self.heap[block]).filter(|(field, _)| field.mutable);
        let assign = |(field, value): (&Field, &Value<S>)| {
            let (label, value) =
                (field.label.as_deref().unwrap_or_default(), self.print(value.data, false));
            match &constructor.name {
                Some(kind) => {
                    format!("(match {name} with {kind} it -> it.{label} <- {value} | _ -> ())")
                }
                None => format!("{name}.{label} <- {value}"),
            }
        };
        fields.map(assign).collect()
    }

    fn finish(&self, mut out: String, mut pieces: Vec<Piece<'a>>) -> String {
        while let Some(piece) = pieces.pop() {
            let is_full = out.len() >= self.width;
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Value(..) if is_full => out.push_str("..."),
                Piece::Value(data, is_argument) => {
                    self.open(data, is_argument, &mut out, &mut pieces);
                }
                Piece::Cells(block, index, separator, record) if index < block.len => {
                    out.push_str(if index > 0 { separator } else { "" });
                    let field =
                        record.map(|tag| &self.code.constructor(tag).fields[index as usize]);
                    if let Some(label) = field.and_then(|field| field.label.as_ref()) {
                        // One label is enough to say which module the record is from.
                        let module = record.filter(|_| index == 0).and_then(|tag| self.module(tag));
                        out.extend(module.into_iter().flat_map(|module| [module, "."]));
                        out.extend([label, " = "]);
                    }
                    pieces.extend((!is_full).then_some(Piece::Cells(
                        block,
                        index + 1,
                        separator,
                        record,
                    )));
                    pieces.push(Piece::Value(self.heap[block][index as usize].data, false));
                }
                Piece::Tail(Data::Construct(_, cell), separator) if cell.len == 2 => {
                    out.push_str(separator);
                    pieces.extend((!is_full).then_some(Piece::Tail(self.heap[cell][1].data, "; ")));
                    pieces.push(Piece::Value(self.heap[cell][0].data, false));
                }
                Piece::Cells(..) | Piece::Tail(..) => {}
            }
        }
        out
    }

    /// Prints the start of a value, and leaves the rest in `pieces`.
    fn open(&self, data: Data, is_argument: bool, out: &mut String, pieces: &mut Vec<Piece<'a>>) {
        let mut enclose = |out: &mut String, open, inside, close| {
            out.push_str(open);
            pieces.extend([Piece::Text(close), inside]);
        };
        let name = self.names.zip(data.block()).and_then(|(names, block)| names.get(&block));
        if let Some(name) = name {
            return out.push_str(name);
        }
        match data {
            Data::Tuple(block) => enclose(out, "(", Piece::Cells(block, 0, ", ", None), ")"),
            Data::Array(block) => enclose(out, "[|", Piece::Cells(block, 0, "; ", None), "|]"),
            Data::Construct(tag, _) if self.code.constructors.ids[tag].data == DataId::LIST => {
                enclose(out, "[", Piece::Tail(data, ""), "]");
            }
            Data::Construct(tag, block) if let Some(module) = self.container(tag) => {
                out.extend(["<", module]);
                enclose(out, " ", Piece::Value(self.heap[block][0].data, true), ">");
            }
            Data::Construct(tag, block) => {
                let constructor = self.code.constructor(tag);
                let is_applied = constructor.name.is_some() && block.len > 0;
                if is_applied && is_argument {
                    return enclose(out, "(", Piece::Value(data, false), ")");
                }
                out.extend(constructor.name.as_deref());
                out.extend(is_applied.then_some(" "));
                match constructor.fields.as_slice() {
                    [] => {}
                    [first, ..] if first.label.is_some() => {
                        enclose(out, "{", Piece::Cells(block, 0, "; ", Some(tag)), "}");
                    }
                    [_] => enclose(out, "", Piece::Value(self.heap[block][0].data, true), ""),
                    _ => enclose(out, "(", Piece::Cells(block, 0, ", ", None), ")"),
                }
            }
            _ => match self.atom(data) {
                text if is_argument && text.starts_with('-') => out.extend(["(", &text, ")"]),
                text => out.push_str(&text),
            },
        }
    }

    /// The path of the module that declares a record, unless that is in scope anyway.
    fn module(&self, tag: Tag) -> Option<&'a str> {
        let datatype = &self.code.program.types.datatypes[self.code.constructors.ids[tag].data];
        let (path, _) = datatype.name.rsplit_once('.')?;
        self.code.constructor(tag).name.is_none().then_some(path)
    }

    fn container(&self, tag: Tag) -> Option<&'a str> {
        let [field] = self.code.constructor(tag).fields.as_slice() else { return None };
        let key = [self.module(tag)?, field.label.as_deref()?];
        CONTAINERS.contains(&key).then_some(key[0])
    }

    fn atom(&self, data: Data) -> String {
        match data {
            Data::Int(value) => value.to_string(),
            Data::Big(index) => self.heap.big[index as usize].to_string(),
            Data::Bool(value) => value.to_string(),
            Data::Float(value) => float_literal(value),
            Data::Char(byte) => quoted('\'', [byte]),
            Data::String(block) => {
                let bytes = self.heap[block].iter().filter_map(|cell| cell.data.scalar());
                let text = quoted('"', bytes.map(|byte| byte as u8).take(self.width));
                if block.range().len() > self.width { text + "..." } else { text }
            }
            _ => match self.audience {
                Audience::People => "<fun>".to_owned(),
                Audience::Ocaml(function) => function.to_owned(),
            },
        }
    }
}

fn quoted(quote: char, bytes: impl IntoIterator<Item = u8>) -> String {
    let mut out = String::from(quote);
    for byte in bytes {
        match char::from(byte) {
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            '\r' => out.push_str("\\r"),
            '\x08' => out.push_str("\\b"),
            special if special == quote || special == '\\' => out.extend(['\\', special]),
            plain @ ' '..='~' => out.push(plain),
            _ => write!(out, "\\{byte:03}").expect("strings grow"),
        }
    }
    out.push(quote);
    out
}

/// An expression for exactly this float.
fn float_literal(value: f64) -> String {
    match value {
        _ if value.is_nan() => "nan".to_owned(),
        f64::INFINITY => "infinity".to_owned(),
        f64::NEG_INFINITY => "neg_infinity".to_owned(),
        _ => {
            let text = format!("{value:?}");
            text.strip_suffix(".0").map_or(text.clone(), |whole| format!("{whole}."))
        }
    }
}

/// OCaml's `string_of_float`: C's `%.12g`, with a point after what would look like an integer.
/// A NaN has none, as its sign is shown and differs between processors.
pub(super) fn format_float(value: f64) -> Option<String> {
    if value.is_infinite() {
        return Some(value.to_string());
    }
    let scientific = format!("{value:.11e}");
    let (mantissa, exponent) = scientific.split_once('e')?;
    let exponent: i32 = exponent.parse().ok()?;
    Some(match exponent {
        11 => format!("{value:.0}."),
        -4..11 => {
            let decimals = (11 - exponent) as usize;
            format!("{value:.decimals$}").trim_end_matches('0').to_owned()
        }
        _ => format!("{}e{exponent:+03}", mantissa.trim_end_matches('0').trim_end_matches('.')),
    })
}
