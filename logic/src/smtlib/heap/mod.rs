//! Scripts in SL-COMP's extension of SMT-LIB.

mod formula;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::formula::{Formula, Scope};
use super::sexp::{Parser, Sexp};
use super::{Command, Result};
use crate::heap::{
    Definitions, Entailment, Heap, Record, RecordId, Role, Rule, Shape, ShapeId, Slot, variable,
};
use crate::{Term, Var, VarSet};

/// Whether the script is about heaps: it declares one before it asserts anything.
pub fn is_heap_script(text: &str) -> bool {
    let mut parser = Parser::new(text, 0);
    while let Ok(Some(command)) = parser.command() {
        match command.as_call() {
            Some(("declare-heap", _)) => return true,
            Some(("assert" | "rule", _)) => break,
            _ => {}
        }
    }
    false
}

/// Reads a script about symbolic heaps, up to its `exit`. Spans name `file`.
///
/// The answer to a problem is `unsat` if its entailment holds, and `sat` if it fails.
pub fn read_heap(text: &str, file: u32) -> Result<Vec<Command<Entailment>>> {
    let (mut parser, mut reader) = (Parser::new(text, file), Reader::default());
    let mut commands = Vec::new();
    while let Some(sexp) = parser.command()? {
        match sexp.as_call().ok_or_else(|| sexp.error("expected a command"))? {
            ("check-sat", []) => commands.push(Command::Solve(reader.goal(&sexp)?)),
            _ if let Some(inquiry) = Command::inquiry(&sexp) => commands.push(inquiry),
            (name, parts) => reader.silent_command(&sexp, name, parts)?,
        }
    }
    Ok(commands)
}

/// The sort of a value. Locations of different sorts never meet, so they can share one domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind<'a> {
    Integer,
    Location(&'a str),
}

impl Kind<'_> {
    fn slot(self, name: &str) -> Slot {
        Slot::new(name, if self == Kind::Integer { Role::Number } else { Role::Location })
    }

    fn name(&self) -> &str {
        if let Kind::Location(name) = self { name } else { "Int" }
    }
}

/// What a name stands for.
#[derive(Clone)]
enum Symbol<'a> {
    Constant(Term, Kind<'a>),
    /// It comes with its datatype.
    Constructor(RecordId, Vec<Kind<'a>>, &'a str),
    Predicate(ShapeId, Vec<Kind<'a>>),
}

/// What a sort name stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Declared<'a> {
    /// Addresses, and the sort of what they point to once the heap is declared.
    Locations(Option<&'a str>),
    Datatype,
}

#[derive(Default)]
struct Signature<'a> {
    sorts: FxHashMap<&'a str, Declared<'a>>,
    symbols: FxHashMap<&'a str, Symbol<'a>>,
    /// The one-field record of each sort of locations that point straight to values.
    plain: FxHashMap<&'a str, (RecordId, Kind<'a>)>,
    definitions: Definitions,
}

#[derive(Default)]
struct Reader<'a> {
    signature: Signature<'a>,
    variables: Vec<Slot>,
    asserted: Option<Formula>,
    denied: Vec<Heap>,
}

