//! From expressions to sorted terms and formulas.

use std::mem::{replace, take};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Result;
use super::clausify::{Assertion, Formula, Meaning};
use super::datatypes::Sorts;
use super::operators::{self, Misuse};
use super::sexp::{Form, Sexp};
use super::signature::{Function, Horizon, Signature, Symbol};
use crate::{
    Atom, Binder, Bindings, ConstructorId, Diagnostic, Quantifier, Sort, Span, Term, check_depth,
    counted,
};

/// A term larger than this gets a variable when it is given a name, as it may be used many times.
const LARGE_TERM: u32 = 40;

/// How many calls of defined functions one assertion may expand.
const EXPANSION_LIMIT: usize = 1_000_000;

type Meanings<'a> = Vec<(&'a str, Meaning)>;

/// Reads one assertion.
pub(super) struct Elaborator<'s, 'a> {
    signature: &'s mut Signature<'a>,
    scope: Bindings<'a, Meaning>,
    horizon: Horizon,
    declared_variables: FxHashMap<&'a str, Term>,
    calls: FxHashMap<(&'a str, Vec<Term>), Meaning>,
    variables: Vec<Binder>,
    definitions: FxHashMap<u32, Term>,
    depth: usize,
    expansions: usize,
    aim: Aim,
}

#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Clauses,
    /// One term, with its quantifiers and without abbreviations.
    Term,
    /// Only to check sorts, for which no call has to be expanded.
    Sorts,
}

impl<'s, 'a> Elaborator<'s, 'a> {
    pub(super) fn new(signature: &'s mut Signature<'a>) -> Self {
        Self {
            signature,
            scope: Bindings::default(),
            horizon: Horizon::ALL,
            declared_variables: FxHashMap::default(),
            calls: FxHashMap::default(),
            variables: Vec::new(),
            definitions: FxHashMap::default(),
            depth: 0,
            expansions: 0,
            aim: Aim::Clauses,
        }
    }

    pub(super) fn assertion(mut self, sexp: &Sexp<'a>) -> Result<Assertion> {
        let formula = self.expect(sexp, &Sort::Bool)?;
        Ok(self.finish(sexp.span, formula))
    }

    /// The assertion that a query has no answer. A bare predicate asks for any of its facts.
    pub(super) fn query(mut self, sexp: &Sexp<'a>) -> Result<Assertion> {
        let goal = match sexp.as_symbol().and_then(|name| self.signature.symbols.get(name)) {
            Some(&Symbol::Predicate(predicate)) => {
                self.variables = self.signature.predicates[predicate].parameters.clone();
                let arguments = Binder::vars(&self.variables, 0);
                Formula::Atom(Atom { predicate, arguments }).at(sexp.span)
            }
            _ => self.expect(sexp, &Sort::Bool)?,
        };
        Ok(self.finish(sexp.span, goal.negated()))
    }

    /// Checks the sorts of a definition.
    pub(super) fn check(mut self, function: &Function<'a>) -> Result<()> {
        self.aim = Aim::Sorts;
        let bindings = self.fresh_bindings(function.parameters.clone());
        self.within(bindings, |this| this.expect(&function.body, &function.result)).map(drop)
    }

    /// The body of a predicate's definition, in which variable number `i` is its parameter `i`.
    pub(super) fn formula(mut self, function: &Function<'a>) -> Result<Term> {
        self.aim = Aim::Term;
        let bindings = self.fresh_bindings(function.parameters.clone());
        self.within(bindings, |this| this.expect(&function.body, &Sort::Bool))?.term()
    }

    fn finish(self, span: Span, formula: Meaning) -> Assertion {
        Assertion { span, formula, variables: self.variables, definitions: self.definitions }
    }

    fn fresh(&mut self, name: &str, sort: Sort) -> Term {
        self.variables.push(Binder::new(name, sort.clone()));
        Term::var(self.variables.len() as u32 - 1, sort)
    }

