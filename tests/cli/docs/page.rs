//! A Markdown page, as the parts of it that can be checked.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::project::FILES;

#[derive(Default)]
pub(super) struct Page<'a> {
    pub(super) name: &'a str,
    pub(super) text: &'a str,
    pub(super) blocks: Vec<Block>,
    /// The code within sentences and tables.
    pub(super) spans: Vec<Part>,
    pub(super) links: Vec<Part>,
    /// Of the headings, as GitHub makes them.
    pub(super) anchors: Vec<String>,
}

/// Some text, and the bytes of the page that it comes from.
pub(super) struct Part {
    pub(super) text: String,
    pub(super) bytes: Range<usize>,
}

pub(super) struct Block {
    pub(super) kind: Kind,
    pub(super) language: String,
    pub(super) body: Part,
}

pub(super) enum Kind {
    /// Commands after `$ `, each with its output.
    Transcript,
    /// Commands that something else runs.
    Commands,
    /// A file that the page creates under this name.
    File(String),
    /// A part of a file.
    Excerpt,
    /// A diagram or a grammar.
    Figure,
    Indented,
}

/// The pages whose names contain `HORNPIPE_DOCS`, which is all by default.
pub(super) fn chosen() -> Vec<Page<'static>> {
    let part = std::env::var("HORNPIPE_DOCS").unwrap_or_default();
    let pages: Vec<_> = all().filter(|page| page.name.contains(&part)).collect();
    assert!(!pages.is_empty(), "no page has `{part}` in its name");
    pages
}

pub(super) fn all() -> impl Iterator<Item = Page<'static>> {
    let files = FILES.iter().filter(|file| file.name.ends_with(".md"));
    files.map(|file| Page::new(&file.name, &file.text))
}

impl<'a> Page<'a> {
    pub(super) fn new(name: &'a str, text: &'a str) -> Self {
        let mut page = Self { name, text, ..Self::default() };
        // The text since the last heading or block began.
        let mut inner = Part { text: String::new(), bytes: 0..0 };
        let mut fence = None;
        for (event, bytes) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { .. }) => inner.text.clear(),
                Event::End(TagEnd::Heading(_)) => page.add_anchor(&inner.text),
                Event::Start(Tag::CodeBlock(kind)) => {
                    inner.text.clear();
                    fence = Some(kind);
                }
                Event::End(TagEnd::CodeBlock) => {
                    let body = Part { text: inner.text.clone(), bytes: inner.bytes.clone() };
                    page.blocks.push(Block::new(fence.take().unwrap(), body));
                }
                Event::Text(text) => {
                    let start = if inner.text.is_empty() { bytes.start } else { inner.bytes.start };
                    inner.text += &text;
                    inner.bytes = start..bytes.end;
                }
                Event::Code(text) => {
                    inner.text += &text;
                    page.spans.push(Part { text: text.into_string(), bytes });
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(Part { text: dest_url.into_string(), bytes });
                }
                _ => {}
            }
        }
        page
    }

    /// A message that starts with the place of `part`.
    pub(super) fn fault(&self, part: &Part, message: impl std::fmt::Display) -> String {
        let line = self.text[..part.bytes.start].matches('\n').count() + 1;
        format!("{}:{line}: {message}", self.name)
    }

    fn add_anchor(&mut self, heading: &str) {
        let mut plain = heading.to_lowercase().replace(' ', "-");
        plain.retain(|it| it.is_alphanumeric() || it == '-' || it == '_');
        let numbered = (1..).map(|number| format!("{plain}-{number}"));
        let mut names = std::iter::once(plain.clone()).chain(numbered);
        self.anchors.push(names.find(|name| !self.anchors.contains(name)).unwrap());
    }
}

impl Block {
    fn new(fence: CodeBlockKind, body: Part) -> Self {
        let CodeBlockKind::Fenced(info) = fence else {
            return Self { kind: Kind::Indented, language: String::new(), body };
        };
        let (language, rest) = info.split_once(' ').unwrap_or((&info, ""));
        let kind = match (language, rest.strip_prefix("title=")) {
            (_, Some(name)) => Kind::File(name.trim_matches('"').to_owned()),
            _ if body.text.starts_with("$ ") => Kind::Transcript,
            ("sh", _) => Kind::Commands,
            ("diagram" | "grammar", _) => Kind::Figure,
            _ => Kind::Excerpt,
        };
        Self { kind, language: language.to_owned(), body }
    }
}
