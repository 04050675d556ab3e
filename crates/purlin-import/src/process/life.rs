//! A process's start and end, its time within MPI, and its pauses.

use super::Converter;
use purlin_format::event::{Gap, GapReason};
use purlin_format::records::{Mark, MarkKind, NodeId};

#[derive(Default)]
pub struct Life {
    pub start: Option<u64>,
    /// The arguments, each ended by a zero byte.
    pub command: Vec<u8>,
    pub pid: Option<u32>,
    pub status: Option<u8>,
    /// When it first entered a region.
    pub first_call: Option<Mark>,
    pub mpi_started: Option<Mark>,
    pub mpi_finishing: Option<Mark>,
    /// Whether calls have gone unrecorded, so that counting no longer gives a message's number.
    pub has_gap: bool,
    ended_pauses: u64,
    paused_since: Option<u64>,
}

impl Life {
    pub fn paused_until(&self, time: u64) -> u64 {
        self.ended_pauses + self.paused_since.map_or(0, |since| time.saturating_sub(since))
    }

    pub fn mark(&self, kind: MarkKind, ticks: u64) -> Mark {
        Mark { kind, epoch: 0, ticks, paused_ticks: self.paused_until(ticks) }
    }

    pub fn start_mpi(&mut self, time: u64) {
        let mark = self.mark(MarkKind::MpiStarted, time);
        self.mpi_started.get_or_insert(mark);
        self.mpi_finishing = None;
    }
}

impl Converter<'_> {
    pub(super) fn begin_program(&mut self, words: &[u32]) {
        /// Linux allows no more by default, and a damaged record could repeat a long string.
        const MOST_BYTES: usize = 2 << 20;
        let words = words.iter().map(|&word| self.trace.definitions.text(word));
        let bytes = words.flat_map(|word| word.iter().copied().chain([0]));
        if self.life.command.len() <= 1 {
            self.life.command = bytes.take(MOST_BYTES).collect();
        }
        self.life.pid = self.life.pid.or(self.attributes.pid);
    }

    pub(super) fn begin_shutdown(&mut self, node: NodeId) {
        if self.tree.region_of(node).is_some_and(|region| *region.name != *b"MPI_Abort") {
            self.life.mpi_finishing = Some(self.life.mark(MarkKind::MpiFinishing, self.now));
        }
    }

    pub(super) fn set_recording(&mut self, is_on: bool) {
        if is_on {
            self.life.ended_pauses = self.life.paused_until(self.now);
            self.life.paused_since = None;
        } else {
            self.life.has_gap = true;
            self.life.paused_since.get_or_insert(self.now);
            self.emit(&Gap { reason: GapReason::Paused });
        }
    }
}
