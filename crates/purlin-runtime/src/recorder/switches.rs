//! What the program can ask of its thread's recorder: off and on, flush, and rewind.

use super::Recorder;
use super::region::{Region, Subject};
use super::screen::Verdict;
use crate::arch::Registers;
use purlin_format::chunk::Position;
use purlin_format::event::{Enter, Gap, GapReason, Leave, Open, Rewind};
use purlin_format::records::{Paradigm, Role};

const fn own(name: &'static str) -> Region {
    Region::new(name, "VT_API", Role::Other, Paradigm::Measurement)
}

static OFF: Region = own("tracing off");
static FLUSH: Region = own("flush");
static REWIND: Region = own("rewind");

/// There is no mark to rewind to.
pub struct NoRewind;

#[derive(Clone, Copy)]
pub(super) struct RewindMark {
    /// Where the events stood, and the time of the last; `None` if there were none.
    place: Option<(Position, u64)>,
    time: u64,
    innermost: Option<Open>,
}

impl Recorder {
    pub fn is_off(&self) -> bool {
        self.off
    }

    /// Switches this thread's recording. The time between is a region of its own.
    pub fn set_off(&mut self, off: bool) {
        if self.off == off {
            return;
        }
        let now = self.now();
        self.watch_time(now);
        self.end_gap(now);
        self.off = off;
        self.begin_gap(now);
        self.event(now, &Gap { reason: GapReason::Off });
        self.update_counting();
        if off && !core::mem::replace(&mut self.was_off, true) {
            self.process.note("off", "the program switched recording off; calls then are missing");
        }
    }

    /// While recording is off, opens `tracing off` in the top frame. It is no frame itself, since
    /// the function that switched off may return.
    pub(super) fn begin_gap(&mut self, now: u64) {
        if self.off
            && let Some(usage) = self.usage(Subject::Region(&OFF))
            && let Some(frame) = self.child(usage, Verdict::Record)
        {
            if frame.spare.get() {
                return self.tree.spare_frames.push(frame);
            }
            if let Some(stream) = self.frames_stream() {
                stream.push(now, &Enter(frame.node.get()));
            }
            frame.entered.set(now);
            frame.words.get().enter(now);
            self.gap = Some(frame);
        }
    }

    pub(super) fn end_gap(&mut self, now: u64) {
        if let Some(frame) = self.gap {
            frame.words.get().stop(now.max(frame.entered.get()));
            if let Some(stream) = self.frames_stream() {
                stream.push(now, &Leave);
            }
            self.gap = None;
        }
    }

    pub(super) fn gap_frame(&self) -> Option<Open> {
        self.gap.map(|frame| Open { node: frame.node.get(), entered: frame.entered.get() })
    }

    /// Writes the newest events out, as a region of its own.
    pub fn flush_now(&mut self, at: Registers) {
        if self.stream.is_some() {
            self.begin_region(&FLUSH, at);
            self.next_chunk();
            self.end_region(Some(&FLUSH), at);
            self.count_flush(self.now());
        }
    }

    fn innermost(&self) -> Option<Open> {
        let frame = self.tree.top.get().outwards().find(|frame| frame.timed.get());
        let open = frame.map(|frame| Open { node: frame.node.get(), entered: frame.entered.get() });
        self.gap_frame().or(open)
    }

    pub fn set_rewind_mark(&mut self) {
        let time = self.now();
        self.watch_time(time);
        if self.process.options.annotations {
            self.start_events(time);
        }
        let place = self.room().map(|stream| {
            stream.buffer.end_polls();
            (stream.buffer.position(), stream.buffer.time())
        });
        self.rewind_mark = Some(RewindMark { place, time, innermost: self.innermost() });
    }

    /// Withdraws the thread's events since the mark, which stays. Totals are not rolled back.
    pub fn rewind(&mut self, at: Registers) -> Result<(), NoRewind> {
        let mark = self.rewind_mark.ok_or(NoRewind)?;
        self.settle(|| at);
        let (Some(stream), Some((position, last))) = (&mut self.stream, mark.place) else {
            return Ok(());
        };
        if !stream.buffer.go_back(position, last) {
            self.next_chunk_from(last, Some(position));
            // Events that are withdrawn from this chunk need not be written.
            let place = self.stream.as_ref().map(|stream| (stream.buffer.position(), last));
            self.rewind_mark = Some(RewindMark { place, ..mark });
        }
        if let Some(stream) = &mut self.stream {
            stream.push(mark.time, &Rewind { since: mark.time });
        }
        if self.innermost() != mark.innermost {
            self.restate_frames(mark.time);
        }
        self.show_rewind(mark.time);
        Ok(())
    }

    /// In the trace the region covers the gap. In the totals that time is still the calls'.
    fn show_rewind(&mut self, since: u64) -> Option<()> {
        let usage = self.tracing.then(|| self.usage(Subject::Region(&REWIND)))??;
        let frame = self.child(usage, Verdict::Record)?;
        if frame.spare.get() {
            self.tree.spare_frames.push(frame);
            return None;
        }
        let now = self.now();
        frame.words.get().enter(now);
        frame.words.get().stop(now);
        let stream = self.frames_stream()?;
        stream.push(since, &Enter(frame.node.get()));
        stream.push(now, &Leave);
        Some(())
    }
}
