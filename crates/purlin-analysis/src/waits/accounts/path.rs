//! The longest wait-free paths that end at each thread, as a tree of shared pieces.
//!
//! Extending or adopting a path takes constant time. Now and then the pieces that no path needs are
//! dropped, and those between two forks are summed into one.

use crate::waits::call::Item;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// Nanoseconds by thread and item.
pub type Profile = FxHashMap<(u32, Item), u64>;

/// So many stay in the cache.
const LEAST_PIECES: usize = 1 << 7;

#[derive(Clone, Default)]
pub struct Path(Option<Rc<RefCell<Piece>>>);

#[derive(Default)]
struct Piece {
    before: Path,
    thread: u32,
    entries: Vec<(Item, u64)>,
    /// The pieces that it has taken in.
    merged: Profile,
}

#[derive(Default)]
pub struct Paths {
    /// Oldest first. As each is held here, dropping one never recurses.
    pieces: Vec<Rc<RefCell<Piece>>>,
    spare: Vec<Rc<RefCell<Piece>>>,
    after_sweep: usize,
}

fn add(profile: &mut Profile, key: (u32, Item), time: u64) {
    let sum = profile.entry(key).or_default();
    *sum = sum.saturating_add(time);
}

impl Path {
    pub fn profile(&self) -> Profile {
        let (mut profile, mut next) = (Profile::default(), self.0.clone());
        while let Some(piece) = next {
            let piece = piece.borrow();
            let own = piece.entries.iter().map(|&(item, time)| ((piece.thread, item), time));
            let merged = piece.merged.iter().map(|(&key, &time)| (key, time));
            own.chain(merged).for_each(|(key, time)| add(&mut profile, key, time));
            next = piece.before.0.clone();
        }
        profile
    }
}

impl Paths {
    #[inline]
    pub fn extend(
        &mut self,
        path: &mut Path,
        thread: usize,
        first: Option<(Item, u64)>,
        others: &[(Item, u64)],
    ) {
        if self.pieces.len() >= 2 * self.after_sweep + LEAST_PIECES {
            self.sweep();
        }
        let shared = self.spare.pop().unwrap_or_default();
        {
            let mut piece = shared.borrow_mut();
            (piece.before, piece.thread) = (std::mem::take(path), thread as u32);
            if let Some(first) = first {
                piece.entries.push(first);
            }
            // There is mostly one, which `memcpy` would take longer for.
            others.iter().for_each(|&entry| piece.entries.push(entry));
        }
        self.pieces.push(shared.clone());
        *path = Path(Some(shared));
    }

    fn sweep(&mut self) {
        self.drop_unused();
        for shared in &self.pieces {
            let piece = &mut *shared.borrow_mut();
            let Some(before) = piece.before.0.take_if(|it| Rc::strong_count(it) == 2) else {
                continue;
            };
            let before = &mut *before.borrow_mut();
            if before.merged.len() > piece.merged.len() {
                std::mem::swap(&mut before.merged, &mut piece.merged);
            }
            let own = before.entries.iter().map(|&(item, time)| ((before.thread, item), time));
            for (key, time) in own.chain(std::mem::take(&mut before.merged)) {
                add(&mut piece.merged, key, time);
            }
            piece.before = std::mem::take(&mut before.before);
        }
        self.drop_unused();
        self.after_sweep = self.pieces.len();
    }

    fn drop_unused(&mut self) {
        for shared in self.pieces.iter().rev().filter(|it| Rc::strong_count(it) == 1) {
            let piece = &mut *shared.borrow_mut();
            (piece.before, piece.merged) = Default::default();
            piece.entries.clear();
        }
        self.spare.extend(self.pieces.extract_if(.., |it| Rc::strong_count(it) == 1));
    }
}

impl Drop for Paths {
    fn drop(&mut self) {
        self.pieces.iter().for_each(|piece| piece.borrow_mut().before = Path::default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::waits::spots::SpotId;

    #[test]
    fn sweeps_keep_every_paths_sums_in_a_few_pieces() {
        let (mut paths, mut random) = (Paths::default(), 1u64);
        let mut ends = vec![(Path::default(), Profile::default()); 5];
        for time in 0..50_000 {
            random = random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let [thread, other, choice] = [32, 40, 48].map(|bit| (random >> bit) as usize % 5);
            if choice == 0 {
                ends[thread] = ends[other].clone();
            }
            let (item, (path, sums)) = (SpotId::of_region(other as u32).into(), &mut ends[thread]);
            paths.extend(path, thread, None, &[(item, time)]);
            add(sums, (thread as u32, item), time);
            assert!(paths.pieces.len() + paths.spare.len() < LEAST_PIECES + 40);
        }
        ends.iter().for_each(|(path, sums)| assert_eq!(path.profile(), *sums));
    }
}
