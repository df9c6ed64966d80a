//! Sorts and datatype declarations. A datatype with parameters is copied for each use.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Result;
use super::names::instance_name;
use super::sexp::{Form, Sexp};
use crate::{Binder, Constructor, ConstructorId, Datatype, Datatypes, Sort, counted};

/// How deep one sort may refer to others, which stops a datatype that grows at each recursion.
const DEPTH_LIMIT: usize = 200;

/// The declared sorts, with their constructors and selectors.
#[derive(Clone, Default)]
pub(super) struct Sorts<'a> {
    pub(super) datatypes: Datatypes,
    /// Several datatypes may use one name, as the copies of one declaration do.
    pub(super) constructors: FxHashMap<&'a str, Vec<ConstructorId>>,
    pub(super) selectors: FxHashMap<&'a str, Vec<(ConstructorId, u32)>>,
    declarations: FxHashMap<&'a str, Declaration<'a>>,
    instances: FxHashMap<(&'a str, Vec<Sort>), Sort>,
    depth: usize,
}

#[derive(Clone)]
struct Declaration<'a> {
    parameters: Rc<[Sexp<'a>]>,
    meaning: Meaning<'a>,
}

#[derive(Clone)]
enum Meaning<'a> {
    Alias(Sexp<'a>),
    Constructors(Rc<[Sexp<'a>]>),
}

type Parameters<'a> = [(&'a str, Sort)];

impl<'a> Sorts<'a> {
    pub(super) fn sort(&mut self, sexp: &Sexp<'a>) -> Result<Sort> {
        self.resolve(sexp, &[])
    }

