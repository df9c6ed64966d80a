//! Makes blocks, tests them, and reads and writes their fields.

use hornpipe_logic::heap::nil;
use hornpipe_logic::pointer::{Access, Action, Operation, Place};
use hornpipe_logic::{CheckId, Term};

use super::graph::{Field, Path};
use super::layout::Layout;
use super::value::{Functions, Kind, Value};
use super::{Result, Specialiser};
use crate::{ConstructorId, ExprId, TypeId};

impl Specialiser<'_> {
    pub(super) fn construct(
        &mut self,
        site: ExprId,
        ty: TypeId,
        constructor: ConstructorId,
        mut parts: Vec<Value>,
        path: &mut Path,
    ) -> Result<Value> {
        if let Layout::Cell { .. } = self.layouts.of(ty) {
            if parts.is_empty() {
                return self.only_constant(constructor).map(|nil| Value::of_term(ty, nil));
            }
            let (record, fields) = (self.layouts.record(ty, constructor), self.flatten_all(&parts));
            let (cell, mut address) = self.fresh(ty);
            self.graph.perform(Operation::Allocate(address.remove(0), record, fields), path);
            return Ok(cell);
        }
        if self.lessons.forgotten.contains(&site) {
            self.flatten_all(&parts);
            return Ok(Value { ty, kind: Kind::Unknown });
        }
        let declared = &self.source.types[constructor].fields;
        for (part, _) in parts.iter_mut().zip(declared).filter(|(_, field)| field.mutable) {
            let field = self.graph.fields.push(Field { site, ty: part.ty, name: "".into() });
            path.fields.insert(field, self.flatten(part));
            part.kind = Kind::Field(field);
        }
        Ok(Value { ty, kind: Kind::Block(Some(constructor), parts.into()) })
    }

    /// The term for a constant of a type of cells.
    fn only_constant(&self, constant: ConstructorId) -> Result<Term> {
        match self.layouts.constructors(constant.data).0.len() {
            1 => Ok(nil()),
            _ => Err(self.refuse("a type of cells with several constant constructors")),
        }
    }

    /// Whether `value` has `constructor`. Of a cell it says only that it is some block.
    pub(super) fn has_constructor(
        &mut self,
        value: &Value,
        constructor: ConstructorId,
        path: &mut Path,
    ) -> Result<Term> {
        let is_constant = self.source.types[constructor].fields.is_empty();
        Ok(match (&value.kind, self.layouts.of(value.ty)) {
            (Kind::Block(known, _), _) => (*known == Some(constructor)).into(),
            _ if self.source.types.datatypes[constructor.data].constructors.len() == 1 => {
                true.into()
            }
            (Kind::Term(term), Layout::Data(datatype)) => term.is(constructor.in_logic(datatype)),
            (Kind::Term(_), Layout::Cell { has_nil: false }) => true.into(),
            (Kind::Term(term), _) if is_constant => term.equals(&self.only_constant(constructor)?),
            (Kind::Term(term), _) => term.equals(&nil()).not(),
            _ => self.graph.any_truth(path),
        })
    }

    /// The path on which a cell is of the kind that `constructor` makes, and those on which it is not.
    pub(super) fn switch(
        &mut self,
        cell: &Value,
        constructor: ConstructorId,
        check: Option<CheckId>,
        path: Path,
    ) -> Result<(Path, Vec<Path>)> {
        let (matching, mut others) = (self.graph.after(&path), Vec::new());
        let mut cases = Vec::new();
        for kind in self.layouts.constructors(constructor.data).1 {
            others.extend((kind != constructor).then(|| self.graph.after(&path)));
            let next = others.last().filter(|_| kind != constructor).unwrap_or(&matching);
            cases.push((self.layouts.record(cell.ty, kind), next.point));
        }
        let access = self.access(cell, check)?;
        self.graph.end(Action::Switch(access, cases), path);
        Ok((matching, others))
    }

    pub(super) fn access(&mut self, cell: &Value, check: Option<CheckId>) -> Result<Access> {
        let check = check.ok_or_else(|| {
            self.refuse("a term that looks into a cell for which its formula has no `|->`")
        })?;
        Ok(Access { address: self.flatten(cell).remove(0), check })
    }

    /// The places that hold a field of a cell. If there are none, the cell is used all the same.
    fn places(
        &mut self,
        cell: &Value,
        constructor: ConstructorId,
        field: usize,
        check: Option<CheckId>,
        path: &mut Path,
    ) -> Result<Vec<Place>> {
        let (access, record) =
            (self.access(cell, check)?, self.layouts.record(cell.ty, constructor));
        let positions = self.layouts.positions(cell.ty, constructor, field);
        if positions.is_empty() {
            self.graph.step(|next| Action::Switch(access.clone(), vec![(record, next)]), path);
        }
        Ok(positions
            .map(|field| Place { cell: access.clone(), record: Some(record), field })
            .collect())
    }

    /// A field of `block`, which has `constructor`.
    pub(super) fn read(
        &mut self,
        block: &Value,
        constructor: ConstructorId,
        field: usize,
        check: Option<CheckId>,
        path: &mut Path,
    ) -> Result<Value> {
        let ty = self.layouts.fields(block.ty, constructor)[field];
        Ok(match (&block.kind, self.layouts.of(block.ty)) {
            (Kind::Block(known, parts), _) if *known == Some(constructor) => {
                self.content(&parts[field], path)
            }
            (Kind::Term(address), Layout::Link(..)) => Value::of_term(ty, address.clone()),
            (Kind::Term(term), Layout::Data(datatype)) => {
                let all = constructor.in_logic(datatype).fields_of(term, &self.layouts.datatypes);
                let positions = self.layouts.positions(block.ty, constructor, field);
                self.assemble(ty, &mut all[positions].iter().cloned())
            }
            (Kind::Term(address), Layout::Cell { .. })
                if let Some(all) = self.described(address, block.ty, constructor) =>
            {
                let positions = self.layouts.positions(block.ty, constructor, field);
                self.assemble(ty, &mut all[positions].iter().cloned())
            }
            (_, Layout::Cell { .. }) => {
                let (value, vars) = self.fresh(ty);
                for (var, place) in
                    vars.into_iter().zip(self.places(block, constructor, field, check, path)?)
                {
                    self.graph.perform(Operation::Load(var, place), path);
                }
                value
            }
            _ => self.arbitrary(ty, Functions::Unknown, path),
        })
    }

    /// What a `|->` of the present formula says that the cell at `address` holds.
    fn described(&mut self, address: &Term, ty: TypeId, kind: ConstructorId) -> Option<Vec<Term>> {
        let cell = self.graph.described.iter().find(|cell| cell.address == *address)?;
        (cell.record == self.layouts.record(ty, kind)).then(|| cell.fields.clone())
    }

    /// What a part of a known block holds now.
    pub(super) fn content(&mut self, part: &Value, path: &Path) -> Value {
        match part.kind {
            Kind::Field(field) => self.assemble(part.ty, &mut path.contents(&[field]).into_iter()),
            _ => part.clone(),
        }
    }

    pub(super) fn write(
        &mut self,
        block: &Value,
        constructor: ConstructorId,
        field: usize,
        value: &Value,
        check: Option<CheckId>,
        path: &mut Path,
    ) -> Result<()> {
        let terms = self.flatten(value);
        if let Layout::Cell { .. } = self.layouts.of(block.ty) {
            for (place, term) in
                self.places(block, constructor, field, check, path)?.into_iter().zip(terms)
            {
                self.graph.perform(Operation::Store(place, term), path);
            }
        } else if let Kind::Block(_, parts) = &block.kind
            && let Some(Value { kind: Kind::Field(field), .. }) = parts.get(field)
        {
            self.graph.written.insert(*field);
            path.fields.insert(*field, terms);
        }
        Ok(())
    }
}
