//! Keeps one copy of each list and tuple that the checks of contracts build.
//!
//! Every call keeps its ghosts until it returns. Down a list of n cells those are n lists, which
//! take linear room only if each is the tail of the one before.

use std::hash::{Hash, Hasher};
use std::mem::{Discriminant, discriminant};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHasher};

use crate::interpret::domain::Domain;
use crate::interpret::machine::{Machine, Stop};
use crate::interpret::value::{Block, Data, Value};

/// Blocks that nothing can change, by the hash of their parts, oldest first.
#[derive(Default)]
pub(in crate::interpret) struct Shared(IndexMap<u64, Block, FxBuildHasher>);

impl Shared {
    /// Forgets the blocks from this address on.
    pub(in crate::interpret) fn truncate(&mut self, address: usize) {
        self.0.truncate(self.0.partition_point(|_, block| (block.start as usize) < address));
    }
}

/// What tells `value` from every other, if it is concrete and of a kind that contracts speak of.
fn identity<S>(value: &Value<S>) -> Option<(Discriminant<Data>, i64, Option<Block>)> {
    let number = match value.data {
        _ if value.symbol.is_some() => return None,
        Data::Construct(tag, _) => tag.raw().into(),
        Data::Big(index) => index.into(),
        Data::Float(number) => number.to_bits() as i64,
        Data::Tuple(_) | Data::String(_) | Data::Array(_) => 0,
        other => other.scalar()?,
    };
    Some((discriminant(&value.data), number, value.data.block()))
}

impl<D: Domain> Machine<'_, D> {
    /// As [`pack`](Self::pack), but it gives the earlier block if there is one with the same parts.
    pub(super) fn pack_shared(&mut self, len: u32) -> Result<Block, Stop> {
        let rest = self.stack.len() - len as usize;
        let (parts, mut hasher) = (self.stack[rest..].iter().rev(), FxHasher::default());
        if !parts.clone().all(|part| identity(part).map(|it| it.hash(&mut hasher)).is_some()) {
            return self.pack(len);
        }
        let hash = hasher.finish();
        if let Some(&block) = self.monitor.shared.0.get(&hash)
            && self.heap[block].iter().map(identity).eq(parts.map(identity))
        {
            self.stack.truncate(rest);
            return Ok(block);
        }
        let block = self.pack(len)?;
        if len > 0 {
            self.monitor.shared.0.entry(hash).or_insert(block);
        }
        Ok(block)
    }
}
