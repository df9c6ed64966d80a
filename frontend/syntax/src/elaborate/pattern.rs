//! Patterns.

use hornpipe_core::{DataId, ExprId, ExprKind, Pattern, Primitive, VarId};
use hornpipe_logic::Diagnostic;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Elaborator;
use super::draft::{arm, binder};
use super::scope::{Referent, Value};
use crate::infer::{ARRAY, CHAR, CONS, Constructor, INT, NIL, Scheme, Shape, Ty};
use crate::ocaml::ast::{self, Path, PatternKind as Syntax};
use crate::{Result, distinct, unsupported};

/// A variable that a pattern binds.
#[derive(Clone, Copy)]
pub(super) struct Bound<'a> {
    pub name: ast::Name<'a>,
    pub var: VarId,
    /// For `C _ as name`, the constructors that the value may have.
    constructors: &'a [&'a Constructor<'a>],
}

/// What a pattern brings besides its shape.
#[derive(Default)]
pub(super) struct Findings<'a> {
    pub bound: Vec<Bound<'a>>,
    /// The conditions under which its local exceptions are those of the present evaluation.
    pub tests: Vec<ExprId>,
}

/// The `e` of `Error _ as e`. OCaml gives it every type that its constructors could have, so a use
/// at another type than the matched value's must build the value again.
#[derive(Clone, Copy)]
pub(super) struct Alias<'a> {
    var: VarId,
    constructors: &'a [&'a Constructor<'a>],
}

/// Whether matching does nothing.
pub(super) fn is_trivial(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Any => true,
        Pattern::Tuple(parts) => parts.iter().all(is_trivial),
        _ => false,
    }
}

/// The patterns directly inside one.
pub(crate) fn subpatterns(pattern: &mut Pattern) -> Vec<&mut Pattern> {
    match pattern {
        Pattern::Any | Pattern::Literal(_) | Pattern::Range(..) => Vec::new(),
        Pattern::Bind(_, inner) => vec![inner],
        Pattern::Tuple(parts) | Pattern::Construct(_, parts) | Pattern::Array(parts) => {
            parts.iter_mut().collect()
        }
        Pattern::Or(left, right) => vec![left, right],
    }
}

/// Calls `visit` on each binder in a pattern.
pub(crate) fn for_each_binder(pattern: &mut Pattern, visit: &mut impl FnMut(&mut VarId)) {
    if let Pattern::Bind(var, _) = pattern {
        visit(var);
    }
    subpatterns(pattern).into_iter().for_each(|part| for_each_binder(part, visit));
}

impl<'a> Elaborator<'a> {
    /// Brings a monomorphic variable into scope.
    pub(super) fn bind_name(&mut self, name: ast::Name<'a>, ty: Ty) -> VarId {
        let var = self.declare_variable(name.text, ty, name.span);
        self.bring(&[Bound { name, var, constructors: &[] }]);
        var
    }

    /// Elaborates a pattern and brings its variables into scope.
    pub(super) fn bind_pattern(
        &mut self,
        pattern: ast::Pattern<'a>,
        expected: Ty,
    ) -> Result<Pattern> {
        let (pattern, bound) = self.pattern(pattern, expected)?;
        self.bring(&bound);
        Ok(pattern)
    }

