//! Formulas, read into disjunctions of symbolic heaps.

use itertools::{Itertools, iproduct};

use super::{Declared, Kind, Signature, Symbol};
use crate::heap::{Cell, Heap, Instance, Role, Slot, nil, variable};
use crate::smtlib::Result;
use crate::smtlib::operators::{self, Misuse};
use crate::smtlib::sexp::{Form, Sexp};
use crate::{Bindings, Op, Sort, Term};

/// The most cases that a formula may have.
const CASE_LIMIT: usize = 10_000;

/// A disjunction.
pub(super) struct Formula {
    pub(super) cases: Vec<Heap>,
    /// Whether its cases describe the heap. If not, they are true of any heap.
    pub(super) spatial: bool,
}

impl Formula {
    pub(super) fn and(self, other: Formula, place: &Sexp) -> Result<Formula> {
        if self.spatial && other.spatial {
            return Err(place.error("two heap formulas can be joined by `sep`, but not by `and`"));
        }
        let cases = product(self.cases, &other.cases, place)?;
        Ok(Formula { cases, spatial: self.spatial || other.spatial })
    }
}

fn limit(cases: usize, place: &Sexp) -> Result<()> {
    if cases > CASE_LIMIT {
        return Err(place.error(format!("this formula has more than {CASE_LIMIT} cases")));
    }
    Ok(())
}

fn product(mut left: Vec<Heap>, right: &[Heap], place: &Sexp) -> Result<Vec<Heap>> {
    limit(left.len() * right.len(), place)?;
    if let [only] = right {
        left.iter_mut().for_each(|case| case.join(only.clone()));
        return Ok(left);
    }
    let joined = iproduct!(left, right).map(|(mut a, b)| {
        a.join(b.clone());
        a
    });
    Ok(joined.collect())
}

/// What an expression stands for.
enum Meaning<'a> {
    Value(Term, Kind<'a>),
    Pure(Term),
    Formula(Formula),
}

fn spatial<'a>(heap: Heap) -> Meaning<'a> {
    Meaning::Formula(Formula { cases: vec![heap], spatial: true })
}

fn integer<'a>(token: &str) -> Option<Meaning<'a>> {
    let number = operators::literal(token).filter(|it| *it.sort() == Sort::Int)?;
    Some(Meaning::Value(number, Kind::Integer))
}

/// The names that are visible at a place.
pub(super) struct Scope<'s, 'a> {
    signature: &'s Signature<'a>,
    variables: &'s mut Vec<Slot>,
    bound: Bindings<'a, (Term, Kind<'a>)>,
    sees_constants: bool,
}

impl<'s, 'a> Scope<'s, 'a> {
    pub(super) fn new(signature: &'s Signature<'a>, variables: &'s mut Vec<Slot>) -> Self {
        Self { signature, variables, bound: Bindings::default(), sees_constants: true }
    }

    /// The scope of a definition.
    pub(super) fn closed(
        signature: &'s Signature<'a>,
        variables: &'s mut Vec<Slot>,
        parameters: &[(&'a str, Kind<'a>)],
    ) -> Self {
        let mut scope = Self { sees_constants: false, ..Self::new(signature, variables) };
        scope.bind(parameters);
        scope
    }

    fn bind(&mut self, binders: &[(&'a str, Kind<'a>)]) {
        for (name, kind) in binders {
            self.bound.bind(name, (variable(self.variables.len() as u32), *kind));
            self.variables.push(kind.slot(name));
        }
    }

    pub(super) fn formula(&mut self, sexp: &Sexp<'a>) -> Result<Formula> {
        let meaning = self.meaning(sexp)?;
        self.as_formula(meaning, sexp)
    }

    /// The cases of a formula that must describe the heap.
    pub(super) fn heap(&mut self, sexp: &Sexp<'a>) -> Result<Vec<Heap>> {
        match self.formula(sexp)? {
            Formula { cases, spatial } if spatial || cases.is_empty() => Ok(cases),
            _ => {
                Err(sexp.error("this is true of any heap, which is not supported; add `emp` to it"))
            }
        }
    }

    fn as_formula(&self, meaning: Meaning, place: &Sexp) -> Result<Formula> {
        match meaning {
            Meaning::Value(..) => Err(place.error("expected a formula")),
            Meaning::Pure(term) => Ok(Formula { cases: self.split(&term, place)?, spatial: false }),
            Meaning::Formula(formula) => Ok(formula),
        }
    }

