//! Putting the translator's records together.

use super::live_file::Located;
use super::process::Process;
use super::window::Window;
use crate::caches::Measured;
use crate::records::{ModuleId, ThreadId};
use crate::work::{Counter, CounterPages, Counters, Tally, TallyEnd};
use std::collections::BTreeMap;

/// A process's counted work. Multiply each count by its counter's figures.
#[derive(Clone, Debug, Default)]
pub struct Work {
    /// By number; only those that some thread counted.
    pub counters: BTreeMap<u32, Counter<'static>>,
    /// Threads with their counters' numbers and counts. A thread may come more than once.
    pub tallies: Vec<(ThreadId, Vec<(u32, u64)>)>,
}

/// Fills in the process's work, and says how many records could not be used.
pub(super) fn read(process: &mut Process, records: &[Located], file: &mut Window) -> usize {
    let (mut tallies, mut users, mut unusable) = (Vec::new(), BTreeMap::new(), 0);
    for record in records {
        if let Some(Tally { set, thread }) = record.decode() {
            unusable += usize::from(users.insert(set, thread).is_some());
        } else if let Some(TallyEnd { set, counts }) = record.decode() {
            let mut next = 0u32;
            let counts = counts.iter().map(|count| {
                next = next.wrapping_add(count.skipped).wrapping_add(1);
                (next.wrapping_sub(1), count.count)
            });
            tallies.extend(users.remove(&set).map(|thread| (thread, counts.collect::<Vec<_>>())));
        }
    }
    // These threads are running, or were killed.
    for record in records {
        let Some(CounterPages { set, first }) = record.decode() else { continue };
        let Some(&thread) = users.get(&set) else { continue };
        match file.get(record.changing, 8 * record.framing.changing_words) {
            Some(bytes) => {
                let counts = (first..u32::MAX)
                    .zip(bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)));
                tallies.push((thread, counts.filter(|&(_, count)| count != 0).collect()));
            }
            None => unusable += 1,
        }
    }

    let mut used: Vec<u32> =
        tallies.iter().flat_map(|(_, counts)| counts).map(|&(number, _)| number).collect();
    // The cache model names a loop by its single round, which may have run only in unrolled copies.
    used.extend(records.iter().filter_map(Located::decode).map(|it: Measured| it.counter));
    used.sort_unstable();
    let mut counters = BTreeMap::new();
    for Counters { first, list } in records.iter().filter_map(Located::decode) {
        for (number, counter) in (first..u32::MAX).zip(list.into_owned()) {
            let placed =
                counter.module == ModuleId::NONE || process.modules.contains_key(&counter.module);
            if placed && counter.stack_bytes <= counter.bytes && used.binary_search(&number).is_ok()
            {
                counters.insert(number, counter);
            }
        }
    }
    // A running process may have counted code that it translated after the records were read.
    tallies
        .iter_mut()
        .for_each(|(_, counts)| counts.retain(|(number, _)| counters.contains_key(number)));
    tallies.retain(|(thread, _)| process.thread_number(*thread).is_some());
    process.work = Work { counters, tallies };
    unusable
}