    pub(super) fn bring(&mut self, bound: &[Bound<'a>]) {
        for &Bound { name, var, constructors } in bound {
            let ty = self.draft.variables[var].ty;
            let value = self.alias(Alias { var, constructors });
            let value = value.unwrap_or_else(|| self.value(ty.into(), Referent::Variable(var)));
            self.context.scope.values.insert(name.text, value);
        }
    }

    pub(super) fn pattern(
        &mut self,
        pattern: ast::Pattern<'a>,
        expected: Ty,
    ) -> Result<(Pattern, Vec<Bound<'a>>)> {
        match self.case_pattern(pattern, expected)? {
            (pattern, Findings { bound, tests }) if tests.is_empty() => Ok((pattern, bound)),
            _ => Err(unsupported(
                pattern.span,
                "a local exception outside the cases of `try` or `match`, or under `|`,",
            )),
        }
    }

    /// A pattern that can be followed by a guard.
    pub(super) fn case_pattern(
        &mut self,
        pattern: ast::Pattern<'a>,
        expected: Ty,
    ) -> Result<(Pattern, Findings<'a>)> {
        let mut found = Findings::default();
        let pattern = self.subpattern(pattern, expected, &mut found)?;
        if found.bound.len() > 1 {
            distinct("variable", found.bound.iter().map(|bound| bound.name))?;
        }
        Ok((pattern, found))
    }

    fn subpattern(
        &mut self,
        pattern: ast::Pattern<'a>,
        expected: Ty,
        found: &mut Findings<'a>,
    ) -> Result<Pattern> {
        self.at(pattern.span, |this| this.pattern_form(pattern, expected, found))
    }

    fn subpatterns(
        &mut self,
        patterns: &[ast::Pattern<'a>],
        types: impl IntoIterator<Item = Ty>,
        found: &mut Findings<'a>,
    ) -> Result<Vec<Pattern>> {
        patterns.iter().zip(types).map(|(each, ty)| self.subpattern(*each, ty, found)).collect()
    }

    fn matches(&mut self, ty: Ty, expected: Ty) -> Result<()> {
        self.agree("this pattern", ty, expected)
    }

    fn pattern_form(
        &mut self,
        pattern: ast::Pattern<'a>,
        expected: Ty,
        found: &mut Findings<'a>,
    ) -> Result<Pattern> {
        match *pattern.kind {
            Syntax::Any => Ok(Pattern::Any),
            Syntax::Variable(name) => Ok(self.named(name, Pattern::Any, expected, found)),
            Syntax::Alias(inner, name) => {
                let inner = self.subpattern(inner, expected, found)?;
                Ok(self.named(name, inner, expected, found))
            }
            Syntax::Constant(constant) => {
                let (literal, ty) = super::expr::literal(constant);
                self.matches(ty, expected).map(|()| Pattern::Literal(literal))
            }
            Syntax::Range(low, high) => {
                self.matches(CHAR, expected).map(|()| Pattern::Range(low, high))
            }
            Syntax::Tuple(parts) => {
                let types = self.types().fresh_many(parts.len());
                let ty = self.types().tuple(&types);
                self.matches(ty, expected)?;
                self.subpatterns(parts, types, found).map(Pattern::Tuple)
            }
            Syntax::List(elements, tail) => self.list_pattern(elements, tail, expected, found),
            Syntax::Array(elements) => {
                let (ty, element) = self.container(ARRAY);
                self.matches(ty, expected)?;
                self.subpatterns(elements, std::iter::repeat(element), found).map(Pattern::Array)
            }
            Syntax::Construct(path, argument) => {
                self.constructor_pattern(path, argument, expected, found)
            }
            Syntax::Record(fields) => self.record_pattern(fields, expected, found),
            Syntax::Or(left, right) => self.or_pattern(left, right, expected, found),
            Syntax::Annotated(inner, annotation) => {
                let ty = self.type_expr(annotation)?;
                self.matches(ty, expected)?;
                self.subpattern(inner, ty, found)
            }
            Syntax::Exception(_) => {
                Err(unsupported(self.here, "`exception` other than for a whole case of `match`"))
            }
        }
    }

    fn named(
        &mut self,
        name: ast::Name<'a>,
        inner: Pattern,
        ty: Ty,
        found: &mut Findings<'a>,
    ) -> Pattern {
        let var = self.declare_variable(name.text, ty, name.span);
        let constructors = self.rebuildable(&inner).unwrap_or_default();
        found.bound.push(Bound {
            name,
            var,
            constructors: self.arena.alloc_slice_copy(&constructors),
        });
        Pattern::Bind(var, Box::new(inner))
    }

    fn list_pattern(
        &mut self,
        elements: &[ast::Pattern<'a>],
        tail: Option<ast::Pattern<'a>>,
        expected: Ty,
        found: &mut Findings<'a>,
    ) -> Result<Pattern> {
        self.descend(elements.len())?;
        let (ty, element) = self.container(DataId::LIST);
        self.matches(ty, expected)?;
        let elements = self.subpatterns(elements, std::iter::repeat(element), found)?;
        let tail = match tail {
            Some(tail) => self.subpattern(tail, ty, found)?,
            None => Pattern::Construct(NIL, Vec::new()),
        };
        Ok(elements
            .into_iter()
            .rfold(tail, |tail, head| Pattern::Construct(CONS, vec![head, tail])))
    }

    fn constructor_pattern(
        &mut self,
        path: Path<'a>,
        argument: Option<ast::Pattern<'a>>,
        expected: Ty,
        found: &mut Findings<'a>,
    ) -> Result<Pattern> {
        let constructor = self.find_constructor(path, expected)?;
        let (ty, types) = self.types().instantiate_constructor(constructor);
        self.matches(ty, expected)?;
        let any = vec![Pattern::Any; constructor.fields.len()];
        let arguments = match argument.map(|argument| *argument.kind) {
            Some(Syntax::Tuple(parts @ [_, ..])) if types.len() > 1 => parts,
            _ => argument.as_slice(),
        };
        let mut fields = match argument.map(|argument| argument.kind) {
            Some(Syntax::Any) if constructor.inline.is_none() => any.clone(),
            _ if arguments.len() == types.len() => self.subpatterns(arguments, types, found)?,
            _ => return self.wrong_arity(path, types.len(), arguments.len()),
        };
        if let Some(stamp) = constructor.stamp {
            let carried = self.temporary("stamp", INT);
            let stamps = self.vars(&[carried, stamp]);
            fields.push(binder(carried));
            found.tests.push(self.test(Primitive::Equal, stamps[0], stamps[1]));
        }
        if constructor.inline.is_none() {
            return Ok(Pattern::Construct(constructor.id, fields));
        }
        // The record is the block itself, so its pattern has only to insist on the constructor.
        fn insist(record: &mut Pattern, any: &Pattern) {
            match record {
                Pattern::Any => *record = any.clone(),
                Pattern::Bind(_, inner) => insist(inner, any),
                Pattern::Or(left, right) => {
                    [left, right].into_iter().for_each(|side| insist(side, any))
                }
                _ => {}
            }
        }
        insist(&mut fields[0], &Pattern::Construct(constructor.id, any));
        Ok(fields.remove(0))
    }

    fn record_pattern(
        &mut self,
        given: &[(Path<'a>, ast::Pattern<'a>)],
        expected: Ty,
        found: &mut Findings<'a>,
    ) -> Result<Pattern> {
        let labels: Vec<_> = given.iter().map(|(label, _)| *label).collect();
        let record = self.find_record(&labels, expected, false)?;
        let (ty, types) = self.types().instantiate_constructor(record);
        self.matches(ty, expected)?;
        let given: FxHashMap<_, _> = given.iter().map(|(path, it)| (Some(path.name), it)).collect();
        let fields =
            record.fields.iter().zip(types).map(|(field, ty)| match given.get(&field.label) {
                Some(pattern) => self.subpattern(**pattern, ty, found),
                None => Ok(Pattern::Any),
            });
        Ok(Pattern::Construct(record.id, fields.try_collect()?))
    }

    fn or_pattern(
        &mut self,
        left: ast::Pattern<'a>,
        right: ast::Pattern<'a>,
        expected: Ty,
        found: &mut Findings<'a>,
    ) -> Result<Pattern> {
        let (left, mut ours) = self.pattern(left, expected)?;
        let (mut right, theirs) = self.pattern(right, expected)?;
        let twin = |among: &[Bound<'a>], name: ast::Name| {
            let found = among.iter().copied().find(|other| other.name.text == name.text);
            let message = || format!("the variable `{}` must be on both sides of `|`", name.text);
            found.ok_or_else(|| Diagnostic::new(name.span, message()))
        };
        theirs.iter().try_for_each(|their| twin(&ours, their.name).map(drop))?;
        for our in &mut ours {
            let their = twin(&theirs, our.name)?;
            let [a, b] = [their.var, our.var].map(|var| self.draft.variables[var].ty);
            self.at(their.name.span, |this| this.agree("this variable", a, b))?;
            for_each_binder(&mut right, &mut |var| {
                *var = if *var == their.var { our.var } else { *var }
            });
            our.constructors = match (our.constructors, their.constructors) {
                ([], _) | (_, []) => &[],
                (some, more) => self.arena.alloc_slice_copy(&[some, more].concat()),
            };
        }
        found.bound.extend(ours);
        Ok(Pattern::Or(Box::new(left), Box::new(right)))
    }

    /// The constructors that a pattern allows, if a copy would do as well as the value.
    fn rebuildable(&self, pattern: &Pattern) -> Option<Vec<&'a Constructor<'a>>> {
        match pattern {
            Pattern::Construct(id, _) => {
                let constructor = self.draft.types.constructor(*id);
                (!constructor.is_mutable() && constructor.inline.is_none())
                    .then(|| vec![constructor])
            }
            Pattern::Or(left, right) => {
                let mut constructors = self.rebuildable(left)?;
                constructors.extend(self.rebuildable(right)?);
                Some(constructors)
            }
            _ => None,
        }
    }

    /// The alias as a polymorphic value, if its constructors leave a parameter of the type free.
    fn alias(&mut self, alias: Alias<'a>) -> Option<Value<'a>> {
        let owner = alias.constructors.first()?.owner;
        let types = &mut self.draft.types;
        let Shape::Named(id, arguments) = types.shape(self.draft.variables[alias.var].ty) else {
            return None;
        };
        let fields = alias.constructors.iter().flat_map(|constructor| constructor.fields);
        let fixed: Vec<_> = fields.flat_map(|field| types.parts(field.ty)).collect();
        let (mut arguments, mut free) = (arguments.to_vec(), Vec::new());
        for (argument, parameter) in arguments.iter_mut().zip(types.declarations[owner].parameters)
        {
            if !fixed.contains(parameter) {
                *argument = types.rigid();
                free.push(*argument);
            }
        }
        let scheme = Scheme {
            variables: self.arena.alloc_slice_copy(&free),
            ty: types.named(id, &arguments),
        };
        (!free.is_empty()).then(|| self.value(scheme, Referent::Alias(alias)))
    }

    pub(super) fn use_alias(&mut self, alias: Alias<'a>, ty: Ty) -> ExprId {
        let expr = self.build(ExprKind::Var(alias.var), ty);
        self.aliases.push((expr, alias));
        expr
    }

    /// Once all types are known, rebuilds the aliased values that are used at another type.
    pub(super) fn convert_aliases(&mut self) {
        for (expr, alias) in std::mem::take(&mut self.aliases) {
            let (matched, used) = (self.draft.variables[alias.var].ty, self.type_of(expr));
            if self.types().unify(matched, used).is_err()
                && let Shape::Named(_, arguments) = self.types().shape(used)
            {
                self.replace(expr, |this, _| this.rebuild(alias, arguments, used));
            }
        }
    }

    fn rebuild(&mut self, alias: Alias<'a>, arguments: &[Ty], ty: Ty) -> ExprId {
        let mut arms = Vec::new();
        for constructor in alias.constructors {
            let types = self.types().field_types(constructor, arguments);
            let fields: Vec<_> = types.into_iter().map(|ty| self.temporary("field", ty)).collect();
            let copy = ExprKind::Construct(constructor.id, self.vars(&fields));
            let pattern =
                Pattern::Construct(constructor.id, fields.into_iter().map(binder).collect());
            arms.push(arm(pattern, self.build(copy, ty)));
        }
        arms.push(arm(Pattern::Any, self.build(ExprKind::Discard, ty)));
        let value = self.var(alias.var);
        self.match_with(value, arms)
    }
}
