//! Applying the filter file and the limit on depth.

use super::Recorder;
use super::admission::Usage;
use super::process::Process;
use super::region::Region;
use purlin_format::records::Paradigm;

/// What becomes of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Record,
    Hide,
    /// Hide it and its callees.
    HideAll,
}

/// What the filter says about a region, and how much of that one thread has used.
#[derive(Default)]
pub(super) struct Ruling {}

impl Process {
    pub(super) fn ruling(&self, _: &Region) -> Ruling {
        Ruling {}
    }

    /// Whether some MPI calls may be hidden.
    pub(super) fn screens(&self) -> bool {
        !self.options.mpi_regions || self.options.max_stack_depth.is_some()
    }
}

impl Recorder {
    /// The verdict on a call within the top frame, and whether the next call will get the same.
    pub(super) fn judge(&mut self, usage: &Usage) -> (Verdict, bool) {
        let (parent, options) = (self.tree.top.get(), &self.process.options);
        let level = parent.level.get().saturating_add(1);
        if parent.hides.get() || options.max_stack_depth.is_some_and(|deepest| level > deepest) {
            return (Verdict::HideAll, true);
        }
        if !self.counting || usage.paradigm == Paradigm::Mpi && !options.mpi_regions {
            return (Verdict::Hide, true);
        }
        (Verdict::Record, true)
    }
}
