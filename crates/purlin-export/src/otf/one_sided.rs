//! One-sided transfers. OTF ends one at the next end record with its window and tag.

use super::lines::{Key, Lines};
use purlin_format::event::Access;
use purlin_format::records::Flow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;

/// The tag of puts that end when their target stops exposing its window.
const REMOTE_END: u32 = 0;

/// Window, target and request.
type Batch = (u32, u32, u64);

/// One thread's transfers that have not ended.
#[derive(Default)]
pub struct Transfers {
    tags: BTreeMap<Batch, u32>,
    by_request: HashMap<u64, Batch>,
    last_tag: u32,
    /// The windows between `MPI_Win_start` and `MPI_Win_complete`.
    started: BTreeSet<u32>,
    /// The windows that `MPI_Win_post` has exposed.
    posted: BTreeSet<u32>,
    /// The windows and tags that end with the present call.
    ending: Vec<(u32, u32)>,
}

fn end(time: u64, (window, tag): (u32, u32), out: &mut Lines) -> io::Result<()> {
    out.at(time).number("M", 0u32).number("C", window).number("T", tag).end()
}

impl Transfers {
    pub fn begin(
        &mut self,
        time: u64,
        access: Access,
        [window, target, site]: [u32; 3],
        out: &mut Lines,
    ) -> io::Result<()> {
        let (keyword, tag) = match access.flow {
            Flow::Put if self.started.contains(&window) => ("U", REMOTE_END),
            Flow::Put => ("T", self.tag((window, target, access.request))),
            _ => ("G", self.tag((window, target, access.request))),
        };
        out.at(time).number(keyword, 0u32).number("P", target).number("C", window);
        out.number("T", tag).number("L", access.bytes).optional("X", site).end()
    }

    fn tag(&mut self, batch: Batch) -> u32 {
        if let (.., request @ 1..) = batch {
            self.by_request.insert(request, batch);
        }
        *self.tags.entry(batch).or_insert_with(|| {
            self.last_tag = self.last_tag.checked_add(1).unwrap_or(1);
            self.last_tag
        })
    }

    /// Notes a call on a window, for one target or for all.
    pub fn synchronise(&mut self, call: &str, window: u32, target: Option<u32>) {
        match call.trim_start_matches("MPI_Win_") {
            "start" => _ = self.started.insert(window),
            "post" => _ = self.posted.insert(window),
            "wait" => self.ending.extend(self.posted.take(&window).map(|it| (it, REMOTE_END))),
            "complete" | "fence" | "free" | "unlock" | "unlock_all" | "flush" | "flush_all"
            | "flush_local" | "flush_local_all" => {
                self.started.remove(&window);
                if call == "MPI_Win_free" {
                    self.posted.remove(&window);
                }
                let first = (window, target.unwrap_or(0), 0);
                let last = (window, target.unwrap_or(u32::MAX), u64::MAX);
                for ((.., request), tag) in self.tags.extract_if(first..=last, |_, _| true) {
                    self.by_request.remove(&request);
                    self.ending.push((window, tag));
                }
            }
            _ => {}
        }
    }

    #[inline]
    pub fn leave(&mut self, time: u64, call: &str, out: &mut Lines) -> io::Result<()> {
        // Its events tell neither the window nor whether the exposure has ended.
        if !self.posted.is_empty() && call == "MPI_Win_test" {
            self.ending.extend(self.posted.iter().map(|&window| (window, REMOTE_END)));
        }
        self.ending.drain(..).try_for_each(|ended| end(time, ended, out))
    }

    pub fn complete(&mut self, time: u64, request: u64, out: &mut Lines) -> io::Result<()> {
        let batch = self.by_request.remove(&request);
        let ended = batch.and_then(|batch| Some((batch.0, self.tags.remove(&batch)?)));
        ended.map_or(Ok(()), |ended| end(time, ended, out))
    }

    /// Ends what is left when the events do.
    pub fn abandon(self, time: u64, out: &mut Lines) -> io::Result<()> {
        self.tags.into_iter().try_for_each(|((window, ..), tag)| {
            end(time, (window, tag), out.at(time).attach(Key::Unfinished, 1))
        })
    }
}
