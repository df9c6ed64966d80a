//! The checks on evidence that need no solver: sorts, scopes, and the termination of functions.

use hornpipe_logic::{Binder, ConstructorId, Function, Kind, Model, Op, Sort, System, Term, Var};

/// Checks that every formula is well sorted, and that every function that may be unfolded is
/// structurally recursive.
pub(crate) fn check(system: &System, model: &Model) -> Result<(), String> {
    let require = |holds: bool, name: &str, fault: &str| {
        if holds { Ok(()) } else { Err(format!("the definition of `{name}` {fault}")) }
    };
    let sorts = Sorts { system, functions: &model.functions.raw };
    if model.formulas.len() != system.predicates.len() {
        return Err("the model does not define exactly the predicates of the clauses".into());
    }
    for Function { name, parameters, result, body, property } in &model.functions {
        let plain = |term: &Term| !term.any(&mut |t| matches!(t.kind(), Kind::Quantified(..)));
        let declared = parameters.iter().all(|parameter| sorts.declared(&parameter.sort));
        let sorted =
            sorts.has(body, parameters, result) && sorts.has(property, parameters, &Sort::Bool);
        require(declared && sorted, name, "is ill-sorted")?;
        require(plain(body) && plain(property), name, "has a quantifier")?;
    }
    if let Some(reasons) = &model.reasons {
        crate::reasons::check(system, model, reasons)?;
    }
    for group in model.groups().into_iter().filter(|_| model.reasons.is_none()) {
        for function in &model.functions.raw[group.clone()] {
            let shrinks = function.is_structural(group.start.into(), &system.datatypes);
            require(shrinks, &function.name, "is not structurally recursive")?;
        }
    }
    for (predicate, formula) in system.predicates.iter().zip(&model.formulas) {
        require(
            sorts.has(formula, &predicate.parameters, &Sort::Bool),
            &predicate.name,
            "is ill-sorted",
        )?;
    }
    for joint in &model.joint {
        let declared = joint.predicates.iter().all(|id| id.index() < system.predicates.len());
        if !declared || !sorts.has(&joint.formula, &joint.parameters(system), &Sort::Bool) {
            return Err("a joint fact is ill-sorted".into());
        }
    }
    Ok(())
}

/// What terms may refer to.
pub(crate) struct Sorts<'a> {
    pub(crate) system: &'a System,
    pub(crate) functions: &'a [Function],
}

impl Sorts<'_> {
    /// Whether `term` is a term of `sort` whose free variables are among `scope`.
    pub(crate) fn has(&self, term: &Term, scope: &[Binder], sort: &Sort) -> bool {
        let in_scope = |var: &Var| scope.get(var.id as usize).is_some_and(|b| b.sort == var.sort);
        term.sort() == sort && term.vars().iter().all(in_scope) && !term.any(&mut |t| !self.top(t))
    }

    fn declared(&self, sort: &Sort) -> bool {
        match sort {
            Sort::Data(id) => id.index() < self.system.datatypes.len(),
            Sort::Array(sorts) => self.declared(&sorts.0) && self.declared(&sorts.1),
            _ => true,
        }
    }

    fn fields(&self, constructor: &ConstructorId) -> Option<&[Binder]> {
        let datatype = self.system.datatypes.get(constructor.datatype)?;
        Some(&datatype.constructors.get(constructor.index as usize)?.fields)
    }

    /// Whether the sorts of `term` and of its operands suit its operator.
    fn top(&self, term: &Term) -> bool {
        let sort = term.sort();
        let (op, operands) = match term.kind() {
            Kind::Bool(_) => return *sort == Sort::Bool,
            Kind::Int(_) => return *sort == Sort::Int,
            Kind::Var(var) => return var.sort == *sort && self.declared(sort),
            Kind::Quantified(_, _, body) => return *sort == Sort::Bool && body.sort() == sort,
            Kind::App(op, operands) => (op, operands.as_slice()),
        };
        let all = |wanted: Sort| operands.iter().all(|operand| *operand.sort() == wanted);
        let fit = |binders: &[Binder]| {
            operands.iter().map(Term::sort).eq(binders.iter().map(|b| &b.sort))
        };
        let maps = |array: &Sort, index: &Sort, element: &Sort| matches!(array, Sort::Array(sorts) if sorts.0 == *index && sorts.1 == *element);
        match (op, operands) {
            (Op::Not, [_]) | (Op::And | Op::Or, [_, _, ..]) => {
                *sort == Sort::Bool && all(Sort::Bool)
            }
            (Op::Ite, [test, a, b]) => {
                *test.sort() == Sort::Bool && a.sort() == sort && b.sort() == sort
            }
            (Op::Eq, [a, b]) => *sort == Sort::Bool && a.sort() == b.sort(),
            (Op::Le, [_, _]) => *sort == Sort::Bool && all(Sort::Int),
            (Op::Add, [_, _, ..]) | (Op::Mul | Op::Div | Op::Mod, [_, _]) => {
                *sort == Sort::Int && all(Sort::Int)
            }
            (Op::Select, [array, index]) => maps(array.sort(), index.sort(), sort),
            (Op::Store, [array, index, element]) => {
                array.sort() == sort && maps(sort, index.sort(), element.sort())
            }
            (Op::ConstArray, [element]) => matches!(sort, Sort::Array(s) if s.1 == *element.sort()),
            (Op::Construct(c), _) => {
                *sort == Sort::Data(c.datatype) && self.fields(c).is_some_and(fit)
            }
            (Op::Is(c), [_]) => {
                *sort == Sort::Bool && all(Sort::Data(c.datatype)) && self.fields(c).is_some()
            }
            (Op::Field(c, index), [_]) => {
                let field = self.fields(c).and_then(|fields| fields.get(*index as usize));
                all(Sort::Data(c.datatype)) && field.is_some_and(|field| field.sort == *sort)
            }
            (Op::Call(id), _) => self
                .functions
                .get(id.index())
                .is_some_and(|f| f.result == *sort && fit(&f.parameters)),
            // Z3 knows the sorts of these, and rejects a wrong use.
            (Op::Theory(_), _) => true,
            _ => false,
        }
    }
}
