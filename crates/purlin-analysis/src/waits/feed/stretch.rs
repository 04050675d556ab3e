//! What a thread did between two calls that involve others.

use crate::waits::call::Item;

/// Nanoseconds by item. An item may be listed several times, but the list stays short.
#[derive(Default)]
pub struct Stretch {
    entries: Vec<(Item, u64)>,
    /// The length after the last merge.
    merged: usize,
}

impl Stretch {
    /// Loops go round a few regions.
    const RECENT: usize = 8;

    #[inline]
    pub fn add(&mut self, item: Item, time: u64) {
        let mut recent = self.entries.iter_mut().rev().take(Self::RECENT);
        if let Some((_, sum)) = recent.find(|(known, _)| *known == item) {
            *sum = sum.saturating_add(time);
        } else if time > 0 {
            self.entries.push((item, time));
            if self.entries.len() > 2 * self.merged + 256 {
                self.merge();
            }
        }
    }

    /// Lists each item once, where that makes a difference.
    #[inline]
    pub fn close(&mut self) {
        if self.entries.len() > Self::RECENT {
            self.merge();
        }
    }

    fn merge(&mut self) {
        self.entries.sort_unstable_by_key(|(item, _)| *item);
        self.entries.dedup_by(|(item, time), (kept, sum)| {
            (item == kept).then(|| *sum = sum.saturating_add(*time)).is_some()
        });
        self.merged = self.entries.len();
    }

    pub fn entries(&self) -> &[(Item, u64)] {
        &self.entries
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.merged = 0;
    }
}
