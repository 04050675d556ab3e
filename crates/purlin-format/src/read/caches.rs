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
    /// measured. Add up the counters of one block: its runs and its lines may be apart. Under
    /// [`CacheSim::Full`] all is in the first group.
    pub measured: BTreeMap<(ThreadId, u32), [Lines; GROUPS]>,
}

/// Fills in the process's caches, after its phases, and says how many records could not be used.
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
        let Some(Measured { thread, counter, group, phase }) = record.decode() else { continue };
        let bytes = record.changing(word::COUNT).and_then(|(at, bytes)| file.get(at, bytes));
        let words = bytes.and_then(words_of::<{ word::COUNT }>);
        let Some(mut words) = words.filter(|_| (group as usize) < GROUPS) else {
            unusable += 1;
            continue;
        };
        if threads.contains(&thread) && process.work.counters.contains_key(&counter) {
            if let Some(work) = process.phases.work.get_mut(&(thread, phase)) {
                let mut groups = [Lines::default(); GROUPS];
                groups[group as usize] = Lines::from_words(words);
                work.measured.push((counter, groups));
            }
            if mode == CacheSim::Full {
                words[word::RUNS] = 0;
            }
            let groups = sums.entry((thread, counter)).or_insert([[0u64; word::COUNT]; GROUPS]);
            for (sum, word) in groups[group as usize].iter_mut().zip(words) {
                *sum = sum.saturating_add(word);
            }
        }
    }
    if mode == CacheSim::Full {
        // Every simulated run was measured, so the runtime has counted only those of phases again.
        for (thread, counts) in &process.work.tallies {
            for &(number, count) in counts {
                let counter = process.work.counters.get(&number);
                if let Some(block) = counter.filter(|it| it.simulated && it.instructions > 0) {
                    let groups =
                        sums.entry((*thread, number)).or_insert([[0; word::COUNT]; GROUPS]);
                    let runs = count.saturating_mul(block.rounds.max(1).into());
                    groups[0][word::RUNS] = groups[0][word::RUNS].saturating_add(runs);
                }
            }
        }
    }
    let measured = sums.into_iter().map(|(key, groups)| (key, groups.map(Lines::from_words)));
    process.caches = Some(Caches { mode, geometry, is_chosen, measured: measured.collect() });
    unusable
}
