//! The words of a `(*@ ... *)` comment, which mean more there than they do in OCaml.

use bumpalo::Bump;

use super::lexer::Located;
use super::lexer::Token::{self, Fixed, Infix, Lower, Qualifier};
use super::temporal::Unread;

/// What the lexer has seen of the comment that it is in.
#[derive(Clone, Copy, Default)]
pub(super) struct Annotation {
    arrow: Arrow,
    /// Whether it defines predicates.
    pub is_definition: bool,
    /// Whether the present clause is `after`, `emits` or `satisfies`.
    pub is_temporal: bool,
}

/// What the next `->` means.
#[derive(Clone, Copy, Default)]
enum Arrow {
    #[default]
    Implication,
    AfterPattern,
    /// In a type, inside so many of its own parentheses.
    InType(u32),
}

impl Annotation {
    /// What `token` is to the grammar, given the one before it.
    pub(super) fn read<'a>(&mut self, token: Token<'a>, previous: Token) -> Token<'a> {
        let is_word = !matches!(previous, Qualifier(_)) || self.is_temporal;
        match (token, self.arrow) {
            (
                Lower(word @ ("requires" | "ensures" | "raises" | "after" | "emits" | "satisfies")),
                _,
            ) if is_word && !self.is_definition => {
                *self = Self { is_temporal: is_temporal(word), ..Self::default() };
                return Fixed(word);
            }
            (Lower("predicate"), _) if self.is_definition || previous == Fixed("(*@") => {
                self.is_definition = true;
                return Fixed("predicate");
            }
            (Lower(word @ ("forall" | "exists" | "old" | "not")), _)
                if !matches!(previous, Qualifier(_)) =>
            {
                self.arrow = Arrow::Implication;
                return Fixed(word);
            }
            (Fixed("->"), Arrow::Implication) => return Fixed("implies"),
            (Infix("<->"), _) => return Fixed("iff"),
            (Infix(operator @ ("|->" | "**")), _) => return Fixed(operator),
            (Fixed("fun" | "function" | "with" | "|"), _) => self.arrow = Arrow::AfterPattern,
            (Fixed(":"), Arrow::Implication) => self.arrow = Arrow::InType(0),
            (Fixed("("), Arrow::InType(depth)) => self.arrow = Arrow::InType(depth + 1),
            (Fixed(")"), Arrow::InType(depth @ 1..)) => self.arrow = Arrow::InType(depth - 1),
            (Fixed(")" | "]" | "." | "="), Arrow::InType(_))
            | (Fixed("->"), Arrow::AfterPattern) => {
                self.arrow = Arrow::Implication;
            }
            _ => {}
        }
        token
    }
}

fn is_temporal(keyword: &str) -> bool {
    matches!(keyword, "after" | "emits" | "satisfies")
}

fn ends_clause(token: Token) -> bool {
    matches!(token, Fixed(word) if is_temporal(word) || matches!(word, "requires" | "ensures" | "raises" | "*)"))
}

/// Prepares the tokens of a whole comment for the grammar, which looks only one ahead. Each
/// temporal clause becomes one token, and the `[` of a ghost is told from that of a list.
pub(super) fn group<'a>(
    arena: &'a Bump,
    text: &'a [u8],
    mut tokens: &[Located<'a>],
) -> Vec<Located<'a>> {
    let mut grouped = Vec::new();
    while let [(start, token, end), rest @ ..] = tokens {
        tokens = rest;
        let mut after_names = rest.iter().map(|each| each.1).skip_while(|t| matches!(t, Lower(_)));
        let token = match (*token, rest) {
            (Fixed("(*@"), [(_, Fixed("predicate"), _), ..]) => Fixed("(*@ predicate"),
            (Fixed("["), _) if after_names.next() == Some(Fixed(":")) => Fixed("ghost ["),
            // A points-to may leave out fields, and may say so as a pattern does.
            (Fixed(";"), [(_, Fixed("_"), _), (_, Fixed("}"), _), ..]) => {
                tokens = &rest[1..];
                continue;
            }
            (token, _) => token,
        };
        grouped.push((*start, token, *end));
        if matches!(token, Fixed(word) if is_temporal(word)) {
            let length = rest.iter().take_while(|each| !ends_clause(each.1)).count();
            let clause = Unread { text, tokens: arena.alloc_slice_copy(&rest[..=length]) };
            let last = rest[..length].last().map_or(*end, |last| last.2);
            grouped.push((*end, Token::Unread(arena.alloc(clause)), last));
            tokens = &rest[length..];
        }
    }
    grouped
}
