//! Resolves names and infers sorts, with the unifier of the OCaml front end.

use bumpalo::Bump;
use hornpipe_core::DataId;
use hornpipe_logic::hochc::HigherSort;
use hornpipe_logic::{
    self as logic, Bindings, ConstructorId, DatatypeId, Datatypes, Diagnostic, Span, check_depth,
};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::ast::{Binder, Comparison, Expr, ExprKind, File, Rule, Sort, SortKind};
use crate::infer::{BOOL, INT, Meaning, Shape, Store, Ty};
use crate::ocaml::ast::{Label, Name};
use crate::{Result, counted, distinct};

/// What the names in a file mean.
pub(super) struct Sorting<'a> {
    pub datatypes: Datatypes,
    pub constructors: FxHashMap<&'a str, ConstructorId>,
    /// The relations of the environment, then every variable.
    pub symbols: Vec<(&'a str, HigherSort)>,
    /// The position in `symbols` of the name at each place.
    pub occurrences: FxHashMap<Span, usize>,
    /// The sort of the indices of each `const`.
    pub indices: FxHashMap<Span, logic::Sort>,
}

struct Inference<'a> {
    types: Store<'a>,
    array: DataId,
    datatypes: IndexMap<&'a str, Ty, FxBuildHasher>,
    constructors: FxHashMap<&'a str, (ConstructorId, Vec<Ty>)>,
    symbols: Vec<(Name<'a>, Ty)>,
    occurrences: FxHashMap<Span, usize>,
    indices: Vec<(Span, Ty)>,
    relations: FxHashMap<&'a str, usize>,
    /// The variables that quantifiers bind here.
    bound: Bindings<'a, usize>,
    /// The variables of the current clause that nothing binds.
    free: IndexMap<&'a str, usize, FxBuildHasher>,
    depth: usize,
}

pub(super) fn infer<'a>(arena: &'a Bump, file: &File<'a>) -> Result<Sorting<'a>> {
    let mut types = Store::new(arena);
    let parameters = [types.rigid(), types.rigid()];
    let mut inference = Inference {
        array: types.declare("array", &parameters, Meaning::Abstract),
        types,
        datatypes: IndexMap::default(),
        constructors: FxHashMap::default(),
        symbols: Vec::new(),
        occurrences: FxHashMap::default(),
        indices: Vec::new(),
        relations: FxHashMap::default(),
        bound: Bindings::default(),
        free: IndexMap::default(),
        depth: 0,
    };
    let datatypes = inference.datatypes(file)?;
    inference.environment(file)?;
    for rule in &file.program {
        inference.rule(*rule)?;
    }
    inference.expr(file.goal, BOOL)?;
    inference.close_clause(&[])?;
    inference.finish(datatypes)
}

fn error<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::new(span, message))
}

impl<'a> Inference<'a> {
    fn datatypes(&mut self, file: &File<'a>) -> Result<Datatypes> {
        distinct("datatype", file.datatypes.iter().map(|datatype| datatype.name))?;
        distinct(
            "constructor",
            file.datatypes.iter().flat_map(|each| &each.constructors).map(|(name, _)| *name),
        )?;
        for datatype in &file.datatypes {
            let id = self.types.declare(datatype.name.text, &[], Meaning::Data);
            self.datatypes.insert(datatype.name.text, self.types.named(id, &[]));
        }
        let mut datatypes = Datatypes::new();
        for datatype in &file.datatypes {
            let mut constructors = Vec::new();
            for ((name, sorts), index) in datatype.constructors.iter().zip(0..) {
                let types: Vec<_> =
                    sorts.iter().map(|sort| self.sort(*sort, false)).try_collect()?;
                let fields = types.iter().zip(sorts).enumerate().map(|(position, (ty, sort))| {
                    Ok(logic::Binder::new(
                        format!("{}_{position}", name.text),
                        self.first_order(*ty, sort.span)?,
                    ))
                });
                constructors.push(logic::Constructor {
                    name: name.text.into(),
                    fields: fields.collect::<Result<_>>()?,
                });
                self.constructors.insert(
                    name.text,
                    (ConstructorId { datatype: datatypes.next_idx(), index }, types),
                );
            }
            datatypes.push(logic::Datatype { name: datatype.name.text.into(), constructors });
        }
        if !logic::all_inhabited(&datatypes) {
            return error(
                file.datatypes[0].name.span,
                "one of these datatypes has no finite value",
            );
        }
        Ok(datatypes)
    }

    fn environment(&mut self, file: &File<'a>) -> Result<()> {
        distinct("relation", file.environment.iter().map(|(name, _)| *name))?;
        for (name, sort) in &file.environment {
            let ty = self.sort(*sort, false)?;
            if !self.resolve(ty, sort.span)?.is_relation() {
                return error(
                    sort.span,
                    "the environment declares relations, whose sorts end in `bool`",
                );
            }
            let symbol = self.declare(*name, ty);
            self.relations.insert(name.text, symbol);
        }
        Ok(())
    }

