//! The text of a hover, as Markdown or plain.

use itertools::Itertools;
use lsp_types::{MarkupContent, MarkupKind};

/// A paragraph. Whatever has words of the user's is set as code, where no character is markup.
pub(super) enum Block {
    OCaml(String),
    Verbatim(String),
    Remark(&'static str),
}

pub(super) fn content(blocks: &[Block], kind: MarkupKind) -> MarkupContent {
    let paragraph = |block: &Block| match (block, &kind) {
        (Block::Remark(text), _) => text.to_string(),
        (Block::OCaml(text), MarkupKind::Markdown) => fenced("ocaml", text),
        (Block::Verbatim(text), MarkupKind::Markdown) => fenced("text", text),
        (Block::OCaml(text) | Block::Verbatim(text), MarkupKind::PlainText) => text.clone(),
    };
    MarkupContent { value: blocks.iter().map(paragraph).join("\n\n"), kind }
}

fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_can_close_its_fence() {
        assert_eq!(fenced("text", "a"), "```text\na\n```");
        assert_eq!(fenced("text", "```\n# a"), "````text\n```\n# a\n````");
    }
}