    /// The cases of a pure formula, in which locations are compared by literals alone.
    fn split(&self, formula: &Term, place: &Sexp) -> Result<Vec<Heap>> {
        let cases: Vec<Heap> = match (formula.as_app(), self.comparison_in(formula)) {
            _ if formula.as_bool() == Some(false) => Vec::new(),
            (Some((Op::And, parts)), Some(_)) => {
                let with = |cases, part| product(cases, &self.split(part, place)?, place);
                parts.iter().try_fold(vec![Heap::default()], with)?
            }
            (Some((Op::Or, parts)), Some(_)) => {
                parts.iter().map(|part| self.split(part, place)).flatten_ok().try_collect()?
            }
            (_, Some(atom)) if *formula != atom && *formula != atom.not() => {
                let given = |truth: bool| {
                    Term::and([atom.equals(&truth.into()), formula.replace(&atom, &truth.into())])
                };
                self.split(&Term::or([given(true), given(false)]), place)?
            }
            _ => vec![Heap { pure: formula.conjuncts().to_vec(), ..Heap::default() }],
        };
        limit(cases.len(), place).map(|()| cases)
    }

    /// The first equation between locations in `formula`.
    fn comparison_in(&self, formula: &Term) -> Option<Term> {
        let is_location = |term: &Term| {
            term.as_var().is_some_and(|var| self.variables[var.id as usize].role == Role::Location)
        };
        match formula.as_app()? {
            (_, operands) if operands.iter().any(is_location) => Some(formula.clone()),
            (_, operands) => operands.iter().find_map(|operand| self.comparison_in(operand)),
        }
    }

    fn value(&mut self, sexp: &Sexp<'a>, wanted: Kind<'a>) -> Result<Term> {
        match self.meaning(sexp)? {
            Meaning::Value(term, kind) if kind == wanted => Ok(term),
            _ => Err(sexp.error(format!("expected a value of sort {}", wanted.name()))),
        }
    }

