//! The rows for what lies between threads: waits, messages and the critical path.

use crate::nodes::{Arrow, Span};
use crate::store::Store;
use crate::tree::Builder;
use crate::{Lane, Rows};
use purlin_analysis::waits::{Delivery, Kind, Location, Witness};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::mem::take;
use std::ops::Range;

/// A wait that is found after so many later ones of its thread is not drawn.
const MOST_OVERTAKEN: usize = 64;

#[derive(Default)]
struct Thread {
    /// Each notes its cause's slot plus one, or 0.
    waits: Builder<Span>,
    recent_waits: VecDeque<Span>,
    waits_end: u64,
    longest_wait: Option<[u64; 2]>,
    longest_delay: Option<[u64; 2]>,
    messages: Builder<Arrow>,
    /// Moments, each of which notes the slot that the path came from plus one, or 0.
    hops: Builder<Span>,
    path: Builder<Span>,
}

impl Thread {
    fn keep_waits(&mut self, store: &Store, recent: usize) {
        while self.recent_waits.len() > recent
            && let Some(mut wait) = self.recent_waits.pop_front()
        {
            wait = Span::single(
                wait.start.max(self.waits_end).min(wait.end)..wait.end,
                wait.name,
                1,
                wait.note,
            );
            if wait.start < wait.end {
                self.waits_end = wait.end;
                self.waits.push(store, wait);
            }
        }
    }
}

pub struct Relations<'a> {
    store: &'a Store,
    first_slots: &'a [usize],
    threads: Vec<Thread>,
}

fn keep_longer(longest: &mut Option<[u64; 2]>, time: &Range<u64>) {
    if longest.is_none_or(|[start, end]| end - start < time.end - time.start) {
        *longest = Some([time.start, time.end]);
    }
}

impl<'a> Relations<'a> {
    /// `first_slots` has one for each process, and then the number of slots.
    pub fn new(store: &'a Store, first_slots: &'a [usize]) -> Self {
        let threads = (0..first_slots[first_slots.len() - 1]).map(|_| Thread::default()).collect();
        Relations { store, first_slots, threads }
    }

    fn slot(&self, location: Location) -> usize {
        self.first_slots[location.process] + location.thread
    }

    fn note(&self, location: Option<Location>) -> u64 {
        location.map_or(0, |location| self.slot(location) as u64 + 1)
    }

    /// For each slot, a lane with nothing but these rows.
    pub fn finish(self) -> Vec<Lane> {
        let store = self.store;
        let lanes = self.threads.into_iter().map(|mut thread| {
            thread.keep_waits(store, 0);
            let (waits, path) = (thread.waits.finish(store), thread.path.finish(store));
            let rows =
                Rows { waits, path, messages: thread.messages.finish(store), ..Rows::default() };
            let Thread { longest_wait, longest_delay, .. } = thread;
            Lane { longest_wait, longest_delay, rows, ..Lane::default() }
        });
        lanes.collect()
    }
}

impl Witness for Relations<'_> {
    fn waited(&mut self, waiter: Location, kind: Kind, time: Range<u64>, cause: Option<Location>) {
        if let Some(cause) = cause.map(|cause| self.slot(cause)) {
            keep_longer(&mut self.threads[cause].longest_delay, &time);
        }
        let (slot, note) = (self.slot(waiter), self.note(cause));
        let thread = &mut self.threads[slot];
        keep_longer(&mut thread.longest_wait, &time);
        let later = thread.recent_waits.iter().rev().take_while(|it| it.start > time.start);
        let place = thread.recent_waits.len() - later.count();
        thread.recent_waits.insert(place, Span::single(time, kind as u32, 1, note));
        thread.keep_waits(self.store, MOST_OVERTAKEN);
    }

    fn delivered(&mut self, Delivery { sender, sent, receiver, received, bytes, tag }: Delivery) {
        let (sender, receiver) = (self.slot(sender) as u64, self.slot(receiver));
        let arrow = Arrow::single([sent, received], [sender, bytes, tag.into()]);
        self.threads[receiver].messages.push(self.store, arrow);
    }

    fn hopped(&mut self, to: Location, time: u64, from: Option<Location>) {
        let (slot, note) = (self.slot(to), self.note(from));
        self.threads[slot].hops.push(self.store, Span::single(time..time, 0, 1, note));
    }

    /// Walks back from the end, and then forwards over what that has found.
    fn finished(&mut self, last: Location, mut time: u64) {
        let store = self.store;
        let hops = self.threads.iter_mut().map(|thread| take(&mut thread.hops).finish(store));
        let hops = Vec::from_iter(hops);
        store.flush();
        let (mut earlier, mut pieces) = (FxHashMap::default(), Builder::default());
        let mut on = Some(self.slot(last));
        while let Some(slot) = on
            && let earlier = earlier.entry(slot).or_insert_with(|| hops[slot].leaves(store).rev())
            && let Some(hop) = earlier.find(|hop| hop.start <= time)
        {
            pieces.push(store, Span::single(hop.start..time, 0, 1, slot as u64));
            (time, on) = (hop.start, (hop.note as usize).checked_sub(1));
        }
        let pieces = pieces.finish(store);
        store.flush();
        for piece in pieces.leaves(store).rev().filter(|piece| piece.start < piece.end) {
            self.threads[piece.note as usize].path.push(store, piece);
        }
    }
}
