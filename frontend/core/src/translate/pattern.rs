//! Pattern matching.

use std::collections::BTreeMap;

use hornpipe_logic::Term;

use super::Translator;
use super::path::{Exit, Path};
use super::shapes::Node;
use super::state::Cell;
use super::value::Value;
use crate::{Arm, ConstructorId, Pattern, VarId};

/// Paths that reach an arm are kept apart, as each knows something of the value, up to this many.
const PATH_LIMIT: usize = 8;

/// A match that has not failed so far.
#[derive(Clone)]
struct Attempt {
    path: Path,
    /// What must hold besides. Tests are collected so that the path splits on them only once.
    tests: Vec<Term>,
    bindings: BTreeMap<VarId, Value>,
}

impl Translator<'_> {
    /// The exits of the arms, and the paths on which none matches.
    pub(super) fn arms(
        &mut self,
        arms: &[Arm],
        value: &Value,
        node: Node,
        mut path: Path,
    ) -> (Vec<Exit>, Vec<Path>) {
        let mark = self.mark(&mut path);
        let (mut exits, mut unmatched) = (Vec::new(), vec![path]);
        for arm in arms {
            if unmatched.len() > PATH_LIMIT {
                unmatched = Vec::from_iter(self.join_paths(&mark, unmatched));
            }
            let mut matched = Vec::new();
            for path in std::mem::take(&mut unmatched) {
                matched.extend(self.try_arm(arm, value, node, path, &mut unmatched));
            }
            if let Some(Exit { value: bound, path }) = self.join(&mark, matched) {
                self.values
                    .extend(arm.pattern.variables().into_iter().zip(bound.parts().iter().cloned()));
                exits.extend(self.exits(arm.body, path));
            }
        }
        (exits, unmatched)
    }

    /// The paths on which the arm is taken, each with the values of its variables.
    fn try_arm(
        &mut self,
        arm: &Arm,
        value: &Value,
        node: Node,
        path: Path,
        failed: &mut Vec<Path>,
    ) -> Vec<Exit> {
        let attempt = Attempt { path, tests: vec![], bindings: BTreeMap::new() };
        let mut taken = Vec::new();
        for attempt in self.pattern(&arm.pattern, value, node, attempt, failed) {
            let Some(Attempt { path, bindings, .. }) = self.settle(attempt, failed) else {
                continue;
            };
            let (holds, fails) = match arm.guard {
                Some(guard) => {
                    self.values.extend(bindings.clone());
                    self.condition(guard, path)
                }
                None => (Some(path), None),
            };
            failed.extend(fails);
            taken.extend(holds.map(|path| Exit { value: bindings.into_values().collect(), path }));
        }
        taken
    }

    /// Splits the path on the attempt's tests.
    fn settle(&mut self, attempt: Attempt, failed: &mut Vec<Path>) -> Option<Attempt> {
        let (holds, fails) = self.branch(&Term::and(attempt.tests), attempt.path);
        failed.extend(fails);
        Some(Attempt { path: holds?, tests: vec![], bindings: attempt.bindings })
    }

    fn pattern(
        &mut self,
        pattern: &Pattern,
        value: &Value,
        node: Node,
        mut attempt: Attempt,
        failed: &mut Vec<Path>,
    ) -> Vec<Attempt> {
        match pattern {
            Pattern::Any => {}
            Pattern::Bind(var, inner) => {
                attempt.bindings.insert(*var, value.clone());
                return self.pattern(inner, value, node, attempt, failed);
            }
            Pattern::Literal(literal) => {
                let expected = self.literal(literal, &mut attempt.path);
                attempt.tests.push(self.equal(node, value, &expected, &mut attempt.path));
            }
            Pattern::Range(low, high) => {
                attempt
                    .tests
                    .extend([Term::int(*low).le(value.term()), value.term().le(&Term::int(*high))]);
            }
            Pattern::Tuple(parts) => {
                let nodes = self.flow.shapes.parts(node);
                return self.parts(parts, &nodes, attempt, failed, |_, i, _| value[i].clone());
            }
            Pattern::Construct(constructor, fields) => {
                let Some((block, attempt)) =
                    self.expose(node, value, *constructor, attempt, failed)
                else {
                    return vec![];
                };
                let nodes = self.flow.shapes.fields(node, *constructor);
                return self.parts(fields, &nodes, attempt, failed, |this, field, path| {
                    this.field(node, *constructor, &block, field, path)
                });
            }
            Pattern::Array(elements) => {
                attempt.tests.push(value[0].term().equals(&Term::int(elements.len())));
                let Some(attempt) = self.settle(attempt, failed) else { return vec![] };
                let nodes = vec![self.flow.shapes.part(node, 0); elements.len()];
                return self.parts(elements, &nodes, attempt, failed, |this, index, path| {
                    this.read(&Cell::array(node, value, Some(&Term::int(index))), path)
                });
            }
            Pattern::Or(left, right) => {
                let Some(attempt) = self.settle(attempt, failed) else { return vec![] };
                let mut not_left = Vec::new();
                let tried = self.pattern(left, value, node, attempt.clone(), &mut not_left);
                let mut found: Vec<_> =
                    tried.into_iter().filter_map(|a| self.settle(a, &mut not_left)).collect();
                for path in not_left {
                    found.extend(self.pattern(
                        right,
                        value,
                        node,
                        Attempt { path, ..attempt.clone() },
                        failed,
                    ));
                }
                return found;
            }
        }
        vec![attempt]
    }

    fn parts(
        &mut self,
        patterns: &[Pattern],
        nodes: &[Node],
        attempt: Attempt,
        failed: &mut Vec<Path>,
        part: impl Fn(&mut Self, usize, &mut Path) -> Value,
    ) -> Vec<Attempt> {
        let mut attempts = vec![attempt];
        for (position, (pattern, node)) in patterns.iter().zip(nodes).enumerate() {
            if let Pattern::Any = pattern {
                continue;
            }
            for mut attempt in std::mem::take(&mut attempts) {
                let value = part(self, position, &mut attempt.path);
                attempts.extend(self.pattern(pattern, &value, *node, attempt, failed));
            }
        }
        attempts
    }

    /// Goes on with the block of `value`, where `wanted` is its constructor.
    fn expose(
        &mut self,
        node: Node,
        value: &Value,
        wanted: ConstructorId,
        mut attempt: Attempt,
        failed: &mut Vec<Path>,
    ) -> Option<(Value, Attempt)> {
        if !self.is_recursive(node) {
            attempt.tests.push(self.has_constructor(node, value, wanted));
            if self.layouts.is_mutable(wanted) {
                attempt = self.settle(attempt, failed)?;
            }
            return Some((self.block(node, value, wanted, &mut attempt.path), attempt));
        }
        // Until the tests are settled, `value` may be a placeholder that has no constructor.
        let Attempt { mut path, tests, bindings } = self.settle(attempt, failed)?;
        let possible: Vec<_> = match path.view(value) {
            Some(view) => vec![view.constructor],
            // A path for each constructor, at each arm, would be too many.
            None if self.flow.shapes.constructors(node).len() > PATH_LIMIT => {
                let (holds, fails) = self.branch(&self.is_tagged(node, value, wanted), path);
                failed.extend(fails);
                path = holds?;
                vec![wanted]
            }
            None => self.flow.shapes.constructors(node).collect(),
        };
        let mut found = None;
        for (constructor, mut path) in possible.iter().zip(self.fork(path, possible.len())) {
            let block = self.block(node, value, *constructor, &mut path);
            if *constructor == wanted {
                found = Some((block, path));
            } else {
                failed.push(path);
            }
        }
        found.map(|(block, path)| (block, Attempt { path, tests, bindings }))
    }
}
