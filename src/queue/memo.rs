//! Results that are kept for when the same question comes again.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::locked;

/// The bytes of the questions in one generation.
const GENERATION_BYTES: usize = 16 << 20;

/// Results by the encoding of their questions. What is not asked for two generations is forgotten.
#[derive(Debug)]
pub(crate) struct Memo<T>(Mutex<Generations<T>>);

#[derive(Debug)]
struct Generations<T> {
    recent: FxHashMap<Vec<u8>, T>,
    recent_bytes: usize,
    older: FxHashMap<Vec<u8>, T>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        let (recent, older) = Default::default();
        Self(Mutex::new(Generations { recent, recent_bytes: 0, older }))
    }
}

impl<T: Clone> Memo<T> {
    pub(crate) fn get(&self, question: &[u8]) -> Option<T> {
        let mut all = locked(&self.0);
        if let Some((question, result)) = all.older.remove_entry(question) {
            all.insert(question, result);
        }
        all.recent.get(question).cloned()
    }

    pub(crate) fn insert(&self, question: Vec<u8>, result: T) {
        let mut all = locked(&self.0);
        all.older.remove(&question);
        all.insert(question, result);
    }
}

impl<T> Generations<T> {
    fn insert(&mut self, question: Vec<u8>, result: T) {
        if self.recent_bytes > GENERATION_BYTES {
            (self.older, self.recent_bytes) = (std::mem::take(&mut self.recent), 0);
        }
        let bytes = question.len();
        if self.recent.insert(question, result).is_none() {
            self.recent_bytes += bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_still_asked_outlives_two_generations() {
        let memo = Memo::default();
        memo.insert(b"asked".into(), 1);
        memo.insert(b"idle".into(), 2);
        for filler in 0..4 {
            memo.insert(vec![filler; GENERATION_BYTES], 0);
            assert_eq!(memo.get(b"asked"), Some(1));
        }
        assert_eq!(memo.get(b"idle"), None);
    }
}
