//! The commands of a script.

use index_vec::IndexVec;
use itertools::Itertools;

use super::Result;
use super::clausify::Assertion;
use super::elaborate::{Elaborator, Function, Signature, Symbol};
use super::model::{leading_expressions, model};
use super::sexp::{Form, Parser, Sexp};
use crate::{Binder, CheckId, Clause, ClauseId, Diagnostic, Model, Predicate, Sort, Span, System};

/// A command that calls for an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command<P = Problem> {
    /// `check-sat`, or Z3's `query`.
    Solve(P),
    /// `get-model`, for the latest problem.
    GetModel(Span),
    /// `get-proof`, for the latest problem.
    GetProof(Span),
    /// `get-info`, with its keyword, such as `:reason-unknown`.
    GetInfo(String),
    /// `echo`, with its string as written, in quotes.
    Echo(String),
}

impl<P> Command<P> {
    /// The same command, about a changed problem.
    pub fn map<Q>(self, change: impl FnOnce(P) -> Q) -> Command<Q> {
        match self {
            Self::Solve(problem) => Command::Solve(change(problem)),
            Self::GetModel(span) => Command::GetModel(span),
            Self::GetProof(span) => Command::GetProof(span),
            Self::GetInfo(key) => Command::GetInfo(key),
            Self::Echo(text) => Command::Echo(text),
        }
    }
}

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
    let (sexps, mut reader) = (expressions(text, file)?, Reader::default());
    sexps.iter().map(|sexp| reader.command(sexp)).filter_map(Result::transpose).collect()
}

/// Reads the first problem of `script`, and the model of it that a solver has `printed`.
pub fn read_model(script: &str, printed: &str) -> Result<(Problem, Model)> {
    let (sexps, definitions) = (expressions(script, 0)?, leading_expressions(printed)?);
    let mut reader = Reader::default();
    for sexp in &sexps {
        if let Some(Command::Solve(problem)) = reader.command(sexp)? {
            return Ok((problem, model(reader.level.signature, &definitions)?));
        }
    }
    Err(Diagnostic::new(Span { file: 0, start: 0, end: 0 }, "the script has no `(check-sat)`"))
}

fn expressions(text: &str, file: u32) -> Result<Vec<Sexp<'_>>> {
    let (mut parser, mut sexps) = (Parser::new(text, file), Vec::new());
    while let Some(sexp) = parser.expression()?
        && !matches!(sexp.as_call(), Some(("exit", _)))
    {
        sexps.push(sexp);
    }
    Ok(sexps)
}

#[derive(Default)]
struct Reader<'a> {
    level: Level<'a>,
    /// What `pop` restores, and how many times over.
    pushed: Vec<(Level<'a>, u32)>,
}

#[derive(Clone, Default)]
struct Level<'a> {
    signature: Signature<'a>,
    asserted: Asserted,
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
}

impl<'a> Reader<'a> {
    fn command(&mut self, sexp: &'a Sexp<'a>) -> Result<Option<Command>> {
        let (name, parts) = sexp.as_call().ok_or_else(|| sexp.error("expected a command"))?;
        let level = &mut self.level;
        let command = match (name, parts) {
            ("check-sat", []) | ("check-sat-using", _) => {
                level.problem(level.asserted.clone(), Sense::Satisfiable)
            }
            ("query", [goal, ..]) => {
                let mut asserted = level.asserted.clone();
                asserted.add(&Elaborator::new(&mut level.signature).query(goal)?)?;
                level.problem(asserted, Sense::Derivable)
            }
            ("get-model", []) => Command::GetModel(sexp.span),
            ("get-proof", []) => Command::GetProof(sexp.span),
            ("get-info", [Sexp { form: Form::Keyword(key), .. }]) => {
                Command::GetInfo((*key).into())
            }
            ("echo", [Sexp { form: Form::Text(text), .. }]) => Command::Echo((*text).into()),
            _ => return self.silent_command(sexp, name, parts).map(|()| None),
        };
        Ok(Some(command))
    }