    /// Reads `((name sort) ...)`.
    pub(super) fn binders(&mut self, sexp: &Sexp<'a>) -> Result<Vec<(&'a str, Sort)>> {
        let binder = |sexp: &Sexp<'a>| {
            let [name, sort] = sexp.pair()?;
            Ok((name.symbol()?, self.sort(sort)?))
        };
        sexp.list()?.iter().map(binder).collect()
    }

    /// The sort as a message spells it.
    pub(super) fn show(&self, sort: &Sort) -> String {
        super::print::sort_text(sort, &|id| self.datatypes[id].name.replace('|', ""))
    }

    fn resolve(&mut self, sexp: &Sexp<'a>, parameters: &Parameters<'a>) -> Result<Sort> {
        let (name, arguments) = match (&sexp.form, sexp.as_call()) {
            (Form::Symbol(name), _) => (*name, &[][..]),
            (_, Some(("_", [kind, width]))) if kind.as_symbol() == Some("BitVec") => {
                return match width.numeral()? {
                    0 => Err(width.error("a bit-vector has at least one bit")),
                    width => Ok(Sort::BitVec(width)),
                };
            }
            (_, Some(call)) => call,
            _ => return Err(sexp.error("expected a sort")),
        };
        let arguments: Vec<_> =
            arguments.iter().map(|a| self.resolve(a, parameters)).try_collect()?;
        match (name, arguments.as_slice()) {
            (_, []) if let Some((_, sort)) = parameters.iter().find(|p| p.0 == name) => {
                Ok(sort.clone())
            }
            ("Bool", []) => Ok(Sort::Bool),
            ("Int", []) => Ok(Sort::Int),
            ("Real", []) => Ok(Sort::Real),
            ("Array", [index, element]) => Ok(Sort::array(index.clone(), element.clone())),
            _ => self.instance(sexp, name, arguments, parameters),
        }
    }

    fn instance(
        &mut self,
        at: &Sexp<'a>,
        name: &'a str,
        mut arguments: Vec<Sort>,
        enclosing: &Parameters<'a>,
    ) -> Result<Sort> {
        let unknown = || at.error(format!("the sort `{name}` is not declared or not supported"));
        let declaration = self.declarations.get(name).ok_or_else(unknown)?.clone();
        if arguments.is_empty() && declaration.parameters.len() == enclosing.len() {
            // Z3's older declarations name themselves without their parameters.
            arguments = enclosing.iter().map(|(_, sort)| sort.clone()).collect();
        }
        if arguments.len() != declaration.parameters.len() {
            let count = declaration.parameters.len();
            return Err(
                at.error(format!("the sort `{name}` takes {}", counted(count, "parameter")))
            );
        }
        let key = (name, arguments);
        if let Some(sort) = self.instances.get(&key) {
            return Ok(sort.clone());
        }
        let first_new = self.datatypes.len();
        self.depth += 1;
        if self.depth > DEPTH_LIMIT {
            return Err(at.error(format!("sorts refer to others more than {DEPTH_LIMIT} deep")));
        }
        let names: Vec<_> = declaration.parameters.iter().map(Sexp::symbol).try_collect()?;
        let parameters = names.into_iter().zip(key.1.iter().cloned()).collect_vec();
        let sort = match &declaration.meaning {
            Meaning::Alias(body) => self.resolve(body, &parameters)?,
            Meaning::Constructors(constructors) => self.datatype(key, constructors, &parameters)?,
        };
        self.depth -= 1;
        if self.depth == 0 && !crate::inhabited_from(&self.datatypes, first_new) {
            return Err(at.error(format!("`{name}` or a datatype in it has no finite value")));
        }
        Ok(sort)
    }

    fn datatype(
        &mut self,
        key: (&'a str, Vec<Sort>),
        constructors: &[Sexp<'a>],
        parameters: &Parameters<'a>,
    ) -> Result<Sort> {
        let name = match key.1.as_slice() {
            [] => key.0.into(),
            sorts => instance_name(key.0, sorts, &self.datatypes).into(),
        };
        let datatype = self.datatypes.push(Datatype { name, constructors: Vec::new() });
        self.instances.insert(key, Sort::Data(datatype));
        for (sexp, index) in constructors.iter().zip(0..) {
            let id = ConstructorId { datatype, index };
            let (name, declared) = match sexp.as_call() {
                Some(call) => call,
                None => (sexp.symbol()?, &[][..]),
            };
            let namesakes = self.constructors.entry(name).or_default();
            if namesakes.iter().any(|other| other.datatype == datatype) {
                return Err(sexp.error(format!("`{name}` is already declared")));
            }
            namesakes.push(id);
            let mut fields = Vec::new();
            for (field, position) in declared.iter().zip(0..) {
                let [selector, sort] = field.pair()?;
                let selector = selector.symbol()?;
                let namesakes = self.selectors.entry(selector).or_default();
                if namesakes.iter().any(|(other, _)| other.datatype == datatype) {
                    return Err(field.error(format!("`{selector}` is already declared")));
                }
                namesakes.push((id, position));
                fields.push(Binder::new(selector, self.resolve(sort, parameters)?));
            }
            self.datatypes[datatype].constructors.push(Constructor { name: name.into(), fields });
        }
        Ok(Sort::Data(datatype))
    }

    /// `(define-sort name (parameters) body)`
    pub(super) fn define(&mut self, [name, parameters, body]: &[Sexp<'a>; 3]) -> Result<()> {
        let declaration = Declaration {
            parameters: parameters.list()?.into(),
            meaning: Meaning::Alias(body.clone()),
        };
        self.declare_all(vec![(name, declaration)])
    }

    /// `(declare-datatype name body)`
    pub(super) fn declare_one(&mut self, name: &Sexp<'a>, body: &Sexp<'a>) -> Result<()> {
        self.declare_all(vec![(name, Self::declaration(body)?)])
    }

    /// `(declare-datatypes ((name arity) ...) (body ...))`, or Z3's older
    /// `(declare-datatypes (parameter ...) ((name constructor ...) ...))`.
    pub(super) fn declare_group(&mut self, heads: &Sexp<'a>, bodies: &Sexp<'a>) -> Result<()> {
        let mut group = Vec::new();
        if heads.list()?.iter().all(|head| head.as_symbol().is_some()) {
            for body in bodies.list()? {
                let (name, constructors) =
                    body.list()?.split_first().ok_or_else(|| body.error("expected a datatype"))?;
                let meaning = Meaning::Constructors(constructors.into());
                group.push((name, Declaration { parameters: heads.list()?.into(), meaning }));
            }
        } else if heads.list()?.len() == bodies.list()?.len() {
            for (head, body) in heads.list()?.iter().zip(bodies.list()?) {
                group.push((&head.pair()?[0], Self::declaration(body)?));
            }
        } else {
            return Err(bodies.error("expected one list of constructors for each datatype"));
        }
        self.declare_all(group)
    }

    fn declaration(body: &Sexp<'a>) -> Result<Declaration<'a>> {
        let (parameters, constructors) = match body.as_call() {
            Some(("par", [parameters, constructors])) => (parameters.list()?, constructors.list()?),
            _ => (&[][..], body.list()?),
        };
        let meaning = Meaning::Constructors(constructors.into());
        Ok(Declaration { parameters: parameters.into(), meaning })
    }

    fn declare_all(&mut self, group: Vec<(&Sexp<'a>, Declaration<'a>)>) -> Result<()> {
        for (sexp, declaration) in &group {
            let name = sexp.symbol()?;
            let built_in = ["Bool", "Int", "Real", "Array"].contains(&name);
            if built_in || self.declarations.insert(name, declaration.clone()).is_some() {
                return Err(sexp.error(format!("the sort `{name}` is already declared")));
            }
        }
        let mut plain = group.iter().filter(|(_, declaration)| declaration.parameters.is_empty());
        plain.try_for_each(|(name, _)| self.sort(name).map(drop))
    }
}
