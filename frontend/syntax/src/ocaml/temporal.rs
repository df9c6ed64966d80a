//! The effects of `after` and `emits`, and the formulas of `satisfies`.
//!
//! Only its whole text tells an effect from the OCaml term that guards it, so these clauses are
//! read by hand, from their tokens. The terms inside them go back to the grammar.

use std::ops::Range;

use hornpipe_logic::effect::event_name;
use hornpipe_logic::ltl::Ltl;
use hornpipe_logic::{Diagnostic, Span};

use super::ast::{Constant, Effect, EffectKind, Exponent, Expr};
use super::build::Builder;
use super::lexer::Located;
use super::lexer::Token::{self, Fixed, Infix, Lower, Qualifier, Upper};
use super::{Parsed, parse_tokens};
use crate::Result;

/// How deeply the parentheses and operators of one clause may nest.
const MAX_DEPTH: usize = 1_000;

/// The tokens of a temporal clause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Unread<'a> {
    /// The whole file.
    pub text: &'a [u8],
    /// The last one is the token after the clause.
    pub tokens: &'a [Located<'a>],
}

/// A formula, with each event that it names and the place where it does.
pub(crate) type Temporal<'a> = (Ltl, Vec<(&'a [u8], Span)>);

pub(super) fn effect<'a>(b: Builder<'a>, clause: Unread<'a>) -> Result<Effect<'a>> {
    Reader::new(b, clause).cases()
}

pub(crate) fn formula<'a>(b: Builder<'a>, clause: Unread<'a>) -> Result<Temporal<'a>> {
    let (mut reader, mut events) = (Reader::new(b, clause), Vec::new());
    let formula = reader.connected(0, &mut events)?;
    reader.finish("an operator").map(|()| (formula, events))
}

