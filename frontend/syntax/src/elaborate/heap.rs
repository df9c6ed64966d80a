//! Heap formulas, as disjunctions of symbolic heaps.

use hornpipe_core::{
    ExprId, ExprKind, Formula, Instance, Literal, PointsTo, Primitive, SymbolicHeap,
};
use hornpipe_logic::{Diagnostic, Span};
use itertools::Itertools;

use super::Elaborator;
use super::formula::{ClauseState, Polarity};
use super::interference::{Role, Term};
use super::predicate::Inductive;
use crate::infer::{Constructor, Shape, Ty};
use crate::ocaml::ast::{self, ExprKind as Syntax, Label, Logic, Name, Path, Quantifier};
use crate::{Result, counted};

/// How many cases a formula may have once its disjunctions are multiplied out.
const MAX_CASES: usize = 256;

/// A formula, and whether it speaks of cells. If not, `&&` may add it to one that does.
pub(super) struct Cases {
    pub each: Formula,
    is_spatial: bool,
}

impl Cases {
    fn only(case: SymbolicHeap, is_spatial: bool) -> Self {
        Self { each: vec![case], is_spatial }
    }

    pub(super) fn truth() -> Self {
        Self::only(SymbolicHeap::default(), false)
    }

    fn facts(facts: Vec<ExprId>) -> Self {
        Self::only(SymbolicHeap { facts, ..SymbolicHeap::default() }, false)
    }
}

/// The formulas that a connective or a quantifier is applied to.
pub(super) fn subformulas(formula: ast::Expr) -> Vec<ast::Expr> {
    match *formula.kind {
        Syntax::Infix(a, Name { text: "&&" | "||", .. }, b)
        | Syntax::Logic(Logic::Implies(a, b) | Logic::Equivalent(a, b) | Logic::Separate(a, b)) => {
            vec![a, b]
        }
        Syntax::Logic(Logic::Not(a) | Logic::Quantified(_, _, a)) => vec![a],
        Syntax::If(test, yes, Some(no)) => vec![test, yes, no],
        _ => Vec::new(),
    }
}

