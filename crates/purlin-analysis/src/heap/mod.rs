//! The heap: each process's allocating stacks, merged by their source lines.

mod origin;
mod overview;

pub use overview::{Overview, SiteTotal, overview};

use crate::Analysis;
use crate::job::rank_of;
use crate::tables::heap::HeapRow;
use origin::Origins;
use purlin_format::heap::STOPPED;
use purlin_format::live::Ending;
use purlin_format::read::{Allocated, Process};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

/// A run's allocations.
#[derive(Default)]
pub struct Heap {
    /// In order of process, then most bytes first.
    pub rows: Vec<HeapRow>,
    /// The modules that gave no line for a leak, or for a twentieth of a peak.
    pub(crate) without_lines: BTreeSet<usize>,
}

impl Heap {
    pub(crate) fn of(analysis: &Analysis) -> Heap {
        let (stacks, mut heap) = (&analysis.stacks, Heap::default());
        let mut origins = Origins::new(stacks);
        for (number, process) in analysis.processes() {
            let mut sums = HashMap::<_, Allocated>::new();
            for (frames, allocated) in process.heap.iter().flat_map(|heap| &heap.stacks) {
                let origin = origins.of(frames.iter().map(|frame| stacks.address(number, frame)));
                sums.entry(origin).or_default().add(allocated);
            }
            let peak = process.heap.as_ref().map_or(0, |heap| heap.peak_bytes);
            for (origin, sum) in sums {
                let reading = origins.read(&origin);
                // An `exec` releases everything, and nobody frees before it.
                let is_kept = reading.is_kept || process.ending == Ending::Exec;
                let unless_kept = |count| if is_kept { 0 } else { count };
                let site = reading.site;
                let module = site.and_then(|site| site.code.as_ref()?.module);
                let matters = sum.live_bytes > 0 || sum.peak_bytes >= peak / 20;
                heap.without_lines.extend(module.filter(|_| matters && !reading.is_kept));
                heap.rows.push(HeapRow {
                    process: number,
                    rank: rank_of(process),
                    function: site.map(|site| site.function.clone()),
                    file: site.and_then(|site| site.file.clone()),
                    line: site.and_then(|site| site.line),
                    stack: reading.stack,
                    allocations: sum.blocks,
                    bytes: sum.bytes,
                    leaked_bytes: unless_kept(sum.live_bytes),
                    leaked_blocks: unless_kept(sum.live_blocks),
                    kept_bytes: sum.live_bytes - unless_kept(sum.live_bytes),
                    peak_bytes: sum.peak_bytes,
                    via: reading.via,
                    kind: reading.kind.name(),
                    module: module.map(|index| stacks.modules[index].path.clone()),
                });
            }
        }
        heap.rows.sort_by_cached_key(|row| {
            let place = (row.stack.clone(), row.file.clone(), row.line);
            (
                row.process,
                Reverse((row.bytes, row.allocations, row.leaked_bytes, row.peak_bytes)),
                place,
            )
        });
        heap
    }
}

/// Whether the process was followed to its own end, so that what is still live has leaked.
pub(crate) fn is_finished(process: &Process) -> bool {
    matches!(process.ending, Ending::Exit(_) | Ending::Exec)
        && process.profile_failure.is_none()
        && process.heap.as_ref().is_some_and(|heap| heap.is_whole)
        && !process.notes.iter().any(|note| *note.kind == *STOPPED.as_bytes())
}

/// The warning for a process whose leaks are only its live blocks.
pub(crate) fn doubt(process: &Process) -> Option<(&'static str, String)> {
    let text = "the heap was not followed to an exit: \"leaked\" means still allocated";
    let has_blocks = process.heap.as_ref()?.stacks.iter().any(|(_, sum)| sum.live_blocks > 0);
    (has_blocks && !is_finished(process)).then(|| ("heap-live", text.into()))
}
