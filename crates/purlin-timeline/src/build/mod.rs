//! Making the index: one pass over all threads together for what lies between them, and then one
//! over each.

mod load;
mod relations;
mod thread;

use crate::names::Names;
use crate::store::Store;
use crate::{Index, Lane};
use purlin_analysis::activity::ThreadKind;
use purlin_analysis::job::rank_of;
use purlin_analysis::timeline::Timeline;
use purlin_analysis::{Analysis, spread, text};
use relations::Relations;
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;
use std::path::Path;
use thread::{Context, Reader, keep_longer};

impl Index {
    /// Reads a run's events into a temporary file in the first of these folders that takes one. It
    /// is none for a run without a trace.
    pub fn build(analysis: &Analysis, folders: &[&Path]) -> io::Result<Option<Index>> {
        let processes = &analysis.run.processes;
        if !processes.iter().any(|process| process.image.trace) {
            return Ok(None);
        }
        let none = Err(io::ErrorKind::NotFound.into());
        let store =
            folders.iter().fold(none, |made, folder| made.or_else(|_| Store::new(folder)))?;
        let mut first_slots = vec![0];
        for process in processes {
            first_slots.push(first_slots[first_slots.len() - 1] + process.threads.len());
        }
        let mut relations = Relations::new(&store, &first_slots);
        analysis.witness_waits(&mut relations);
        let mut slots = relations.finish();
        store.flush();

        let workers = analysis.activity().iter().filter(|it| it.kind == ThreadKind::Worker);
        let workers = FxHashSet::from_iter(workers.map(|it| (it.process, it.thread)));
        let (mut names, timeline) = (Names::of(analysis), Timeline::of(analysis));
        let (sites, samples) = (&analysis.sites, analysis.samples());
        let context = Context { store: &store, names: &names, sites, samples };
        let read = spread("indexing events", processes, &analysis.progress, |number, process| {
            let mut reader = Reader::new(context, number, process);
            let threads = process.image.trace.then(|| timeline.threads(number));
            let threads = threads.into_iter().flatten().enumerate().map(|(thread, steps)| {
                let (slot, is_worker) =
                    (first_slots[number] + thread, workers.contains(&(number, thread)));
                reader.read(slot, steps, &slots[slot].rows.waits, is_worker)
            });
            let threads = Vec::from_iter(threads);
            (threads, reader.finish())
        });
        store.flush();

        let (mut lanes, mut lane_of_slot) = (Vec::new(), vec![None; slots.len()]);
        let (mut counters, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut longest = Vec::new();
        for ((number, process), (threads, (spans, folded))) in analysis.processes().zip(read) {
            for (thread, read) in threads.into_iter().enumerate() {
                let slot = first_slots[number] + thread;
                let mut lane = read.into_lane(std::mem::take(&mut slots[slot]), |counter| {
                    *numbers.entry(counter).or_insert_with_key(|counter| {
                        counters.push(counter.clone());
                        counters.len() - 1
                    })
                });
                if lane.rows.items() > 0 {
                    lane.host = text::from_bytes(&process.image.host);
                    lane_of_slot[slot] = Some(lanes.len());
                    let (job, rank) = (process.job, rank_of(process));
                    lanes.push(Lane { job, rank, process: number, thread, ..lane });
                }
            }
            for (name, [slot, start, end]) in spans {
                let Some(lane) = lane_of_slot[slot as usize] else { continue };
                keep_longer(&mut names.list[name].longest, [lane as u64, start, end]);
                longest.push([name as u64, lane as u64, start, end]);
            }
            folded.into_iter().for_each(|name| names.list[name as usize].is_folded = true);
        }
        let start = lanes.iter().map(|lane| lane.start).min().unwrap_or(0);
        let end = lanes.iter().map(|lane| lane.end).max().unwrap_or(0).max(start.saturating_add(1));
        store.check(())?;
        let index =
            Index { store, lanes, lane_of_slot, names: names.list, longest, counters, start, end };
        Ok(Some(index).filter(|index| index.lanes() > 0))
    }
}