    fn values(
        &mut self,
        whole: &Sexp,
        parts: &[Sexp<'a>],
        kinds: &[Kind<'a>],
    ) -> Result<Vec<Term>> {
        if parts.len() != kinds.len() {
            let (wanted, given) = (kinds.len(), parts.len());
            return Err(whole.error(format!("the number of arguments is {given}, not {wanted}")));
        }
        parts.iter().zip(kinds).map(|(part, kind)| self.value(part, *kind)).collect()
    }

    fn meaning(&mut self, sexp: &Sexp<'a>) -> Result<Meaning<'a>> {
        let (name, parts) = match sexp.form {
            Form::Number(digits) => {
                return integer(digits).ok_or_else(|| sexp.error("expected an integer"));
            }
            Form::Symbol(name) => (name, &[][..]),
            _ => (sexp.as_call().filter(|(_, parts)| !parts.is_empty()))
                .ok_or_else(|| sexp.error("expected a name, a number, or a name with arguments"))?,
        };
        if let Some((term, kind)) = self.bound.get(name).filter(|_| parts.is_empty()) {
            return Ok(Meaning::Value(term.clone(), *kind));
        }
        let is =
            |part: &Sexp, names: [&str; 2]| part.as_symbol().is_some_and(|it| names.contains(&it));
        Ok(match (self.signature.symbols.get(name), name, parts) {
            (Some(Symbol::Constant(..)), _, []) if !self.sees_constants => {
                return Err(sexp.error("a definition cannot use a constant; make it a parameter"));
            }
            (Some(Symbol::Constant(term, kind)), _, []) => Meaning::Value(term.clone(), *kind),
            (Some(Symbol::Predicate(shape, kinds)), ..) => {
                let arguments = self.values(sexp, parts, kinds)?;
                let instances = vec![Instance { shape: *shape, arguments, label: None }];
                spatial(Heap { instances, ..Heap::default() })
            }
            (Some(_), ..) => return Err(sexp.error(format!("`{name}` cannot be used here"))),
            (_, "true" | "false", []) => Meaning::Pure((name == "true").into()),
            (_, "emp" | "sep.emp", []) => spatial(Heap::default()),
            (_, "_", [what, addresses, contents]) if is(what, ["emp", "sep.emp"]) => {
                self.signature.kind(addresses)?;
                if !self.signature.sorts.contains_key(contents.symbol()?) {
                    self.signature.kind(contents)?;
                }
                spatial(Heap::default())
            }
            (_, "as", [what, sort]) if self.is_declared(what.symbol()?) => {
                let kind = self.signature.kind(sort)?;
                Meaning::Value(self.value(what, kind)?, kind)
            }
            (_, "as", [what, sort]) if is(what, ["nil", "sep.nil"]) => {
                match self.signature.kind(sort)? {
                    Kind::Integer => return Err(sort.error("expected a sort of locations")),
                    kind => Meaning::Value(nil(), kind),
                }
            }
            (_, "pto", [address, contents]) => {
                spatial(Heap { cells: vec![self.cell(address, contents)?], ..Heap::default() })
            }
            (_, "sep", [_, ..]) => {
                let with = |cases, part| product(cases, &self.heap(part)?, sexp);
                let cases = parts.iter().try_fold(vec![Heap::default()], with)?;
                Meaning::Formula(Formula { cases, spatial: true })
            }
            (_, "exists", [binders, body]) => Meaning::Formula(self.exists(binders, body)?),
            (_, "wand" | "forall" | "let", _) => {
                return Err(sexp.error(format!("`{name}` is not supported in symbolic heaps")));
            }
            // Z3 reads a minus sign in front of a numeral.
            (_, _, []) => (integer(name).filter(|_| name.starts_with('-')))
                .ok_or_else(|| sexp.error(format!("`{name}` is not declared")))?,
            _ => self.operator(sexp, name, parts)?,
        })
    }

    fn is_declared(&self, name: &str) -> bool {
        self.bound.get(name).is_some()
            || matches!(self.signature.symbols.get(name), Some(Symbol::Constant(..)))
    }

    fn exists(&mut self, binders: &Sexp<'a>, body: &Sexp<'a>) -> Result<Formula> {
        let (outer, first) = (self.bound.mark(), self.variables.len() as u32);
        self.bind(&self.signature.binders(binders.list()?)?);
        let vars = (first..self.variables.len() as u32).flat_map(|id| variable(id).vars());
        let (vars, mut formula) = (vars.collect_vec(), self.formula(body)?);
        self.bound.leave(outer);
        formula.cases.iter_mut().for_each(|case| case.exists.extend_from_slice(&vars));
        Ok(formula)
    }

    fn cell(&mut self, place: &Sexp<'a>, contents: &Sexp<'a>) -> Result<Cell> {
        let Signature { sorts, symbols, plain, .. } = self.signature;
        let Meaning::Value(address, Kind::Location(sort)) = self.meaning(place)? else {
            return Err(place.error("expected a location"));
        };
        let Some(Declared::Locations(Some(target))) = sorts.get(sort) else {
            return Err(place.error(format!("`declare-heap` does not list the sort {sort}")));
        };
        if let Some((record, kind)) = plain.get(sort) {
            return Ok(Cell {
                address,
                record: *record,
                fields: vec![self.value(contents, *kind)?],
            });
        }
        let call = contents.as_call().or(contents.as_symbol().map(|name| (name, &[][..])));
        match call.and_then(|(name, parts)| Some((symbols.get(name)?, parts))) {
            Some((Symbol::Constructor(record, kinds, datatype), parts)) if datatype == target => {
                Ok(Cell { address, record: *record, fields: self.values(contents, parts, kinds)? })
            }
            _ => {
                Err(contents.error(format!("expected a constructor of {target}, with its fields")))
            }
        }
    }

    fn operator(&mut self, whole: &Sexp, name: &str, parts: &[Sexp<'a>]) -> Result<Meaning<'a>> {
        let meanings: Vec<_> = parts.iter().map(|part| self.meaning(part)).try_collect()?;
        let terms = meanings.iter().map(|meaning| match meaning {
            Meaning::Value(term, _) | Meaning::Pure(term) => Some(term.clone()),
            Meaning::Formula(_) => None,
        });
        let Some(terms) = terms.collect::<Option<Vec<_>>>() else {
            let formulas =
                meanings.into_iter().zip(parts).map(|(it, part)| self.as_formula(it, part));
            return connect(whole, name, formulas.try_collect()?).map(Meaning::Formula);
        };
        let kinds = meanings
            .iter()
            .map(|it| if let Meaning::Value(_, kind) = it { Some(*kind) } else { None });
        let misfit = || whole.error(format!("`{name}` does not apply to these operands"));
        operators::check_count(whole, name, &terms)?;
        let result = operators::apply(name, &terms).map_err(|misuse| match misuse {
            Misuse::Unknown => whole.error(format!("`{name}` is not declared")),
            Misuse::Operands => misfit(),
        })?;
        let compares = ["=", "distinct"].contains(&name) && kinds.clone().all_equal();
        match result.sort() {
            _ if !compares && kinds.flatten().any(|kind| kind != Kind::Integer) => Err(misfit()),
            Sort::Bool => Ok(Meaning::Pure(result)),
            Sort::Int => Ok(Meaning::Value(result, Kind::Integer)),
            _ => Err(misfit()),
        }
    }
}

/// Applies a connective to formulas, of which some are quantified or describe the heap.
fn connect(whole: &Sexp, name: &str, formulas: Vec<Formula>) -> Result<Formula> {
    match name {
        "and" => {
            let truth = Formula { cases: vec![Heap::default()], spatial: false };
            formulas.into_iter().try_fold(truth, |all, formula| all.and(formula, whole))
        }
        "or" => {
            let kinds = formulas.iter().filter(|it| !it.cases.is_empty()).map(|it| it.spatial);
            if !kinds.clone().all_equal() {
                return Err(whole.error("a case here is true of any heap; add `emp` to it"));
            }
            let spatial = kinds.clone().any(|spatial| spatial);
            Ok(Formula { cases: formulas.into_iter().flat_map(|it| it.cases).collect(), spatial })
        }
        "not" => Err(whole.error("only a whole assertion can deny a heap formula")),
        _ => Err(whole.error(format!("`{name}` does not apply to heap formulas or quantifiers"))),
    }
}