    fn silent_command(&mut self, whole: &Sexp, name: &str, parts: &'a [Sexp<'a>]) -> Result<()> {
        let Level { signature, asserted } = &mut self.level;
        let count = || parts.first().map_or(Ok(1), Sexp::numeral);
        match (name, parts) {
            ("set-logic" | "set-info" | "set-option", _) => {}
            ("assert", [formula]) | ("rule", [formula, ..]) => {
                asserted.add(&Elaborator::new(signature).assertion(formula)?)?;
            }
            ("push", [] | [_]) => self.pushed.push((self.level.clone(), count()?)),
            ("pop", [] | [_]) => self.pop(count()?).ok_or_else(|| whole.error("nothing to pop"))?,
            ("reset" | "reset-assertions", []) => *self = Reader::default(),
            _ => signature.declaration(whole, name, parts)?,
        }
        Ok(())
    }

    fn pop(&mut self, mut count: u32) -> Option<()> {
        while count > 0 {
            let (level, times) = self.pushed.pop()?;
            if times > count {
                self.pushed.push((level.clone(), times - count));
            }
            count = count.saturating_sub(times);
            self.level = level;
        }
        Some(())
    }
}

impl Level<'_> {
    fn problem(&self, asserted: Asserted, sense: Sense) -> Command {
        let Asserted { clauses, clause_spans, check_spans } = asserted;
        let Signature { sorts, predicates, .. } = &self.signature;
        let (datatypes, predicates) = (sorts.datatypes.clone(), predicates.clone());
        let system = System { datatypes, predicates, clauses };
        Command::Solve(Problem { system, sense, clause_spans, check_spans })
    }
}

impl<'a> Signature<'a> {
    fn declaration(&mut self, whole: &Sexp, command: &str, parts: &'a [Sexp<'a>]) -> Result<()> {
        match (command, parts) {
            ("declare-datatypes", [heads, bodies]) => self.sorts.declare_group(heads, bodies),
            ("declare-datatype", [name, body]) => self.sorts.declare_one(name, body),
            ("define-sort", _) if let Ok(parts) = parts.try_into() => self.sorts.define(parts),
            ("declare-rel", [name, sorts, ..]) => self.predicate(name, sorts.list()?),
            ("declare-fun", [name, _, result]) | ("declare-const", [name, result])
                if self.sorts.sort(result)? != Sort::Bool =>
            {
                Err(name
                    .error("not a Horn problem: only predicates, of sort Bool, can be declared"))
            }
            ("declare-fun", [name, sorts, _]) => self.predicate(name, sorts.list()?),
            ("declare-const", [name, _]) => self.predicate(name, &[]),
            ("declare-var", [name, sort]) => {
                let sort = self.sorts.sort(sort)?;
                self.declare(name, Symbol::Variable(sort))
            }
            ("define-fun", [name, parameters, result, body]) => {
                let parameters = self.sorts.binders(parameters)?;
                self.function(name, parameters, result, body)
            }
            ("define-const", [name, result, body]) => self.function(name, Vec::new(), result, body),
            ("declare-sort" | "define-fun-rec" | "define-funs-rec", _) => {
                Err(whole.error(format!("`{command}` is not supported in a Horn problem")))
            }
            _ => Err(whole.error(format!("`{command}` is not supported, or its parts are wrong"))),
        }
    }

    fn predicate(&mut self, name: &Sexp<'a>, sorts: &[Sexp<'a>]) -> Result<()> {
        let parameter = |(position, sort)| {
            self.sorts.sort(sort).map(|sort| Binder::new(format!("x{position}"), sort))
        };
        let parameters = sorts.iter().enumerate().map(parameter).try_collect()?;
        let predicate = self.predicates.push(Predicate { name: name.symbol()?.into(), parameters });
        self.declare(name, Symbol::Predicate(predicate))
    }

    fn function(
        &mut self,
        name: &Sexp<'a>,
        parameters: Vec<(&'a str, Sort)>,
        result: &Sexp<'a>,
        body: &'a Sexp<'a>,
    ) -> Result<()> {
        let function = Function { parameters, result: self.sorts.sort(result)?, body };
        Elaborator::new(self).check(&function)?;
        self.declare(name, Symbol::Function(function))
    }

    fn declare(&mut self, sexp: &Sexp<'a>, symbol: Symbol<'a>) -> Result<()> {
        let name = sexp.symbol()?;
        let taken = ["true", "false", "not", "and", "or", "=>", "=", "ite"].contains(&name)
            || self.sorts.constructors.contains_key(name)
            || self.sorts.selectors.contains_key(name);
        if taken || self.symbols.insert(name, symbol).is_some() {
            return Err(sexp.error(format!("`{name}` is already declared")));
        }
        Ok(())
    }
}