    fn fresh_bindings(&mut self, binders: Vec<(&'a str, Sort)>) -> Meanings<'a> {
        binders
            .into_iter()
            .map(|(name, sort)| (name, Meaning::Term(self.fresh(name, sort))))
            .collect()
    }

    /// Something small that stands for `meaning`.
    fn abbreviate(&mut self, name: &str, meaning: Meaning) -> Meaning {
        match meaning {
            Meaning::Term(term) => Meaning::Term(self.abbreviate_term(name, term)),
            formula => formula,
        }
    }

    fn abbreviate_term(&mut self, name: &str, term: Term) -> Term {
        if term.size() <= LARGE_TERM || self.aim == Aim::Term {
            return term;
        }
        let variable = self.fresh(name, term.sort().clone());
        self.definitions.insert(self.variables.len() as u32 - 1, variable.equals(&term));
        variable
    }

    fn within(
        &mut self,
        bindings: Meanings<'a>,
        read: impl FnOnce(&mut Self) -> Result<Meaning>,
    ) -> Result<Meaning> {
        let outer = self.scope.mark();
        for (name, meaning) in bindings {
            let meaning = self.abbreviate(name, meaning);
            self.scope.bind(name, meaning);
        }
        let result = read(self);
        self.scope.leave(outer);
        result
    }

    fn expect(&mut self, sexp: &Sexp<'a>, sort: &Sort) -> Result<Meaning> {
        let meaning = self.expression(sexp)?;
        self.convert(sexp, meaning, sort)
    }

    fn convert(&self, at: &Sexp, meaning: Meaning, sort: &Sort) -> Result<Meaning> {
        match &meaning {
            _ if meaning.sort() == sort => Ok(meaning),
            Meaning::Term(term) if let Some(term) = operators::convert(term, sort) => {
                Ok(Meaning::Term(term))
            }
            _ => {
                let [found, wanted] = [meaning.sort(), sort].map(|s| self.signature.sorts.show(s));
                Err(at.error(format!("this has sort {found}, but {wanted} is expected")))
            }
        }
    }

    fn expression(&mut self, sexp: &Sexp<'a>) -> Result<Meaning> {
        self.depth += 1;
        check_depth(self.depth, sexp.span)?;
        let meaning = match &sexp.form {
            Form::Symbol(name) => match self.scope.get(name) {
                Some(meaning) => Ok(meaning.clone()),
                None => self.apply(sexp, name, &[], None),
            },
            Form::Number(token) => operators::literal(token)
                .map(Meaning::Term)
                .ok_or_else(|| sexp.error(format!("`{token}` is not a number"))),
            Form::List(items) if !items.is_empty() => self.list(sexp, &items[0], &items[1..]),
            _ => Err(sexp.error("expected a term")),
        }?;
        // By way of names, a formula can be far deeper than its text.
        check_depth(meaning.depth(), sexp.span)?;
        self.depth -= 1;
        Ok(meaning)
    }

    fn list(&mut self, whole: &Sexp<'a>, first: &Sexp<'a>, rest: &[Sexp<'a>]) -> Result<Meaning> {
        match (first.as_symbol(), rest) {
            (Some("let"), [bindings, body]) => {
                let binding = |sexp: &Sexp<'a>| {
                    let [name, value] = sexp.pair()?;
                    Ok((name.symbol()?, self.expression(value)?))
                };
                let bindings = bindings.list()?.iter().map(binding).collect::<Result<_>>()?;
                self.within(bindings, |this| this.expression(body))
            }
            (Some(word @ ("forall" | "exists")), [binders, body]) => {
                let binders = self.signature.sorts.binders(binders)?;
                let first = self.variables.len();
                let bindings = self.fresh_bindings(binders);
                let bound = Binder::vars(&self.variables[first..], first as u32);
                let body = self.within(bindings, |this| this.expect(body, &Sort::Bool))?;
                let quantifier =
                    if word == "forall" { Quantifier::Forall } else { Quantifier::Exists };
                if self.aim == Aim::Term {
                    let bound = bound.iter().filter_map(Term::as_var).cloned().collect();
                    return Ok(Meaning::Term(Term::quantified(quantifier, bound, body.term()?)));
                }
                Ok(Formula::Quantified(quantifier, body).at(whole.span))
            }
            (Some("match"), [subject, cases]) => self.cases(subject, cases),
            (Some("!"), [body, ..]) => self.expression(body),
            (Some("as" | "_"), _) => self.qualified(whole, whole, &[]),
            (Some(word @ ("let" | "forall" | "exists" | "match" | "!")), _) => {
                Err(whole.error(format!("this `{word}` has the wrong number of parts")))
            }
            (Some(name), _) => self.apply(whole, name, rest, None),
            (None, _) => self.qualified(whole, first, rest),
        }
    }

    /// Applies `(as ...)` or `(_ ...)`.
    fn qualified(
        &mut self,
        whole: &Sexp<'a>,
        head: &Sexp<'a>,
        rest: &[Sexp<'a>],
    ) -> Result<Meaning> {
        match (head.as_call(), rest) {
            (Some(("as", [name, sort])), _) => {
                match (name.symbol()?, self.signature.sorts.sort(sort)?, rest) {
                    ("const", Sort::Array(sorts), [element]) => {
                        let element = self.expect(element, &sorts.1)?.term()?;
                        Ok(Meaning::Term(Term::const_array(sorts.0.clone(), &element)))
                    }
                    (name, sort, _)
                        if self.scope.get(name).is_none()
                            && self.signature.sorts.constructors.contains_key(name) =>
                    {
                        self.apply(whole, name, rest, Some(&sort))
                    }
                    (_, sort, []) => self.expect(name, &sort),
                    _ => Err(head.error("expected a constructor or a constant array")),
                }
            }
            (Some(("_", [is, constructor])), _) if is.as_symbol() == Some("is") => {
                // Z3 prints a constructor here together with its sorts.
                let name =
                    constructor.as_call().map_or_else(|| constructor.symbol(), |c| Ok(c.0))?;
                let operands = self.terms(rest)?;
                let test = self.test(name, &operands);
                test.map(Meaning::Term).ok_or_else(|| self.misapplied(whole, name, &operands))
            }
            (Some(("_", [name, indices @ ..])), _) => {
                let indices: Vec<_> = indices.iter().map(Sexp::numeral).try_collect()?;
                let (name, operands) = (name.symbol()?, self.terms(rest)?);
                let term = operators::apply_indexed(name, &indices, &operands);
                term.map(Meaning::Term).ok_or_else(|| self.misapplied(whole, name, &operands))
            }
            _ => Err(head.error("expected the name of a function")),
        }
    }

    fn terms(&mut self, sexps: &[Sexp<'a>]) -> Result<Vec<Term>> {
        sexps.iter().map(|sexp| self.expression(sexp)?.term()).collect()
    }

    fn arguments(
        &mut self,
        whole: &Sexp,
        sexps: &[Sexp<'a>],
        sorts: &[Sort],
    ) -> Result<Vec<Meaning>> {
        if sexps.len() != sorts.len() {
            let message =
                format!("expected {}, found {}", counted(sorts.len(), "argument"), sexps.len());
            return Err(whole.error(message));
        }
        sexps.iter().zip(sorts).map(|(sexp, sort)| self.expect(sexp, sort)).collect()
    }

    fn apply(
        &mut self,
        whole: &Sexp<'a>,
        name: &'a str,
        rest: &[Sexp<'a>],
        result: Option<&Sort>,
    ) -> Result<Meaning> {
        match self.signature.symbol(name, self.horizon).cloned() {
            Some(Symbol::Predicate(predicate)) => {
                let parameters = &self.signature.predicates[predicate].parameters;
                let sorts = parameters.iter().map(|p| p.sort.clone()).collect_vec();
                let arguments = self.arguments(whole, rest, &sorts)?;
                let arguments = arguments.into_iter().map(Meaning::term).try_collect()?;
                Ok(Formula::Atom(Atom { predicate, arguments }).at(whole.span))
            }
            Some(Symbol::Variable(sort)) => {
                self.arguments(whole, rest, &[])?;
                if !self.declared_variables.contains_key(name) {
                    let variable = self.fresh(name, sort);
                    self.declared_variables.insert(name, variable);
                }
                Ok(Meaning::Term(self.declared_variables[name].clone()))
            }
            Some(Symbol::Function(function)) => self.call(whole, name, &function, rest),
            None => {
                let operands: Vec<_> = rest.iter().map(|s| self.expression(s)).try_collect()?;
                if let Some(formula) = connective(whole.span, name, &operands) {
                    return Ok(formula);
                }
                let operands = operands.into_iter().map(Meaning::term).try_collect()?;
                self.operator(whole, name, operands, result).map(Meaning::Term)
            }
        }
    }

    fn call(
        &mut self,
        whole: &Sexp<'a>,
        name: &'a str,
        function: &Function<'a>,
        rest: &[Sexp<'a>],
    ) -> Result<Meaning> {
        let (names, sorts): (Vec<_>, Vec<_>) = function.parameters.iter().cloned().unzip();
        let arguments = self.arguments(whole, rest, &sorts)?;
        if self.aim == Aim::Sorts {
            return Ok(Meaning::Term(self.fresh(name, function.result.clone())));
        }
        let key =
            arguments.iter().cloned().map(Meaning::term).try_collect().ok().map(|a| (name, a));
        if let Some(known) = key.as_ref().and_then(|key| self.calls.get(key)) {
            return Ok(known.clone());
        }
        self.expansions += 1;
        if self.expansions > EXPANSION_LIMIT {
            return Err(whole.error(format!("definitions expand to over {EXPANSION_LIMIT} calls")));
        }
        let callers = (take(&mut self.scope), replace(&mut self.horizon, function.horizon));
        let bindings = names.into_iter().zip(arguments).collect();
        let result = self.within(bindings, |this| this.expect(&function.body, &function.result));
        (self.scope, self.horizon) = callers;
        let result = self.abbreviate(name, result?);
        self.calls.extend(key.map(|key| (key, result.clone())));
        Ok(result)
    }

    fn operator(
        &mut self,
        whole: &Sexp,
        name: &str,
        mut operands: Vec<Term>,
        result: Option<&Sort>,
    ) -> Result<Term> {
        if let Some(term) = self.datatype_operator(whole, name, &operands, result)? {
            return Ok(term);
        }
        let compares = ["=", "<", "<=", ">", ">=", "iff", "distinct"].contains(&name);
        operators::check_count(whole, name, &operands)?;
        let is_repeated = ["abs", "rem"].contains(&name) || compares && operands.len() > 2;
        if is_repeated || operators::is_long_chain(name, &operands) {
            operands = operands.into_iter().map(|term| self.abbreviate_term("t", term)).collect();
        }
        let sorts = &self.signature.sorts;
        match (operators::apply(name, &operands), name, operands.as_slice()) {
            (Ok(term), ..) => Ok(term),
            (_, "true" | "false", []) => Ok((name == "true").into()),
            (_, _, []) if let Some(negative) = operators::literal(name) => Ok(negative),
            (Err(Misuse::Unknown), ..)
                if !sorts.constructors.contains_key(name)
                    && !sorts.selectors.contains_key(name) =>
            {
                Err(whole.error(format!("`{name}` is not declared")))
            }
            _ => Err(self.misapplied(whole, name, &operands)),
        }
    }

    /// Applies the constructor, selector or test called `name` that fits the operands.
    fn datatype_operator(
        &self,
        whole: &Sexp,
        name: &str,
        operands: &[Term],
        result: Option<&Sort>,
    ) -> Result<Option<Term>> {
        let Sorts { datatypes, constructors, selectors, .. } = &self.signature.sorts;
        let namesakes = constructors.get(name).into_iter().flatten();
        let visible = namesakes.filter(|it| it.datatype.index() < self.horizon.datatypes);
        let built = visible.filter_map(|&constructor| {
            let fields = &constructor.lookup(datatypes).fields;
            let converted =
                operands.iter().zip(fields).map(|(a, f)| operators::convert(a, &f.sort));
            let term = Term::construct(constructor, converted.collect::<Option<_>>()?);
            let fits = fields.len() == operands.len() && result.is_none_or(|s| s == term.sort());
            fits.then_some(term)
        });
        let selected = selectors.get(name).into_iter().flatten().filter_map(|&(owner, index)| {
            let [value] = operands else { return None };
            let sort = owner.lookup(datatypes).fields[index as usize].sort.clone();
            (*value.sort() == Sort::Data(owner.datatype)).then(|| value.field(owner, index, sort))
        });
        let tested = name.strip_prefix("is-").and_then(|name| self.test(name, operands));
        built.chain(selected).chain(tested).at_most_one().map_err(|_| {
            whole.error(format!("`{name}` belongs to several sorts; write (as {name} SORT)"))
        })
    }

    fn constructor(&self, name: &str, sort: &Sort) -> Option<ConstructorId> {
        let namesakes = self.signature.sorts.constructors.get(name)?;
        namesakes.iter().copied().find(|constructor| Sort::Data(constructor.datatype) == *sort)
    }

    fn test(&self, name: &str, operands: &[Term]) -> Option<Term> {
        let [value] = operands else { return None };
        Some(value.is(self.constructor(name, value.sort())?))
    }

    fn misapplied(&self, whole: &Sexp, name: &str, operands: &[Term]) -> Diagnostic {
        let sorts = operands.iter().map(|term| self.signature.sorts.show(term.sort())).join(" ");
        whole.error(format!("`{name}` does not apply to operands of sorts ({sorts})"))
    }

    /// Reads a `match`, as a chain of tests.
    fn cases(&mut self, subject: &Sexp<'a>, cases: &Sexp<'a>) -> Result<Meaning> {
        let value = self.expression(subject)?.term()?;
        let value = self.abbreviate_term("subject", value);
        let Sort::Data(datatype) = *value.sort() else {
            return Err(subject.error("only a datatype can be matched"));
        };
        let mut missing =
            ConstructorId::all(datatype, &self.signature.sorts.datatypes).collect_vec();
        let mut arms: Vec<(Term, Meaning)> = Vec::new();
        for case in cases.list()? {
            let [pattern, body] = case.pair()?;
            let (constructor, bindings) = self.pattern(pattern, &value)?;
            missing.retain(|other| constructor.is_some_and(|covered| covered != *other));
            let result = self.within(bindings, |this| match arms.first() {
                Some((_, first)) => this.expect(body, first.sort()),
                None => this.expression(body),
            })?;
            arms.push((constructor.map_or(true.into(), |c| value.is(c)), result));
        }
        let last = arms.pop().filter(|_| missing.is_empty());
        let (_, last) = last.ok_or_else(|| cases.error("these cases leave out a constructor"))?;
        Ok(arms.into_iter().rfold(last, |no, (test, yes)| choice(cases.span, &test, yes, no)))
    }

    fn pattern(
        &self,
        pattern: &Sexp<'a>,
        value: &Term,
    ) -> Result<(Option<ConstructorId>, Meanings<'a>)> {
        let (name, names) = match pattern.as_call() {
            Some(call) => call,
            None => (pattern.symbol()?, &[][..]),
        };
        let Some(constructor) = self.constructor(name, value.sort()) else {
            let unknown = || pattern.error(format!("`{name}` does not build the matched sort"));
            let name = pattern.as_symbol().ok_or_else(unknown)?;
            return Ok((None, vec![(name, Meaning::Term(value.clone()))]));
        };
        let fields = constructor.fields_of(value, &self.signature.sorts.datatypes);
        if fields.len() != names.len() {
            return Err(pattern.error(format!("`{name}` has {}", counted(fields.len(), "field"))));
        }
        let names: Vec<_> = names.iter().map(Sexp::symbol).try_collect()?;
        Ok((
            Some(constructor),
            names.into_iter().zip(fields.into_iter().map(Meaning::Term)).collect(),
        ))
    }
}

/// Applies a connective to operands among which is a predicate or a quantifier.
fn connective(span: Span, name: &str, operands: &[Meaning]) -> Option<Meaning> {
    let all_terms = operands.iter().all(|operand| matches!(operand, Meaning::Term(_)));
    if all_terms || operands.iter().any(|operand| *operand.sort() != Sort::Bool) {
        return None;
    }
    Some(match (name, operands) {
        ("not", [inner]) => inner.clone().negated(),
        ("and", _) => Formula::And(operands.to_vec()).at(span),
        ("or", _) => Formula::Or(operands.to_vec()).at(span),
        ("=>" | "implies", [premises @ .., last]) => {
            let denied = premises.iter().cloned().map(Meaning::negated);
            Formula::Or(denied.chain([last.clone()]).collect()).at(span)
        }
        ("ite", [Meaning::Term(test), yes, no]) => choice(span, test, yes.clone(), no.clone()),
        ("=", [Meaning::Term(value), other] | [other, Meaning::Term(value)]) => {
            if value.as_bool()? { other.clone() } else { other.clone().negated() }
        }
        _ => return None,
    })
}

fn choice(span: Span, test: &Term, yes: Meaning, no: Meaning) -> Meaning {
    if let (Meaning::Term(yes), Meaning::Term(no)) = (&yes, &no) {
        return Meaning::Term(test.ite(yes, no));
    }
    Formula::Ite(test.clone(), yes, no).at(span)
}