/// Reads a range of a clause's tokens.
#[derive(Clone)]
struct Reader<'a> {
    b: Builder<'a>,
    clause: Unread<'a>,
    rest: Range<usize>,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn new(b: Builder<'a>, clause: Unread<'a>) -> Self {
        Self { b, clause, rest: 0..clause.tokens.len() - 1, depth: 0 }
    }

    fn part(&self, rest: Range<usize>) -> Self {
        Self { rest, ..*self }
    }

    fn token(&self, position: usize) -> Token<'a> {
        self.clause.tokens[position].1
    }

    fn peek(&self) -> Option<Token<'a>> {
        self.rest.clone().next().map(|position| self.token(position))
    }

    fn eat(&mut self, token: Token) -> bool {
        self.peek() == Some(token) && self.rest.next().is_some()
    }

    /// The place of some tokens or, if there are none, of the one that follows.
    fn span(&self, range: Range<usize>) -> Span {
        let tokens = self.clause.tokens;
        self.b.span(tokens[range.start].0, tokens[range.end.max(range.start + 1) - 1].2)
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        let span = self.span(self.rest.start..self.rest.start);
        let found =
            String::from_utf8_lossy(&self.clause.text[span.start as usize..span.end as usize]);
        let previous = self.rest.start.checked_sub(1).map(|position| self.token(position));
        let hint = match (previous, &*found) {
            (Some(Infix("^")), "*)") => "; OCaml ends a comment at `^*)`, so write `^* )`",
            _ => "",
        };
        Err(Diagnostic::new(
            span,
            format!("syntax error: {what} was expected, not `{found}`{hint}"),
        ))
    }

    fn finish(&self, what: &str) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { self.expected(what) }
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH {
            return Ok(());
        }
        let message = format!("this clause is nested more than {MAX_DEPTH} levels deep");
        Err(Diagnostic::new(self.span(self.rest.clone()), message))
    }

    /// The positions of the tokens that are inside no bracket, with those of the outermost ones.
    fn outermost(&self) -> impl Iterator<Item = usize> {
        let mut depth = 0usize;
        self.rest.clone().filter(move |position| match self.token(*position) {
            Fixed("(" | "[" | "[|" | "{" | "begin") => {
                depth += 1;
                depth == 1
            }
            Fixed(")" | "]" | "|]" | "}" | "end") => {
                depth = depth.saturating_sub(1);
                depth == 0
            }
            _ => depth == 0,
        })
    }

    fn split(&self, operator: &str) -> Vec<Self> {
        let cuts = self.outermost().filter(|position| self.token(*position) == Infix(operator));
        let mut start = self.rest.start;
        let ends = cuts.chain([self.rest.end]);
        ends.map(|end| self.part(std::mem::replace(&mut start, end + 1)..end)).collect()
    }

    /// Moves past the parentheses that come next, and gives what is between them.
    fn parenthesised(&mut self) -> Result<Self> {
        let closing = self.outermost().nth(1);
        let Some(closing) = closing.filter(|position| self.token(*position) == Fixed(")")) else {
            return self.part(closing.unwrap_or(self.rest.end)..self.rest.end).expected("`)`");
        };
        let mut inside = self.part(self.rest.start + 1..closing);
        self.rest.start = closing + 1;
        inside.descend().map(|()| inside)
    }

    /// Whether an operand of `&&` is meant as events, and not as a guard.
    fn is_events(&self) -> Result<bool> {
        let compares = |position| match self.token(position) {
            Infix(operator) => !operator.starts_with('^'),
            token => token == Fixed("="),
        };
        if self.outermost().any(compares) {
            return Ok(false);
        }
        let mut tokens = self.rest.clone().map(|position| self.token(position));
        Ok(match tokens.find(|token| !matches!(token, Qualifier(_))) {
            Some(Fixed("(")) if self.peek() == Some(Fixed("(")) => {
                let cases = self.clone().parenthesised()?.split("||");
                for operand in cases.iter().flat_map(|case| case.split("&&")) {
                    if operand.is_events()? {
                        return Ok(true);
                    }
                }
                false
            }
            Some(Lower(word)) => matches!(word, "emp" | "bot"),
            Some(Token::Constant(constant)) => matches!(constant, Constant::String(_)),
            Some(Token::Sign(_) | Token::Prefix(_)) => false,
            Some(Fixed(word)) => matches!(word, "_" | "(" | ")" | "." | "|"),
            _ => true,
        })
    }

    fn term(&self) -> Result<Expr<'a>> {
        if self.rest.is_empty() {
            return self.expected("a term");
        }
        let (Unread { text, tokens }, start) = (self.clause, self.clause.tokens[self.rest.start].0);
        let tokens = [&[(start, Fixed("argument"), start)], &tokens[self.rest.clone()]].concat();
        match parse_tokens(self.b, text, &tokens)? {
            Parsed::Argument((_, term)) => Ok(term),
            _ => unreachable!("the marker selects the result"),
        }
    }

    /// The only one of `parts`, or all of them joined. They started at `start`.
    fn joined(
        &self,
        start: usize,
        parts: &[Effect<'a>],
        join: fn(&'a [Effect<'a>]) -> EffectKind<'a>,
    ) -> Effect<'a> {
        match parts {
            [only] => *only,
            _ => Effect {
                kind: self.b.arena.alloc(join(self.b.slice(parts))),
                span: Span { start: self.clause.tokens[start].0, ..parts[parts.len() - 1].span },
            },
        }
    }

    /// `guard && events || ...`
    fn cases(&self) -> Result<Effect<'a>> {
        let cases: Vec<_> = self.split("||").iter().map(Self::case).collect::<Result<_>>()?;
        Ok(self.joined(self.rest.start, &cases, EffectKind::Union))
    }

    fn case(&self) -> Result<Effect<'a>> {
        let mut events: Option<Self> = None;
        for operand in self.split("&&") {
            if operand.is_events()? && events.replace(operand.clone()).is_some() {
                let message = "`&&` joins a guard to events, and this case already has its events";
                operand.clone().union()?;
                return Err(Diagnostic::new(operand.span(operand.rest.clone()), message));
            }
        }
        let Some(mut events) = events else {
            self.term()?;
            let message = "this case has no events: write `guard && events`, where an event is a \
                           capitalised name or a string";
            return Err(Diagnostic::new(self.span(self.rest.clone()), message));
        };
        let Range { start, end } = events.rest;
        let mut effect = events.union()?;
        events.finish("`.`, `|` or a power")?;
        let after = (end < self.rest.end).then(|| end + 1..self.rest.end);
        let before = (start > self.rest.start).then(|| self.rest.start..start - 1);
        for guard in after.into_iter().chain(before) {
            let kind = EffectKind::Guarded(self.part(guard).term()?, effect);
            effect = self.b.at(self.span(self.rest.clone()), kind);
        }
        Ok(effect)
    }

    fn union(&mut self) -> Result<Effect<'a>> {
        let (start, mut parts) = (self.rest.start, vec![self.sequence()?]);
        while self.eat(Fixed("|")) {
            parts.push(self.sequence()?);
        }
        Ok(self.joined(start, &parts, EffectKind::Union))
    }

    fn sequence(&mut self) -> Result<Effect<'a>> {
        let (start, mut parts) = (self.rest.start, Vec::new());
        loop {
            // The lexer has joined an event and the dot after it.
            if let Some(Qualifier(name)) = self.peek() {
                let span = self.span(self.rest.start..self.rest.start);
                let span = Span { end: span.start + name.len() as u32, ..span };
                parts.push(self.b.at(span, EffectKind::Event(name.as_bytes())));
                self.rest.next();
                continue;
            }
            parts.push(self.power()?);
            if !self.eat(Fixed(".")) {
                return Ok(self.joined(start, &parts, EffectKind::Sequence));
            }
        }
    }

    fn power(&mut self) -> Result<Effect<'a>> {
        let (start, depth) = (self.rest.start, self.depth);
        let mut effect = self.atom()?;
        loop {
            let exponent = if self.eat(Infix("^*")) {
                Exponent::Star
            } else if self.eat(Infix("^")) {
                self.exponent()?
            } else {
                self.depth = depth;
                return Ok(effect);
            };
            self.descend()?;
            effect =
                self.b.at(self.span(start..self.rest.start), EffectKind::Power(effect, exponent));
        }
    }

    fn exponent(&mut self) -> Result<Exponent<'a>> {
        let next = self.part(self.rest.start..self.rest.start + 1);
        let exponent = match self.peek() {
            Some(Fixed("(")) => return self.parenthesised()?.term().map(Exponent::Count),
            Some(Lower("w")) => Exponent::Omega,
            Some(Lower(_) | Token::Constant(Constant::Int(_))) => Exponent::Count(next.term()?),
            _ => return self.expected("`*`, `w`, a number, a variable or `(term)`"),
        };
        self.rest.next();
        Ok(exponent)
    }

    fn atom(&mut self) -> Result<Effect<'a>> {
        let span = self.span(self.rest.start..self.rest.start);
        let kind = match self.peek() {
            Some(Fixed("(")) => return self.parenthesised()?.cases(),
            Some(Upper(name)) => EffectKind::Event(name.as_bytes()),
            Some(Token::Constant(Constant::String(name))) => EffectKind::Event(name),
            Some(Fixed("_")) => EffectKind::Any,
            Some(Lower("emp")) => EffectKind::Sequence(&[]),
            Some(Lower("bot")) => EffectKind::Union(&[]),
            _ => return self.expected("an event"),
        };
        self.rest.next();
        Ok(self.b.at(span, kind))
    }

    /// A formula whose operators are those of [`CONNECTIVES`] from position `level` on.
    fn connected(&mut self, level: usize, events: &mut Vec<(&'a [u8], Span)>) -> Result<Ltl> {
        let Some(&(operator, connect)) = CONNECTIVES.get(level) else {
            return self.modal(events);
        };
        let left = self.connected(level + 1, events)?;
        if !self.eat(operator) {
            return Ok(left);
        }
        self.descend()?;
        let right = self.connected(level, events)?;
        self.depth -= 1;
        Ok(connect(left.into(), right.into()))
    }

    fn modal(&mut self, events: &mut Vec<(&'a [u8], Span)>) -> Result<Ltl> {
        let span = self.span(self.rest.start..self.rest.start);
        let mut event = |name| {
            events.push((name, span));
            Ltl::Event(event_name(name))
        };
        let operator = match self.peek() {
            Some(Fixed("not")) => Ltl::Not,
            Some(Lower("always")) => Ltl::Always,
            Some(Lower("eventually")) => Ltl::Eventually,
            Some(Lower("next")) => Ltl::Next,
            Some(Fixed("(")) => {
                let mut inside = self.parenthesised()?;
                let formula = inside.connected(0, events)?;
                return inside.finish("an operator").map(|()| formula);
            }
            token => {
                let atom = match token {
                    Some(Upper(name)) => event(name.as_bytes()),
                    Some(Token::Constant(Constant::String(name))) => event(name),
                    Some(Token::Constant(Constant::Bool(value))) => Ltl::Constant(value),
                    _ => return self.expected("an event"),
                };
                self.rest.next();
                return Ok(atom);
            }
        };
        self.rest.next();
        self.descend()?;
        let operand = self.modal(events)?;
        self.depth -= 1;
        Ok(operator(operand.into()))
    }
}

type Connective = fn(Box<Ltl>, Box<Ltl>) -> Ltl;

/// From loose to tight. Each groups to the right.
const CONNECTIVES: [(Token, Connective); 4] = [
    (Fixed("implies"), Ltl::Implies),
    (Infix("||"), Ltl::Or),
    (Infix("&&"), Ltl::And),
    (Lower("until"), Ltl::Until),
];
