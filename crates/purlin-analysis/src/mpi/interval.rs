//! Which part of a process's life its figures cover, given its calls of `MPI_Pcontrol`.

use purlin_format::read::Process;
use purlin_format::records::{Bucket, Mark, MarkKind, Totals};
use std::ops::Range;

/// When the figures are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// At the end of the run.
    End,
    /// At one of the process's [`snapshots`], counted from 0.
    Snapshot(usize),
}

/// A process's calls of `MPI_Pcontrol(3)` and `(4)`.
pub fn snapshots(process: &Process) -> impl Iterator<Item = &Mark> {
    process
        .marks
        .iter()
        .filter(|mark| matches!(mark.kind, MarkKind::VerboseReport | MarkKind::ConciseReport))
}

/// From the start of MPI, or the last reset, to a [`Moment`].
#[derive(Clone, Debug)]
pub struct Interval {
    /// The epochs whose totals count.
    pub epochs: Range<u32>,
    /// When it began, in ticks; none if MPI never finished starting.
    pub start: Option<u64>,
    /// When it ended.
    pub end: u64,
    /// How long recording was paused in it.
    pub paused: u64,
    /// Whether `MPI_Pcontrol(2)` discarded what came before it.
    pub was_reset: bool,
    /// Whether the program ended it, by finalizing or by a snapshot.
    pub is_closed: bool,
}

impl Interval {
    /// Up to the end of the run.
    pub fn whole(process: &Process) -> Interval {
        let lifecycle =
            |mark: &&Mark| matches!(mark.kind, MarkKind::MpiStarted | MarkKind::MpiFinishing);
        let finishing = process
            .marks
            .iter()
            .rfind(lifecycle)
            .filter(|mark| mark.kind == MarkKind::MpiFinishing);
        Interval::new(process, u32::MAX, finishing)
    }

    /// `None` if the process never took that snapshot.
    pub fn until(process: &Process, moment: Moment) -> Option<Interval> {
        match moment {
            Moment::End => Some(Interval::whole(process)),
            Moment::Snapshot(index) => snapshots(process)
                .nth(index)
                .map(|mark| Interval::new(process, mark.epoch, Some(mark))),
        }
    }

    fn new(process: &Process, end_epoch: u32, closing: Option<&Mark>) -> Interval {
        let earlier = || process.marks.iter().filter(|mark| mark.epoch < end_epoch);
        let reset = earlier().rfind(|mark| mark.kind == MarkKind::Reset);
        let started = earlier().find(|mark| mark.kind == MarkKind::MpiStarted);
        let opening = started.into_iter().chain(reset).max_by_key(|mark| mark.ticks);
        let (end, paused) = closing
            .map_or((process.end, process.paused_ticks), |mark| (mark.ticks, mark.paused_ticks));
        Interval {
            epochs: reset.map_or(0, |mark| mark.epoch)..end_epoch,
            start: opening.map(|mark| mark.ticks),
            end,
            paused: paused.saturating_sub(opening.map_or(0, |mark| mark.paused_ticks)),
            was_reset: reset.is_some(),
            is_closed: closing.is_some(),
        }
    }

    /// Its length in ticks, less pauses.
    pub fn active(&self) -> Option<u64> {
        Some(self.end.saturating_sub(self.start?).saturating_sub(self.paused))
    }

    /// The process's totals that fall in it.
    pub fn totals<'a>(&self, process: &'a Process) -> impl Iterator<Item = &'a (Bucket, Totals)> {
        process.totals.iter().filter(|(bucket, _)| self.epochs.contains(&bucket.epoch))
    }
}
