//! Pattern matching, one test after another.

use hornpipe_logic::{CheckId, Term};

use super::compare::Cells;
use super::expression::Outcomes;
use super::graph::Path;
use super::value::{Environment, Functions, Kind, Value};
use super::{Result, Specialiser};
use crate::{Arm, ConstructorId, Pattern};

/// A match in progress.
#[derive(Default)]
pub(super) struct Matching {
    /// The check of its uses of cells.
    access: Option<CheckId>,
    /// The paths on which the present arm does not apply.
    failed: Vec<Path>,
}

/// A path on which a pattern matches, with its variables bound.
type Matched = (Path, Environment);

impl Specialiser<'_> {
    /// What the arms return, and the path on which none applies.
    pub(super) fn arms(
        &mut self,
        arms: &[Arm],
        value: &Value,
        access: Option<CheckId>,
        environment: &Environment,
        path: Path,
    ) -> Result<(Outcomes, Option<Path>)> {
        let (mut outcomes, mut unmatched) = (Vec::new(), Some(path));
        for arm in arms {
            let Some(path) = unmatched else { break };
            let mut matching = Matching { access, failed: Vec::new() };
            for (path, environment) in
                self.pattern(&arm.pattern, value, &mut matching, (path, environment.clone()))?
            {
                let [holds, fails] = match arm.guard {
                    Some(guard) => self.condition(guard, &environment, path)?,
                    None => [vec![path], Vec::new()],
                };
                matching.failed.extend(fails);
                if let Some(path) = self.meet(holds) {
                    outcomes.extend(self.evaluate(arm.body, &environment, path)?);
                }
            }
            unmatched = self.meet(matching.failed);
        }
        Ok((outcomes, unmatched))
    }

    pub(super) fn pattern(
        &mut self,
        pattern: &Pattern,
        value: &Value,
        matching: &mut Matching,
        (mut path, mut environment): Matched,
    ) -> Result<Vec<Matched>> {
        let condition = match (pattern, &value.kind) {
            (Pattern::Bind(var, inner), _) => {
                self.bind(*var, value.clone(), &mut environment);
                return self.pattern(inner, value, matching, (path, environment));
            }
            (Pattern::Or(left, right), _) => {
                let mut first = Matching { access: matching.access, failed: Vec::new() };
                let mut matched =
                    self.pattern(left, value, &mut first, (path, environment.clone()))?;
                if let Some(path) = self.meet(first.failed) {
                    matched.extend(self.pattern(right, value, matching, (path, environment))?);
                }
                return Ok(matched);
            }
            (Pattern::Literal(literal), _) => {
                let literal = self.literal(literal, value.ty);
                self.equal(value, &literal, Cells::ByAddress, &mut path)?
            }
            (Pattern::Range(low, high), Kind::Term(code)) => {
                Term::and([Term::int(*low).le(code), code.le(&Term::int(*high))])
            }
            (Pattern::Array(elements), Kind::Term(length)) => {
                length.equals(&Term::int(elements.len()))
            }
            (Pattern::Construct(constructor, _), _) => {
                self.has_constructor(value, *constructor, &mut path)?
            }
            _ => true.into(),
        };
        let (holds, fails) = self.graph.split(condition, path);
        matching.failed.extend(fails);
        let Some(mut path) = holds else { return Ok(Vec::new()) };
        let (parts, constructor) = match pattern {
            Pattern::Tuple(parts) | Pattern::Array(parts) => (&parts[..], None),
            Pattern::Construct(constructor, parts) => (&parts[..], Some(*constructor)),
            _ => (&[][..], None),
        };
        if let Some(constructor) = constructor.filter(|it| self.source.types.test_uses_cell(*it)) {
            let others;
            (path, others) = self.switch(value, constructor, matching.access, path)?;
            matching.failed.extend(others);
        }
        let mut matched = vec![(path, environment)];
        for (position, part) in
            parts.iter().enumerate().filter(|(_, it)| !matches!(it, Pattern::Any))
        {
            for (mut path, environment) in std::mem::take(&mut matched) {
                let inner = self.part(value, constructor, position, matching.access, &mut path)?;
                matched.extend(self.pattern(part, &inner, matching, (path, environment))?);
            }
        }
        Ok(matched)
    }

    fn part(
        &mut self,
        whole: &Value,
        constructor: Option<ConstructorId>,
        position: usize,
        access: Option<CheckId>,
        path: &mut Path,
    ) -> Result<Value> {
        match (constructor, &whole.kind) {
            (Some(constructor), _) => self.read(whole, constructor, position, access, path),
            (None, Kind::Block(_, parts)) => Ok(parts[position].clone()),
            (None, _) => {
                let element = self.layouts.types[whole.ty].parts()[0];
                Ok(self.arbitrary(element, Functions::Unknown, path))
            }
        }
    }
}
