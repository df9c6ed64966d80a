//! Which code is on the way to a check. It steers searches, so it need not be exact.

use std::collections::BTreeSet;
use std::ops::Range;

use hornpipe_logic::CheckId;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::code::{Code, FunctionId, Instruction};
use super::value::Data;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Function(FunctionId),
    Global(u32),
}

impl Code<'_> {
    /// For each instruction, whether its function has one of `checks`, or names a function that
    /// has, directly or not.
    pub fn leading_to(&self, checks: &BTreeSet<CheckId>) -> Vec<bool> {
        let extents = self.extents();
        let (mut users, mut found) = (FxHashMap::<Node, Vec<Node>>::default(), Vec::new());
        for (function, extent) in &extents {
            // What has been named since the last global was set, and so is part of the next.
            let (user, mut named) = (Node::Function(*function), Vec::new());
            for instruction in &self.instructions[extent.clone()] {
                match *instruction {
                    Instruction::Closure(function)
                    | Instruction::Constant(Data::Closure(function, _)) => {
                        named.push(Node::Function(function))
                    }
                    Instruction::Global(global) => named.push(Node::Global(global)),
                    Instruction::SetGlobal(global) => {
                        for part in named.drain(..) {
                            users.entry(part).or_default().extend([user, Node::Global(global)]);
                        }
                    }
                    Instruction::Raise(site) | Instruction::Violate(site)
                        if checks.contains(&self.sites[site as usize].check) =>
                    {
                        found.push(user)
                    }
                    _ => {}
                }
            }
            named.into_iter().for_each(|used| users.entry(used).or_default().push(user));
        }
        let mut leads = vec![false; self.instructions.len()];
        while let Some(node) = found.pop() {
            if let Node::Function(function) = node
                && !leads[extents[&function].start]
            {
                leads[extents[&function].clone()].fill(true);
            }
            found.extend(users.remove(&node).into_iter().flatten());
        }
        leads
    }

    /// The instructions of each function.
    fn extents(&self) -> FxHashMap<FunctionId, Range<usize>> {
        let starts = self.functions.iter_enumerated().map(|(id, it)| (it.start as usize, id));
        let mut end = self.instructions.len();
        let extent = |(start, id)| (id, start..std::mem::replace(&mut end, start));
        starts.sorted().rev().map(extent).collect()
    }
}