impl<'a> Reader<'a> {
    fn silent_command(&mut self, whole: &Sexp, name: &str, parts: &[Sexp<'a>]) -> Result<()> {
        let signature = &mut self.signature;
        match (name, parts) {
            ("set-logic" | "set-info" | "set-option", _) => Ok(()),
            ("declare-sort", [name, arity]) if arity.numeral()? == 0 => {
                signature.declare_sort(name, Declared::Locations(None))
            }
            ("declare-datatypes", [heads, bodies])
                if heads.list()?.len() == bodies.list()?.len() =>
            {
                let mut group = heads.list()?.iter().zip(bodies.list()?);
                group.try_for_each(|(head, body)| signature.datatype(&head.pair()?[0], body))
            }
            ("declare-datatype", [name, body]) => signature.datatype(name, body),
            ("declare-heap", pairs) => pairs.iter().try_for_each(|pair| signature.heap(pair)),
            ("declare-const", [name, sort]) => self.constant(name, sort),
            ("declare-fun", [name, sorts, sort]) if sorts.list()?.is_empty() => {
                self.constant(name, sort)
            }
            ("define-fun-rec", [head @ .., body]) => signature.define(whole, &[(head, body)]),
            ("define-fun", [head @ .., body]) => {
                signature.define(whole, &[(head, body)])?;
                let shapes = &signature.definitions.shapes;
                let rules = &shapes[shapes.last_idx()].rules;
                let mut calls = rules.iter().flat_map(|rule| &rule.body.instances);
                if calls.any(|call| call.shape == shapes.last_idx()) {
                    return Err(body.error("a recursive definition needs `define-fun-rec`"));
                }
                Ok(())
            }
            ("define-funs-rec", [heads, bodies]) if heads.list()?.len() == bodies.list()?.len() => {
                let heads: Vec<_> = heads.list()?.iter().map(Sexp::list).try_collect()?;
                signature.define(whole, &heads.into_iter().zip(bodies.list()?).collect_vec())
            }
            ("assert", [formula]) => self.assert(formula),
            _ => Err(whole.error(format!(
                "`{name}` is not supported in a problem about heaps, or its parts are wrong"
            ))),
        }
    }

    fn constant(&mut self, name: &Sexp<'a>, sort: &Sexp<'a>) -> Result<()> {
        let kind = self.signature.kind(sort)?;
        let constant = Symbol::Constant(variable(self.variables.len() as u32), kind);
        self.variables.push(kind.slot(name.symbol()?));
        self.signature.declare(name, constant)
    }

    fn assert(&mut self, sexp: &Sexp<'a>) -> Result<()> {
        let mut scope = Scope::new(&self.signature, &mut self.variables);
        let formula = match sexp.as_call() {
            Some(("and", parts)) => return parts.iter().try_for_each(|part| self.assert(part)),
            Some(("not", [inner])) => match scope.formula(inner)? {
                Formula { cases, spatial: true } => {
                    self.denied.extend(cases);
                    return Ok(());
                }
                _ => scope.formula(sexp)?,
            },
            _ => scope.formula(sexp)?,
        };
        self.asserted = Some(match self.asserted.take() {
            Some(earlier) => earlier.and(formula, sexp)?,
            None => formula,
        });
        Ok(())
    }

    fn goal(&self, command: &Sexp) -> Result<Entailment> {
        // Only addresses are sure to be infinitely many, as the prover takes all values to be.
        let plain = self.signature.sorts.iter().filter(|(_, it)| **it == Declared::Locations(None));
        if let Some(sort) = plain.map(|(name, _)| name).min() {
            return Err(command.error(format!("`declare-heap` does not list the sort {sort}")));
        }
        let left = match &self.asserted {
            Some(Formula { cases, spatial }) if *spatial || self.denied.is_empty() => cases.clone(),
            None if self.denied.is_empty() => vec![Heap::default()],
            _ => return Err(command.error("a heap formula is denied, but none is asserted")),
        };
        let definitions = self.signature.definitions.clone();
        Ok(Entailment {
            definitions,
            variables: self.variables.clone(),
            left,
            right: self.denied.clone(),
        })
    }
}

impl<'a> Signature<'a> {
    fn declare(&mut self, name: &Sexp<'a>, symbol: Symbol<'a>) -> Result<()> {
        let earlier = self.symbols.insert(name.symbol()?, symbol);
        earlier.map_or(Ok(()), |_| Err(name.error("this name is already declared")))
    }

    fn declare_sort(&mut self, name: &Sexp<'a>, sort: Declared<'a>) -> Result<()> {
        let earlier = self.sorts.insert(name.symbol()?, sort);
        earlier.map_or(Ok(()), |_| Err(name.error("this sort is already declared")))
    }

