//! Putting the heap's records together.

use super::live_file::{Cells, Located};
use super::process::Process;
use crate::heap::{HeapPeak, HeapStack, HeapTally, StackId};
use crate::live::cell_words;
use crate::records::{Frame, ModuleId};
use std::collections::BTreeMap;

/// A process's allocations.
#[derive(Clone, Debug, Default)]
pub struct Heap {
    /// The most bytes that were live at once.
    pub peak_bytes: u64,
    /// Each stack that allocated, innermost frame first.
    pub stacks: Vec<(Vec<Frame>, Allocated)>,
    /// Whether all its records could be read.
    pub is_whole: bool,
}

/// The blocks of one stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allocated {
    /// How many there were.
    pub blocks: u64,
    /// Their bytes, as requested.
    pub bytes: u64,
    /// Those that have not been freed.
    pub live_blocks: u64,
    /// Their bytes.
    pub live_bytes: u64,
    /// The bytes that were live at the process's peak.
    pub peak_bytes: u64,
}

impl Allocated {
    /// Adds another's blocks. The sums wrap, as a thread's do that frees more than it allocates.
    pub fn add(&mut self, other: &Self) {
        self.blocks = self.blocks.wrapping_add(other.blocks);
        self.bytes = self.bytes.wrapping_add(other.bytes);
        self.live_blocks = self.live_blocks.wrapping_add(other.live_blocks);
        self.live_bytes = self.live_bytes.wrapping_add(other.live_bytes);
        self.peak_bytes = self.peak_bytes.wrapping_add(other.peak_bytes);
    }
}

/// Fills in the process's heap, and says how many records could not be used.
pub(super) fn read(process: &mut Process, records: &[Located], cells: &mut Cells) -> usize {
    let Some(record) = records.iter().find(|record| record.decode::<HeapPeak>().is_some()) else {
        return 0;
    };
    let Some([peak]) = record.changing(cell_words(1)).and_then(|place| cells.read(place)) else {
        return 1;
    };
    let (mut stacks, mut unusable) = (BTreeMap::new(), 0);
    let is_placed = |frame: &Frame| {
        frame.module == ModuleId::NONE || process.modules.contains_key(&frame.module)
    };
    for record in records {
        if let Some(HeapStack { id, frames }) = record.decode() {
            match frames.iter().all(is_placed) {
                true => _ = stacks.insert(id, (frames.into_owned(), Allocated::default())),
                false => unusable += 1,
            }
        } else if let Some(HeapTally { stack }) = record.decode() {
            unusable += usize::from(add_tally(&mut stacks, stack, record, cells, peak).is_none());
        }
    }

    let mut stacks: Vec<_> = stacks.into_values().filter(|(_, sum)| sum.blocks > 0).collect();
    for (_, sum) in &mut stacks {
        // A running process may have freed what it allocated after that tally was read.
        for net in [&mut sum.live_blocks, &mut sum.live_bytes, &mut sum.peak_bytes] {
            *net = net.cast_signed().max(0).cast_unsigned();
        }
    }
    let live = stacks.iter().fold(0u64, |live, (_, sum)| live.saturating_add(sum.live_bytes));
    if live > peak {
        stacks.iter_mut().for_each(|(_, sum)| sum.peak_bytes = sum.live_bytes);
    }
    process.heap = Some(Heap { peak_bytes: peak.max(live), stacks, is_whole: unusable == 0 });
    unusable
}

fn add_tally(
    stacks: &mut BTreeMap<StackId, (Vec<Frame>, Allocated)>,
    stack: StackId,
    record: &Located,
    cells: &mut Cells,
    peak: u64,
) -> Option<()> {
    let (_, sum) = stacks.get_mut(&stack)?;
    let (start, _) = record.changing(3 * cell_words(2))?;
    let length = 8 * cell_words(2);
    let mut cell = |index: usize| cells.read::<2>((start + (index * length) as u64, length));
    let ([blocks, bytes], [frees, freed], [seen_peak, net_then]) = (cell(0)?, cell(1)?, cell(2)?);
    let net = bytes.wrapping_sub(freed);
    sum.add(&Allocated {
        blocks,
        bytes,
        live_blocks: blocks.wrapping_sub(frees),
        live_bytes: net,
        peak_bytes: if seen_peak >= peak { net_then } else { net },
    });
    Some(())
}