/// The name that a formula applies, and the arguments, of which there may be none.
pub(super) fn application_in<'a>(
    formula: ast::Expr<'a>,
) -> Option<(Path<'a>, &'a [ast::Argument<'a>])> {
    match *formula.kind {
        Syntax::Variable(path) => Some((path, &[])),
        Syntax::Apply(ast::Expr { kind: Syntax::Variable(path), .. }, given) => {
            Some((*path, given))
        }
        _ => None,
    }
}

/// Whether `test` holds of a formula or of any that it is made of.
pub(super) fn any_part<'a>(
    formula: ast::Expr<'a>,
    mut test: impl FnMut(ast::Expr<'a>) -> bool,
) -> bool {
    let mut pending = vec![formula];
    while let Some(part) = pending.pop() {
        if test(part) {
            return true;
        }
        pending.extend(subformulas(part));
    }
    false
}

fn is_existential(formula: ast::Expr) -> bool {
    matches!(formula.kind, Syntax::Logic(Logic::Quantified(Quantifier::Exists, ..)))
}

impl<'a> Elaborator<'a> {
    /// Whether a formula is `emp`, a `|->`, a `**`, or an inductive predicate with its arguments.
    pub(super) fn is_heap_atom(&mut self, formula: ast::Expr<'a>) -> bool {
        self.describes_cells(formula) || self.inductive_in(formula).is_some()
    }

    /// Like [`Self::is_heap_atom`], but not for a predicate that is pure.
    pub(super) fn describes_cells(&mut self, formula: ast::Expr<'a>) -> bool {
        match *formula.kind {
            Syntax::Logic(Logic::Separate(..) | Logic::PointsTo(..)) => true,
            Syntax::Variable(Path { modules: [], name: "emp", .. }) => {
                !self.context.scope.values.contains_key("emp")
            }
            _ => self.inductive_in(formula).is_some_and(|predicate| predicate.is_spatial),
        }
    }

    pub(super) fn misplaced_heap<T>(&self) -> Result<T> {
        self.error(
            "a heap formula or a recursive predicate cannot stand here: only `**`, `&&`, `||`, \
             `exists`, the branches of `if` and the right of `->` keep a formula monotone",
        )
    }

    /// Elaborates what is kept as data, and not as code.
    pub(super) fn as_data<T>(
        &mut self,
        state: &mut ClauseState,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let raises = self.context.raises;
        self.context.inside_data = true;
        let result = self.in_clause(state, work);
        (self.context.inside_data, self.context.raises) = (false, raises);
        result
    }

    /// Notes that `code`, which was written at `span`, must leave no trace.
    pub(super) fn data_term(&mut self, code: ExprId, span: Span) -> ExprId {
        self.terms.push(Term { code, span, role: Role::Data });
        code
    }

    /// A Boolean term. No search picks the witnesses of its quantifiers.
    pub(super) fn fact(&mut self, formula: ast::Expr<'a>) -> Result<ExprId> {
        self.formula(formula, Polarity::Both).map(|code| self.data_term(code, formula.span))
    }

    /// A whole formula, in which every `||` at the top starts a case.
    pub(super) fn heap_formula(&mut self, formula: ast::Expr<'a>) -> Result<Cases> {
        let Syntax::Infix(a, Name { text: "||", .. }, b) = *formula.kind else {
            return self.cases_of(formula);
        };
        self.at(formula.span, |this| {
            let (a, b) = (this.heap_formula(a)?, this.heap_formula(b)?);
            this.either(a, b)
        })
    }

    fn cases_of(&mut self, formula: ast::Expr<'a>) -> Result<Cases> {
        self.at(formula.span, |this| {
            if let Syntax::Infix(a, operator @ Name { text: "&&", .. }, b) = *formula.kind {
                let (a, b) = (this.cases_of(a)?, this.cases_of(b)?);
                return this.at(operator.span, |this| this.both(a, b));
            }
            if any_part(formula, |part| this.is_heap_atom(part)) {
                return this.structured(formula);
            }
            // An `exists` with a range is a loop. Any other leaves its variable to the case.
            match this.fact(formula) {
                Ok(fact) => Ok(Cases::facts(this.conjuncts(fact))),
                Err(_) if any_part(formula, is_existential) => this.structured(formula),
                Err(error) => Err(error),
            }
        })
    }

    /// Takes apart a chain such as `a < b < c`.
    pub(super) fn conjuncts(&self, fact: ExprId) -> Vec<ExprId> {
        let (mut facts, mut pending) = (Vec::new(), vec![fact]);
        while let Some(fact) = pending.pop() {
            match *self.kind(fact) {
                ExprKind::If(a, b, no) if self.is_false(no) => pending.extend([b, a]),
                _ => facts.push(fact),
            }
        }
        facts
    }

    fn is_false(&self, term: ExprId) -> bool {
        matches!(self.kind(term), ExprKind::Literal(Literal::Bool(false)))
    }

    /// A formula that is more than a term.
    fn structured(&mut self, formula: ast::Expr<'a>) -> Result<Cases> {
        match *formula.kind {
            Syntax::Infix(a, Name { text: "||", .. }, b) => {
                let (a, b) = (self.cases_of(a)?, self.cases_of(b)?);
                self.either(a, b)
            }
            Syntax::Logic(Logic::Separate(a, b)) => {
                let (a, b) = (self.cases_of(a)?, self.cases_of(b)?);
                Ok(Cases { is_spatial: true, ..self.product(a, b)? })
            }
            Syntax::Logic(Logic::Implies(test, yes)) => self.conditional_cases(test, yes, None),
            Syntax::If(test, yes, no @ Some(_)) => self.conditional_cases(test, yes, no),
            Syntax::Logic(Logic::Quantified(Quantifier::Exists, binders, body)) => {
                self.scoped(|this| this.existential(binders, body))
            }
            Syntax::Logic(Logic::PointsTo(address, contents)) => {
                let (mut case, address) = (SymbolicHeap::default(), self.operand(address, None)?);
                self.at(contents.span, |this| this.points_to(address, contents, &mut case))?;
                Ok(Cases::only(case, true))
            }
            _ => match (self.inductive_in(formula), application_in(formula)) {
                (Some(predicate), Some((path, given))) => self.instance(predicate, path, given),
                _ if self.describes_cells(formula) => {
                    Ok(Cases::only(SymbolicHeap::default(), true))
                }
                // This finds the part that is out of place.
                _ => self.fact(formula).map(|fact| Cases::facts(vec![fact])),
            },
        }
    }

    fn limited(&self, each: Formula, is_spatial: bool) -> Result<Cases> {
        if each.len() > MAX_CASES {
            return self.error(format!("this formula has more than {MAX_CASES} cases"));
        }
        Ok(Cases { each, is_spatial })
    }

    fn either(&self, a: Cases, b: Cases) -> Result<Cases> {
        self.limited(a.each.into_iter().chain(b.each).collect(), a.is_spatial || b.is_spatial)
    }

    /// `a && b`
    pub(super) fn both(&self, a: Cases, b: Cases) -> Result<Cases> {
        if a.is_spatial && b.is_spatial {
            return self.error(
                "`&&` cannot join two heap formulas, nor can two clauses; `**` says that their \
                 cells are distinct",
            );
        }
        self.product(a, b)
    }

    fn product(&self, a: Cases, b: Cases) -> Result<Cases> {
        let pairs = a.each.into_iter().cartesian_product(&b.each).take(MAX_CASES + 1);
        let each = pairs.map(|(mut case, other)| {
            case.existentials.extend(&other.existentials);
            case.cells.extend_from_slice(&other.cells);
            case.instances.extend_from_slice(&other.instances);
            case.facts.extend(&other.facts);
            case
        });
        self.limited(each.collect(), a.is_spatial || b.is_spatial)
    }

    /// `test && yes || not test && no`
    fn conditional_cases(
        &mut self,
        test: ast::Expr<'a>,
        yes: ast::Expr<'a>,
        no: Option<ast::Expr<'a>>,
    ) -> Result<Cases> {
        let test = self.fact(test)?;
        let (negation, yes) = (self.not(test), self.cases_of(yes)?);
        let no = no.map_or(Ok(Cases::truth()), |no| self.cases_of(no))?;
        let yes = self.product(Cases::facts(self.conjuncts(test)), yes)?;
        self.either(yes, self.product(Cases::facts(vec![negation]), no)?)
    }

    fn existential(&mut self, binders: &[ast::Binder<'a>], body: ast::Expr<'a>) -> Result<Cases> {
        let mut variables = Vec::new();
        for (name, annotation) in binders {
            let ty = self.binder_type(*annotation)?;
            variables.push(self.bind_name(*name, ty));
        }
        let mut cases = self.heap_formula(body)?;
        for case in &mut cases.each {
            case.existentials.splice(..0, variables.iter().copied());
        }
        Ok(cases)
    }

    /// A term that is not `_`.
    fn operand(&mut self, syntax: ast::Expr<'a>, ty: Option<Ty>) -> Result<ExprId> {
        let ty = ty.unwrap_or_else(|| self.types().fresh());
        self.argument(syntax, ty).map(|code| self.data_term(code, syntax.span))
    }

    /// A field or an argument. One that is `_` or left out gets a variable of its own.
    fn slot(
        &mut self,
        syntax: Option<ast::Expr<'a>>,
        (name, ty): (&str, Ty),
        case: &mut SymbolicHeap,
    ) -> Result<ExprId> {
        match syntax.filter(|syntax| !matches!(syntax.kind, Syntax::Logic(Logic::Wildcard))) {
            Some(syntax) => self.operand(syntax, Some(ty)),
            None => {
                let var = self.temporary(name, ty);
                case.existentials.push(var);
                Ok(self.var(var))
            }
        }
    }

    fn instance(
        &mut self,
        predicate: Inductive<'a>,
        path: Path,
        given: &[ast::Argument<'a>],
    ) -> Result<Cases> {
        let parameters = self.types().instantiate(predicate.parameters);
        let Shape::Tuple(types) = self.types().shape(parameters) else {
            unreachable!("the parameters of a predicate are typed as a tuple")
        };
        if given.len() != types.len() {
            let (wanted, given) = (counted(types.len(), "argument"), given.len());
            return self
                .error(format!("the predicate `{path}` takes {wanted} but is given {given}"));
        }
        let (mut case, mut arguments) = (SymbolicHeap::default(), Vec::new());
        for ((label, syntax), ty) in given.iter().zip(types) {
            if *label != Label::None {
                return Err(Diagnostic::new(syntax.span, "a predicate takes no labels"));
            }
            arguments.push(self.slot(Some(*syntax), ("any", *ty), &mut case)?);
        }
        case.instances.push(Instance { predicate: predicate.id, arguments });
        Ok(Cases::only(case, predicate.is_spatial))
    }

    fn points_to(
        &mut self,
        address: ExprId,
        contents: ast::Expr<'a>,
        case: &mut SymbolicHeap,
    ) -> Result<()> {
        let ty = self.type_of(address);
        let (constructor, fields) = match *contents.kind {
            Syntax::Record(None, given) => self.record_contents(given, ty)?,
            Syntax::Construct(path, Some(argument)) => {
                let constructor = self.find_constructor(path, ty)?;
                if constructor.id == self.library.constructor("Some") {
                    return self.points_through_option(address, argument, case);
                }
                (constructor, self.constructor_contents(constructor, path, argument, ty)?)
            }
            _ => {
                return self
                    .error("`|->` must be followed by a record, or a constructor with fields");
            }
        };
        self.described(ty);
        let names = constructor.fields.iter().map(|field| field.label.unwrap_or("any"));
        let fields =
            names.zip(fields).map(|(name, (syntax, ty))| self.slot(syntax, (name, ty), case));
        let fields = fields.try_collect()?;
        case.cells.push(PointsTo { address, constructor: constructor.id, fields });
        Ok(())
    }

    /// `x |-> Some contents` stands for `exists c. x = Some c && c |-> contents`.
    fn points_through_option(
        &mut self,
        option: ExprId,
        contents: ast::Expr<'a>,
        case: &mut SymbolicHeap,
    ) -> Result<()> {
        let ty = self.types().fresh();
        let (option_type, address) = (self.option_type(ty), self.slot(None, ("cell", ty), case)?);
        self.agree("this cell", option_type, self.type_of(option))?;
        let some = self.construct("Some", vec![address], option_type);
        let link = self.test(Primitive::Equal, option, some);
        self.draft.identities.insert(link);
        case.facts.push(link);
        self.at(contents.span, |this| this.points_to(address, contents, case))
    }

    /// The record of type `ty` that has these fields, and what is given for each of its own.
    fn record_contents(
        &mut self,
        given: &[(Path<'a>, ast::Expr<'a>)],
        ty: Ty,
    ) -> Result<(&'a Constructor<'a>, Fields<'a>)> {
        let labels: Vec<_> = given.iter().map(|(label, _)| *label).collect();
        let record = self.find_record(&labels, ty, false)?;
        let (built, types) = self.types().instantiate_constructor(record);
        self.agree("this cell", built, ty)?;
        let written = record.fields.iter().map(|field| {
            given.iter().find(|(path, _)| Some(path.name) == field.label).map(|(_, value)| *value)
        });
        Ok((record, written.zip(types).collect()))
    }

    fn constructor_contents(
        &mut self,
        constructor: &'a Constructor<'a>,
        path: Path,
        argument: ast::Expr<'a>,
        ty: Ty,
    ) -> Result<Fields<'a>> {
        let (built, types) = self.types().instantiate_constructor(constructor);
        self.agree("this cell", built, ty)?;
        let is_inline = constructor.inline.is_some();
        let given = match (*argument.kind, self.types().shape(built)) {
            (Syntax::Logic(Logic::Wildcard), Shape::Named(_, arguments)) if !types.is_empty() => {
                let types = self.types().field_types(constructor, arguments);
                return Ok(types.into_iter().map(|ty| (None, ty)).collect());
            }
            (Syntax::Record(None, given), _) if is_inline => {
                return self.record_contents(given, types[0]).map(|(_, fields)| fields);
            }
            _ if is_inline => return self.error(format!("`{path}` takes a record of its fields")),
            (Syntax::Tuple(parts), _) if types.len() > 1 => parts,
            _ => std::slice::from_ref(&argument),
        };
        if given.len() != types.len() {
            return self.wrong_arity(path, types.len(), given.len());
        }
        Ok(given.iter().copied().map(Some).zip(types).collect())
    }
}

/// What is written for each field of a cell, if anything, with the field's type.
type Fields<'a> = Vec<(Option<ast::Expr<'a>>, Ty)>;