    fn kind(&self, sort: &Sexp<'a>) -> Result<Kind<'a>> {
        match sort.as_symbol() {
            Some("Int") => Ok(Kind::Integer),
            Some(name) if let Some(Declared::Locations(_)) = self.sorts.get(name) => {
                Ok(Kind::Location(name))
            }
            _ => Err(sort.error("expected `Int`, or a sort of locations from `declare-sort`")),
        }
    }

    fn binders(&self, binders: &[Sexp<'a>]) -> Result<Vec<(&'a str, Kind<'a>)>> {
        let binder = |sexp: &Sexp<'a>| {
            let [name, sort] = sexp.pair()?;
            Ok((name.symbol()?, self.kind(sort)?))
        };
        binders.iter().map(binder).collect()
    }

    fn datatype(&mut self, name: &Sexp<'a>, constructors: &Sexp<'a>) -> Result<()> {
        self.declare_sort(name, Declared::Datatype)?;
        for constructor in constructors.list()? {
            let parts = constructor.list()?.split_first();
            let (head, fields) =
                parts.ok_or_else(|| constructor.error("expected a constructor"))?;
            let (fields, kinds) = slots(&self.binders(fields)?);
            let record =
                self.definitions.records.push(Record { name: head.symbol()?.into(), fields });
            self.declare(head, Symbol::Constructor(record, kinds, name.symbol()?))?;
        }
        Ok(())
    }

    fn heap(&mut self, pair: &Sexp<'a>) -> Result<()> {
        let [addresses, contents] = pair.pair()?;
        let (name, target) = (addresses.symbol()?, contents.symbol()?);
        if self.sorts.get(name) != Some(&Declared::Locations(None)) {
            return Err(addresses.error("expected a sort from `declare-sort` that has no heap yet"));
        }
        if self.sorts.values().contains(&Declared::Locations(Some(target))) {
            return Err(contents.error("two sorts of locations cannot point to the same sort"));
        }
        if self.sorts.get(target) != Some(&Declared::Datatype) {
            let kind = self.kind(contents)?;
            let record = Record { name: target.into(), fields: vec![kind.slot("value")] };
            self.plain.insert(name, (self.definitions.records.push(record), kind));
        }
        self.sorts.insert(name, Declared::Locations(Some(target)));
        Ok(())
    }

    /// Defines predicates that may refer to each other, each given by its head and its body.
    fn define(&mut self, whole: &Sexp, group: &[(&[Sexp<'a>], &Sexp<'a>)]) -> Result<()> {
        let mut declared = Vec::new();
        for (head, _) in group {
            let [name, parameters, result] = head else {
                return Err(whole.error("expected a name, parameters, a sort and a body"));
            };
            if result.as_symbol() != Some("Bool") {
                return Err(result.error("only predicates, of sort Bool, can be defined"));
            }
            let binders = self.binders(parameters.list()?)?;
            let (parameters, kinds) = slots(&binders);
            let shape = Shape { name: name.symbol()?.into(), parameters, rules: Vec::new() };
            let shape = self.definitions.shapes.push(shape);
            self.declare(name, Symbol::Predicate(shape, kinds))?;
            declared.push((shape, binders));
        }
        for ((shape, binders), (_, body)) in declared.into_iter().zip(group) {
            self.definitions.shapes[shape].rules = self.rules(&binders, body)?;
        }
        Ok(())
    }

    fn rules(&self, parameters: &[(&'a str, Kind<'a>)], body: &Sexp<'a>) -> Result<Vec<Rule>> {
        let mut variables = Vec::new();
        let cases = Scope::closed(self, &mut variables, parameters).heap(body)?;
        let rule = |mut case: Heap| {
            let exists: VarSet = case.exists.drain(..).collect();
            let position = |var: &Var| exists.get_index_of(var);
            let local = |var: &_| Some(variable((parameters.len() + position(var)?) as u32));
            let locals = exists.iter().map(|var| variables[var.id as usize].clone()).collect();
            Rule { locals, body: case.map(|term| term.substitute(&local)) }
        };
        Ok(cases.into_iter().map(rule).collect())
    }
}

fn slots<'a>(binders: &[(&str, Kind<'a>)]) -> (Vec<Slot>, Vec<Kind<'a>>) {
    binders.iter().map(|(name, kind)| (kind.slot(name), *kind)).unzip()
}
