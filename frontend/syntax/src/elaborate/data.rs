//! Tuples, lists, arrays, constructors and records.

use hornpipe_core::{DataId, ExprId, ExprKind};
use hornpipe_logic::Diagnostic;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Elaborator;
use crate::infer::{ARRAY, CONS, Constructor, NIL, Shape, Ty, UNIT};
use crate::ocaml::ast::{self, ExprKind as Syntax, Path};
use crate::{Result, counted, distinct};

/// A long list is built in pieces of this length, so that its expression stays shallow.
const LIST_PIECE: usize = 64;

impl<'a> Elaborator<'a> {
    pub(super) fn tuple_expr(&mut self, parts: &[ast::Expr<'a>], expected: Ty) -> Result<ExprId> {
        let types = self.types().fresh_many(parts.len());
        let ty = self.types().tuple(&types);
        self.expect(ty, expected)?;
        let parts = parts.iter().zip(types).map(|(part, ty)| self.expr(*part, ty)).try_collect()?;
        Ok(self.build(ExprKind::Tuple(parts), ty))
    }

    /// A list or array type with a fresh element type, which is returned second.
    pub(super) fn container(&mut self, container: DataId) -> (Ty, Ty) {
        let element = self.types().fresh();
        (self.types().named(container, &[element]), element)
    }

    fn elements(
        &mut self,
        container: DataId,
        elements: &[ast::Expr<'a>],
        expected: Ty,
    ) -> Result<Vec<ExprId>> {
        let (ty, element) = self.container(container);
        self.expect(ty, expected)?;
        elements.iter().map(|each| self.expr(*each, element)).collect()
    }

    pub(super) fn array(&mut self, elements: &[ast::Expr<'a>], expected: Ty) -> Result<ExprId> {
        let elements = self.elements(ARRAY, elements, expected)?;
        Ok(self.build(ExprKind::Array(elements), expected))
    }

    pub(super) fn list(
        &mut self,
        elements: &[ast::Expr<'a>],
        tail: Option<ast::Expr<'a>>,
        expected: Ty,
    ) -> Result<ExprId> {
        let elements = self.elements(DataId::LIST, elements, expected)?;
        let mut list = match tail {
            Some(tail) => self.expr(tail, expected)?,
            None => self.build(ExprKind::Construct(NIL, Vec::new()), expected),
        };
        let mut pieces = Vec::new();
        for (built, element) in elements.into_iter().rev().enumerate() {
            if built > 0 && built % LIST_PIECE == 0 {
                list = self.share("tail", list, &mut pieces);
            }
            list = self.build(ExprKind::Construct(CONS, vec![element, list]), expected);
        }
        Ok(self.let_in(pieces, list))
    }

    /// The constructor that `path` names, preferring one of the expected type.
    pub(super) fn find_constructor(
        &mut self,
        path: Path<'a>,
        expected: Ty,
    ) -> Result<&'a Constructor<'a>> {
        // Exceptions of one name may be many, so only the scope can tell them apart.
        match self.types().shape(expected) {
            Shape::Named(id, _)
                if id != DataId::EXN
                    && path.modules.is_empty()
                    && let Some(constructor) = self.types().constructor_named(id, path.name) =>
            {
                Ok(constructor)
            }
            _ => self.find("constructor", path, |scope| &scope.constructors),
        }
    }

    pub(super) fn wrong_arity<T>(&self, path: Path, wanted: usize, given: usize) -> Result<T> {
        let wanted = counted(wanted, "argument");
        self.error(format!("the constructor `{path}` takes {wanted} but is given {given}"))
    }

    pub(super) fn constructor_expr(
        &mut self,
        path: Path<'a>,
        argument: Option<ast::Expr<'a>>,
        expected: Ty,
    ) -> Result<ExprId> {
        let constructor = self.find_constructor(path, expected)?;
        let (ty, fields) = self.types().instantiate_constructor(constructor);
        let arguments = match argument.map(|argument| *argument.kind) {
            Some(Syntax::Tuple(parts @ [_, ..])) if fields.len() > 1 => parts,
            _ => argument.as_slice(),
        };
        if arguments.len() != fields.len() {
            return self.wrong_arity(path, fields.len(), arguments.len());
        }
        self.expect(ty, expected)?;
        if constructor.inline.is_some() {
            let block = self.expr_or_inline_record(arguments[0], fields[0])?;
            return Ok(self.build(self.kind(block).clone(), ty));
        }
        let arguments = arguments.iter().zip(fields).map(|(each, ty)| self.argument(*each, ty));
        let mut arguments: Vec<_> = arguments.try_collect()?;
        arguments.extend(constructor.stamp.map(|stamp| self.var(stamp)));
        Ok(self.build(ExprKind::Construct(constructor.id, arguments), ty))
    }

    /// The record that has these fields: the expected one, or else the latest that fits them. A
    /// record that is `complete` has no others.
    pub(super) fn find_record(
        &mut self,
        labels: &[Path<'a>],
        expected: Ty,
        complete: bool,
    ) -> Result<&'a Constructor<'a>> {
        distinct(
            "field",
            labels.iter().map(|path| ast::Name { text: path.name, span: path.span }),
        )?;
        let qualified = labels.iter().find(|path| !path.modules.is_empty());
        let record = match *self.types().constructors_of(expected) {
            [record] if record.name.is_none() => {
                if let Some(path) = qualified {
                    self.find("field", *path, |scope| &scope.fields)?;
                }
                record
            }
            _ => {
                let candidates =
                    self.find("field", *qualified.unwrap_or(&labels[0]), |scope| &scope.fields)?;
                let types = self.types();
                let mut fitting = candidates.iter().rev().filter(|record| {
                    labels.iter().all(|path| types.position(record, path.name).is_some())
                });
                let is_exact = |record: &&&Constructor| record.fields.len() == labels.len();
                let best = fitting.next().map(|latest| match !complete || is_exact(&latest) {
                    true => latest,
                    false => fitting.find(is_exact).unwrap_or(latest),
                });
                *best.or(candidates.last()).expect("a field in scope has a record")
            }
        };
        match labels.iter().find(|path| self.types().position(record, path.name).is_none()) {
            Some(stray) => {
                let ty = self.draft.types.declarations[record.owner].name;
                Err(Diagnostic::new(
                    stray.span,
                    format!("the record `{ty}` has no field `{stray}`"),
                ))
            }
            None => Ok(record),
        }
    }

    pub(super) fn record(
        &mut self,
        base: Option<ast::Expr<'a>>,
        given: &[(Path<'a>, ast::Expr<'a>)],
        expected: Ty,
    ) -> Result<ExprId> {
        let base = base.map(|base| self.record_operand(base)).transpose()?;
        let hint = match (self.types().shape(expected), base) {
            (Shape::Unknown(_), Some(base)) => self.type_of(base),
            _ => expected,
        };
        let labels: Vec<_> = given.iter().map(|(label, _)| *label).collect();
        let record = self.find_record(&labels, hint, base.is_none())?;
        let (ty, types) = self.types().instantiate_constructor(record);
        self.expect(ty, expected)?;
        if record.is_mutable() {
            self.allocations.insert(self.here);
        }

        let mut bindings = Vec::new();
        let base = match base {
            Some(base) => {
                let (base_type, kept) = self.types().instantiate_constructor(record);
                self.agree("the record before `with`", self.type_of(base), base_type)?;
                Some((self.share("record", base, &mut bindings), kept))
            }
            None => None,
        };
        let given: FxHashMap<_, _> = given.iter().map(|(path, value)| (path.name, value)).collect();
        let mut fields = Vec::new();
        for (position, (field, ty)) in record.fields.iter().zip(types).enumerate() {
            let label = field.label.unwrap_or_default();
            fields.push(match (given.get(label), &base) {
                (Some(value), _) => self.argument(**value, ty)?,
                (None, Some((base, kept))) => {
                    self.agree(&format!("the field `{label}`"), kept[position], ty)?;
                    self.build(ExprKind::GetField(*base, record.id, position), ty)
                }
                (None, None) => return self.error(format!("the field `{label}` has no value")),
            });
        }
        let built = self.build(ExprKind::Construct(record.id, fields), ty);
        Ok(self.let_in(bindings, built))
    }

    fn record_operand(&mut self, record: ast::Expr<'a>) -> Result<ExprId> {
        let ty = self.types().fresh();
        self.expr_or_inline_record(record, ty)
    }

    /// The block, its record, and the position and type of the field in `block.label`.
    fn field(
        &mut self,
        syntax: ast::Expr<'a>,
        label: Path<'a>,
    ) -> Result<(ExprId, &'a Constructor<'a>, usize, Ty)> {
        let block = self.record_operand(syntax)?;
        let record = self.find_record(&[label], self.type_of(block), false)?;
        let position = self.types().position(record, label.name);
        let position = position.expect("the record was found by this field");
        let alone = Constructor { fields: &record.fields[position..=position], ..*record };
        let (ty, fields) = self.types().instantiate_constructor(&alone);
        self.at(syntax.span, |this| this.expect(this.type_of(block), ty))?;
        Ok((block, record, position, fields[0]))
    }

    pub(super) fn get_field(&mut self, block: ast::Expr<'a>, label: Path<'a>) -> Result<ExprId> {
        let (block, record, position, ty) = self.field(block, label)?;
        Ok(self.build(ExprKind::GetField(block, record.id, position), ty))
    }

    pub(super) fn set_field(
        &mut self,
        block: ast::Expr<'a>,
        label: Path<'a>,
        value: ast::Expr<'a>,
    ) -> Result<ExprId> {
        let (block, record, field, ty) = self.field(block, label)?;
        if !record.fields[field].mutable {
            return self.error(format!("the field `{label}` is not mutable"));
        }
        let value = self.argument(value, ty)?;
        Ok(self.build(ExprKind::SetField { block, constructor: record.id, field, value }, UNIT))
    }
}
