//! Putting the cache model's records together.

use super::live_file::Located;
use super::process::Process;
use super::window::Window;
use crate::caches::{CacheModel, CacheSim, GROUPS, Geometry, Lines, Measured, word};
use crate::live::words_of;
use crate::records::ThreadId;
use std::collections::{BTreeMap, BTreeSet};

/// What the cache model measured in a process.
#[derive(Clone, Debug)]
pub struct Caches {
    /// Never [`CacheSim::Off`].
    pub mode: CacheSim,
    /// The caches; always valid.
    pub geometry: Geometry,
    /// The user chose the geometry: it need not be this machine's.
    pub is_chosen: bool,
    /// By thread and by the number of one of [`super::Work::counters`]: what each group of bursts
    /// measured. Some group has runs. Code without memory operands is absent, and under
    /// [`CacheSim::Full`] all is in the first group.
    pub measured: BTreeMap<(ThreadId, u32), [Lines; GROUPS]>,
}

/// Fills in the process's caches, after its work, and says how many records could not be used.
pub(super) fn read(process: &mut Process, records: &[Located], file: &mut Window) -> usize {
    let Some(CacheModel { mode, is_chosen, geometry }) = records.iter().find_map(Located::decode)
    else {
        return 0;
    };
    if mode == CacheSim::Off || !geometry.is_valid() {
        return 1;
    }
    let threads: BTreeSet<_> = process.threads.iter().map(|thread| thread.record.id).collect();
    let (mut sums, mut unusable) = (BTreeMap::new(), 0);
    for record in records {
        let Some(Measured { thread, counter, group }) = record.decode() else { continue };
        let bytes = record.changing(word::COUNT).and_then(|(at, bytes)| file.get(at, bytes));
        let words = bytes.and_then(words_of::<{ word::COUNT }>);
        let Some(words) = words.filter(|_| (group as usize) < GROUPS) else {
            unusable += 1;
            continue;
        };
        if threads.contains(&thread) && process.work.counters.contains_key(&counter) {
            let groups = sums.entry((thread, counter)).or_insert([[0u64; word::COUNT]; GROUPS]);
            for (sum, word) in groups[group as usize].iter_mut().zip(words) {
                *sum = sum.saturating_add(word);
            }
        }
    }
    let measured = sums.into_iter().map(|(key, groups)| (key, groups.map(Lines::from_words)));
    let measured = measured.filter(|(_, groups)| groups.iter().any(|lines| lines.runs > 0));
    process.caches = Some(Caches { mode, geometry, is_chosen, measured: measured.collect() });
    unusable
}
