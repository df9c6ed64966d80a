//! Names that are bound in nested scopes, for the readers.

use rustc_hash::FxHashMap;

/// What names stand for, where a later binding hides an earlier one.
#[derive(Debug)]
pub struct Bindings<'a, T> {
    /// Each binding, with the position of the one that it hides.
    stack: Vec<(&'a str, T, Option<usize>)>,
    innermost: FxHashMap<&'a str, usize>,
}

impl<T> Default for Bindings<'_, T> {
    fn default() -> Self {
        Self { stack: Vec::new(), innermost: FxHashMap::default() }
    }
}

impl<'a, T> Bindings<'a, T> {
    /// Binds `name` until [`Self::leave`].
    pub fn bind(&mut self, name: &'a str, meaning: T) {
        let hidden = self.innermost.insert(name, self.stack.len());
        self.stack.push((name, meaning, hidden));
    }

    /// What `name` stands for now.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.innermost.get(name).map(|position| &self.stack[*position].1)
    }

    /// The present state, for [`Self::leave`].
    pub fn mark(&self) -> usize {
        self.stack.len()
    }

    /// Undoes the bindings that were made since `mark`.
    pub fn leave(&mut self, mark: usize) {
        for (name, _, hidden) in self.stack.drain(mark..).rev() {
            match hidden {
                Some(position) => self.innermost.insert(name, position),
                None => self.innermost.remove(name),
            };
        }
    }
}
