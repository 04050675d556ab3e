//! Operations that have begun and not ended.

use std::collections::BTreeMap;

/// A writer that records no completions would else grow this without end.
const MOST: usize = 250_000;

/// By the trace's ids. Those belong to a location, but another thread may complete a request.
pub struct Requests<T>(BTreeMap<(u64, usize), T>);

impl<T> Default for Requests<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Requests<T> {
    pub fn insert(&mut self, id: u64, thread: usize, value: T) {
        if self.0.len() == MOST {
            self.0.pop_first();
        }
        self.0.insert((id, thread), value);
    }

    pub fn contains(&self, id: u64, thread: usize) -> bool {
        self.0.contains_key(&(id, thread))
    }

    pub fn take(&mut self, id: u64, thread: usize) -> Option<T> {
        self.0.remove(&(id, thread)).or_else(|| {
            let (&key, _) = self.0.range((id, 0)..=(id, usize::MAX)).next()?;
            self.0.remove(&key)
        })
    }
}
