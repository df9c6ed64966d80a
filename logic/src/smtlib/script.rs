//! Scripts of Horn clauses.

use std::mem::take;

use index_vec::IndexVec;

use super::clausify::Assertion;
use super::elaborate::Elaborator;
use super::model::model;
use super::sexp::{Form, Parser, Sexp};
use super::signature::{Mark, Signature};
use super::{Command, Result};
use crate::{CheckId, Clause, ClauseId, Diagnostic, Head, Model, Span, System};

/// The clauses that are in force at a `check-sat` or a `query`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The clauses.
    pub system: System,
    /// What `sat` means.
    pub sense: Sense,
    /// The assertion that each clause comes from.
    pub clause_spans: IndexVec<ClauseId, Span>,
    /// The assertion that each query comes from.
    pub check_spans: IndexVec<CheckId, Span>,
}

/// What the answer `sat` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sense {
    /// The clauses have a model, as for `check-sat`.
    Satisfiable,
    /// The query can be derived, as for `query`.
    Derivable,
}

impl Sense {
    /// The answer for clauses that have a model, or that have a refutation.
    pub fn answer(self, has_model: bool) -> &'static str {
        if has_model == (self == Sense::Satisfiable) { "sat" } else { "unsat" }
    }
}

/// Reads a script of Horn clauses, up to its `exit`. Spans name `file`.
pub fn read(text: &str, file: u32) -> Result<Vec<Command>> {
    let mut reader = Reader::new(text, file);
    std::iter::from_fn(|| reader.next_command().transpose()).collect()
}

/// Reads the first problem of `script`, and the model of it that a solver has `printed`.
pub fn read_model(script: &str, printed: &str) -> Result<(Problem, Model)> {
    let mut reader = Reader::new(script, 0);
    while let Some(command) = reader.next_command()? {
        if let Command::Solve(problem) = command {
            return Ok((problem, model(reader.signature, printed)?));
        }
    }
    Err(Diagnostic::new(Span::default(), "the script has no `(check-sat)`"))
}

/// Holds the syntax of one command at a time, as it is many times larger than the text.
struct Reader<'a> {
    parser: Parser<'a>,
    signature: Signature<'a>,
    asserted: Asserted,
    pushed: Vec<Pushed<'a>>,
}

/// What `pop` goes back to.
struct Pushed<'a> {
    signature: Mark<'a>,
    clauses: usize,
    checks: usize,
    /// How many levels the `push` has left.
    times: u32,
}

#[derive(Clone, Default)]
struct Asserted {
    clauses: IndexVec<ClauseId, Clause>,
    clause_spans: IndexVec<ClauseId, Span>,
    check_spans: IndexVec<CheckId, Span>,
}

impl Asserted {
    fn add(&mut self, assertion: &Assertion) -> Result<()> {
        for clause in assertion.clauses(|| self.check_spans.push(assertion.span))? {
            self.clauses.push(clause);
            self.clause_spans.push(assertion.span);
        }
        Ok(())
    }

    /// Adds the denial of a query, so that the clauses have no model just if it can be derived.
    fn ask(&mut self, denial: &Assertion) -> Result<()> {
        if let Some(span) = self.check_spans.first() {
            let message =
                "this concludes no predicate, so it is no rule for a `query`; use `check-sat`";
            return Err(Diagnostic::new(*span, message));
        }
        let rules = self.clauses.len();
        self.add(denial)?;
        if self.clauses.iter().skip(rules).any(|clause| matches!(clause.head, Head::Atom(_))) {
            return Err(Diagnostic::new(denial.span, "a query cannot deny a predicate"));
        }
        Ok(())
    }
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, file: u32) -> Self {
        Self::afresh(Parser::new(text, file))
    }

    fn afresh(parser: Parser<'a>) -> Self {
        let (signature, asserted, pushed) = Default::default();
        Self { parser, signature, asserted, pushed }
    }

    /// Reads on to the next command that calls for an answer.
    fn next_command(&mut self) -> Result<Option<Command>> {
        while let Some(sexp) = self.parser.command()? {
            let (name, parts) = sexp.as_call().ok_or_else(|| sexp.error("expected a command"))?;
            match (name, parts) {
                ("check-sat", []) | ("check-sat-using", _) => return self.problem(None).map(Some),
                ("query", [goal, ..]) => return self.problem(Some(goal)).map(Some),
                _ if let Some(inquiry) = Command::inquiry(&sexp) => return Ok(Some(inquiry)),
                _ => self.silent_command(&sexp, name, parts)?,
            }
        }
        Ok(None)
    }

    fn silent_command(&mut self, whole: &Sexp, name: &str, parts: &[Sexp<'a>]) -> Result<()> {
        let count = || parts.first().map_or(Ok(1), Sexp::numeral);
        match (name, parts) {
            (
                "set-option",
                [Sexp { form: Form::Keyword(":global-declarations" | ":global-decls"), .. }, value],
            ) if value.as_symbol() == Some("true") => {
                return Err(whole.error("global declarations are not supported"));
            }
            ("set-logic" | "set-info" | "set-option", _) => {}
            ("assert", [formula]) | ("rule", [formula, ..]) => {
                self.asserted.add(&Elaborator::new(&mut self.signature).assertion(formula)?)?;
            }
            ("push", [] | [_]) => self.pushed.push(Pushed {
                signature: self.signature.mark(),
                clauses: self.asserted.clauses.len(),
                checks: self.asserted.check_spans.len(),
                times: count()?,
            }),
            ("pop", [] | [_]) => self.pop(count()?).ok_or_else(|| whole.error("nothing to pop"))?,
            ("reset" | "reset-assertions", []) => *self = Self::afresh(self.parser.clone()),
            _ => self.signature.declaration(whole, name, parts)?,
        }
        Ok(())
    }

    fn pop(&mut self, mut count: u32) -> Option<()> {
        while count > 0 {
            let level = self.pushed.pop()?;
            self.signature.go_back(&level.signature);
            self.asserted.clauses.truncate(level.clauses);
            self.asserted.clause_spans.truncate(level.clauses);
            self.asserted.check_spans.truncate(level.checks);
            let popped = count.min(level.times);
            count -= popped;
            if popped < level.times {
                self.pushed.push(Pushed { times: level.times - popped, ..level });
            }
        }
        Some(())
    }

    fn problem(&mut self, query: Option<&Sexp<'a>>) -> Result<Command> {
        let mut asserted =
            if self.asks_again() { self.asserted.clone() } else { take(&mut self.asserted) };
        if let Some(goal) = query {
            asserted.ask(&Elaborator::new(&mut self.signature).query(goal)?)?;
        }
        let sense = if query.is_some() { Sense::Derivable } else { Sense::Satisfiable };
        let Asserted { clauses, clause_spans, check_spans } = asserted;
        let Signature { sorts, predicates, .. } = &self.signature;
        let (datatypes, predicates) = (sorts.datatypes.clone(), predicates.clone());
        let system = System { datatypes, predicates, clauses };
        Ok(Command::Solve(Problem { system, sense, clause_spans, check_spans }))
    }

    /// Whether the rest of the script has another problem, for which the clauses must be kept.
    fn asks_again(&self) -> bool {
        let mut rest = self.parser.clone();
        std::iter::from_fn(|| rest.command().ok()?).any(|sexp| {
            matches!(sexp.as_call(), Some(("check-sat" | "check-sat-using" | "query", _)))
        })
    }
}