    fn rule(&mut self, rule: Rule<'a>) -> Result<()> {
        let mut head = match rule {
            Rule::Clause(clause) => self.expr(clause, BOOL).map(|()| clause)?,
            Rule::Definition(name, value) => {
                let relation = self.lookup(name);
                return self.expr(value, relation).and_then(|()| self.close_clause(&[]));
            }
        };
        while let ExprKind::Forall(_, rest) | ExprKind::Implies(_, rest) = *head.kind {
            head = rest;
        }
        self.close_clause(if let ExprKind::Apply(_, arguments) = head.kind {
            arguments
        } else {
            &[]
        })
    }

    /// A free relation that is no parameter of the head is far more likely a misspelling than a variable.
    fn close_clause(&mut self, parameters: &[Expr]) -> Result<()> {
        for (name, symbol) in std::mem::take(&mut self.free) {
            let (Name { span, .. }, ty) = self.symbols[symbol];
            let is_parameter =
                |each: &Expr| matches!(each.kind, ExprKind::Name(other) if other.text == name);
            if self.resolve(ty, span)?.is_relation() && !parameters.iter().any(is_parameter) {
                return error(
                    span,
                    format!("the relation `{name}` is neither in the environment nor bound"),
                );
            }
        }
        Ok(())
    }

    fn finish(mut self, datatypes: Datatypes) -> Result<Sorting<'a>> {
        let symbols = std::mem::take(&mut self.symbols).into_iter();
        let symbols = symbols
            .map(|(name, ty)| Ok((name.text, self.resolve(ty, name.span)?)))
            .collect::<Result<_>>()?;
        let indices = std::mem::take(&mut self.indices).into_iter();
        let indices = indices
            .map(|(span, ty)| Ok((span, self.first_order(ty, span)?)))
            .collect::<Result<_>>()?;
        let constructors =
            self.constructors.into_iter().map(|(name, (id, _))| (name, id)).collect();
        Ok(Sorting { datatypes, constructors, symbols, occurrences: self.occurrences, indices })
    }

    /// The sort that was inferred for what is at `span`. Where nothing decides it, that is `int`.
    fn resolve(&mut self, ty: Ty, span: Span) -> Result<HigherSort> {
        let (parameters, result) = self.types.uncurry(ty);
        if self.types.find(result) == BOOL {
            let parameters: Vec<_> =
                parameters.into_iter().map(|(_, ty)| self.resolve(ty, span)).try_collect()?;
            return Ok(HigherSort::relation(parameters));
        }
        if !parameters.is_empty() {
            let [sort] = self.types.show([ty]);
            return error(
                span,
                format!(
                    "`{sort}` is no sort of a Horn clause: a function must be a relation, ending in `bool`"
                ),
            );
        }
        Ok(HigherSort::First(match self.types.shape(result) {
            Shape::Named(_, &[index, element]) => {
                logic::Sort::array(self.first_order(index, span)?, self.first_order(element, span)?)
            }
            Shape::Named(id, _) if id > self.array => {
                // The file's datatypes are declared in order, right after that of arrays.
                logic::Sort::Data(DatatypeId::new(id.index() - self.array.index() - 1))
            }
            _ => logic::Sort::Int,
        }))
    }

    fn first_order(&mut self, ty: Ty, span: Span) -> Result<logic::Sort> {
        match self.resolve(ty, span)? {
            HigherSort::First(sort) => Ok(sort),
            HigherSort::Relation(_) => error(span, "an array or a datatype cannot hold a relation"),
        }
    }

    fn declare(&mut self, name: Name<'a>, ty: Ty) -> usize {
        self.occurrences.insert(name.span, self.symbols.len());
        self.symbols.push((name, ty));
        self.symbols.len() - 1
    }

    fn bind(&mut self, name: Name<'a>, ty: Ty) {
        let symbol = self.declare(name, ty);
        self.bound.bind(name.text, symbol);
    }

    fn lookup(&mut self, name: Name<'a>) -> Ty {
        let bound = self.bound.get(name.text);
        let symbol = match bound.or(self.relations.get(name.text)).or(self.free.get(name.text)) {
            Some(symbol) => *symbol,
            None => {
                let ty = self.types.fresh();
                self.free.insert(name.text, self.symbols.len());
                self.declare(name, ty)
            }
        };
        self.occurrences.insert(name.span, symbol);
        self.symbols[symbol].1
    }

    /// Works one level deeper, and forgets the variables that are bound there.
    fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let outer = self.bound.mark();
        let result = check_depth(self.depth, span).and_then(|()| work(self));
        self.bound.leave(outer);
        self.depth -= 1;
        result
    }

    fn sort(&mut self, sort: Sort<'a>, may_refine: bool) -> Result<Ty> {
        self.nested(sort.span, |this| match *sort.kind {
            SortKind::Named("int") => Ok(INT),
            SortKind::Named(name) => match this.datatypes.get(name) {
                Some(ty) => Ok(*ty),
                None => error(sort.span, format!("unknown sort `{name}`")),
            },
            SortKind::Bool(None) => Ok(BOOL),
            SortKind::Bool(Some(refinement)) if may_refine => {
                this.expr(refinement, BOOL).map(|()| BOOL)
            }
            SortKind::Bool(Some(_)) => {
                error(sort.span, "only the result of a relation that `E` binds can be refined")
            }
            SortKind::Array(index, element) => {
                let sorts = [this.sort(index, false)?, this.sort(element, false)?];
                Ok(this.types.named(this.array, &sorts))
            }
            SortKind::Arrow(parameter, from, to) => {
                let from = this.sort(from, false)?;
                if may_refine {
                    this.bind(super::ast::parameter(parameter, sort), from);
                }
                let to = this.sort(to, may_refine)?;
                Ok(this.types.arrow(Label::None, from, to))
            }
        })
    }

    fn binders(&mut self, binders: &[Binder<'a>], may_refine: bool) -> Result<Vec<Ty>> {
        // Names that share a sort are not in scope in its refinement.
        let mut types = Vec::new();
        for group in binders.chunk_by(|a, b| a.1.zip(b.1).is_some_and(|(a, b)| a.span == b.span)) {
            let ty = match group[0].1 {
                Some(sort) => self.sort(sort, may_refine)?,
                None => self.types.fresh(),
            };
            group.iter().for_each(|(name, _)| self.bind(*name, ty));
            types.extend(group.iter().map(|_| ty));
        }
        Ok(types)
    }

    fn arrows(&mut self, parameters: &[Ty], result: Ty) -> Ty {
        parameters.iter().rfold(result, |to, from| self.types.arrow(Label::None, *from, to))
    }

    fn expr(&mut self, expr: Expr<'a>, expected: Ty) -> Result<()> {
        let actual = self.nested(expr.span, |this| this.infer(expr))?;
        self.types.unify(actual, expected).or_else(|_| {
            let [actual, expected] = self.types.show([actual, expected]);
            error(expr.span, format!("this has the sort `{actual}` but `{expected}` was expected"))
        })
    }

    fn all(&mut self, operands: &[Expr<'a>], expected: Ty, result: Ty) -> Result<Ty> {
        operands.iter().try_for_each(|operand| self.expr(*operand, expected)).map(|()| result)
    }

    fn infer(&mut self, expr: Expr<'a>) -> Result<Ty> {
        match *expr.kind {
            ExprKind::Number(_) => Ok(INT),
            ExprKind::Truth(_) => Ok(BOOL),
            ExprKind::Name(name) => Ok(self.lookup(name)),
            ExprKind::Function(name, operands) => self.function(name, operands),
            ExprKind::Negative(a) => self.all(&[a], INT, INT),
            ExprKind::Arithmetic(a, _, b) => self.all(&[a, b], INT, INT),
            ExprKind::Comparison(a, Comparison::Equal | Comparison::Unequal, b) => {
                let ty = self.types.fresh();
                self.all(&[a, b], ty, BOOL)
            }
            ExprKind::Comparison(a, _, b) => self.all(&[a, b], INT, BOOL),
            ExprKind::Apply(head, arguments) => {
                check_depth(self.depth + arguments.len(), expr.span)?;
                let (parameters, result) =
                    (self.types.fresh_many(arguments.len()), self.types.fresh());
                let ty = self.arrows(&parameters, result);
                self.expr(head, ty)?;
                arguments.iter().zip(parameters).try_for_each(|(each, ty)| self.expr(*each, ty))?;
                Ok(result)
            }
            ExprKind::Not(a) => self.all(&[a], BOOL, BOOL),
            ExprKind::And(parts) | ExprKind::Or(parts) => self.all(parts, BOOL, BOOL),
            ExprKind::Implies(a, b) => self.all(&[a, b], BOOL, BOOL),
            ExprKind::Exists(binders, body) | ExprKind::Forall(binders, body) => {
                self.binders(binders, matches!(expr.kind, ExprKind::Exists(..)))?;
                self.all(&[body], BOOL, BOOL)
            }
            ExprKind::Lambda(binders, body) => {
                let (parameters, result) = (self.binders(binders, false)?, self.types.fresh());
                self.expr(body, result)?;
                Ok(self.arrows(&parameters, result))
            }
        }
    }

    fn function(&mut self, name: Name<'a>, operands: &[Expr<'a>]) -> Result<Ty> {
        let (index, element) = (self.types.fresh(), self.types.fresh());
        let array = self.types.named(self.array, &[index, element]);
        let (parameters, result) = match (self.constructors.get(name.text), name.text) {
            (Some((id, fields)), _) => (fields.clone(), self.datatypes[id.datatype.index()]),
            (None, "select") => (vec![array, index], element),
            (None, "store") => (vec![array, index, element], array),
            (None, "const") => {
                self.indices.push((name.span, index));
                (vec![element], array)
            }
            (None, _) => return error(name.span, format!("unknown constructor `{}`", name.text)),
        };
        if parameters.len() != operands.len() {
            return error(
                name.span,
                format!("`{}` takes {}", name.text, counted(parameters.len(), "operand")),
            );
        }
        operands.iter().zip(parameters).try_for_each(|(each, ty)| self.expr(*each, ty))?;
        Ok(result)
    }
}
