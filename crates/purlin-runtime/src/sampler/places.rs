//! A thread's totals: one cell for each place, found by a hash of its stack.
//!
//! A process's records are bounded. Past one bound new places have no callers, and past another no
//! instruction; their time is counted all the same.

use super::memory::{Pages, Zeroable};
use super::stack::Stack;
use crate::guest::hash::{hash_of, mix};
use crate::recorder::{Process, Remark};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicUsize};
use purlin_format::codec::Encoder;
use purlin_format::phases::PhaseId;
use purlin_format::records::{NodeId, Record, ThreadId};
use purlin_format::samples::*;
use purlin_format::write::Cell;

const BYTES_WITH_CALLERS: usize = 16 << 20;
const BYTES_WITH_INSTRUCTIONS: usize = 48 << 20;
const FIRST_SLOTS: usize = 512;

static BYTES: AtomicUsize = AtomicUsize::new(0);
static LAST_ID: AtomicU32 = AtomicU32::new(0);

static NO_CALLERS: Remark = Remark::new(
    FULL,
    "the table of sampled stacks is full, so new ones are kept without their callers; \
     the time by line stays exact",
);
static NO_INSTRUCTIONS: Remark = Remark::new(
    FULL,
    "the table of sampled lines is full, so new ones are kept without a name; \
     each thread's time stays exact",
);

pub fn after_fork() {
    BYTES.store(0, Relaxed);
    NO_CALLERS.forget();
    NO_INSTRUCTIONS.forget();
}

/// A place, a list of callers, or a CPU.
#[derive(Clone, Copy)]
struct Slot {
    /// 0 if it is empty.
    key: u64,
    id: u32,
    cell: Option<Cell<2>>,
}

// SAFETY: a cell is a reference, and zeros are the lack of one.
unsafe impl Zeroable for Slot {}

#[derive(Default)]
pub struct Places {
    /// Their number is a power of two, and at most half are used.
    slots: Option<Pages<Slot>>,
    used: usize,
}

/// The slot that holds `key`, or the empty one where it belongs.
fn slot_for(slots: &mut [Slot], key: u64) -> Option<&mut Slot> {
    let mut order =
        (0..slots.len()).map(|step| (key as usize).wrapping_add(step) & (slots.len() - 1));
    let index = order.find(|&index| [0, key].contains(&slots[index].key))?;
    slots.get_mut(index)
}

fn new_id() -> u32 {
    LAST_ID.fetch_add(1, Relaxed) + 1
}

fn charge(record: &impl Record, words: usize) {
    let mut measure = Encoder::new(&mut []);
    record.put(&mut measure);
    BYTES.fetch_add(measure.length() + 8 * (3 + words), Relaxed);
}

fn add(slot: Slot, cpu_ns: u64) {
    slot.cell.inspect(|cell| cell.update(|[samples, time]| [samples + 1, time + cpu_ns]));
}

impl Places {
    /// Finds a slot, or fills one with the id and the cell that `make` gives.
    fn intern(
        &mut self,
        key: u64,
        make: impl FnOnce(&mut Self) -> Option<(u32, Option<Cell<2>>)>,
    ) -> Option<Slot> {
        let key = key.max(1);
        let found = self.slots.as_mut().and_then(|slots| slot_for(slots, key));
        if let Some(&mut slot) = found.filter(|slot| slot.key == key) {
            return Some(slot);
        }
        self.make_room()?;
        let (id, cell) = make(self)?;
        let slot = slot_for(self.slots.as_mut()?, key)?;
        *slot = Slot { key, id, cell };
        self.used += 1;
        Some(*slot)
    }

    fn make_room(&mut self) -> Option<()> {
        let old = self.slots.as_deref().unwrap_or_default();
        if 2 * self.used >= old.len() {
            let mut new = Pages::new((2 * old.len()).max(FIRST_SLOTS))?;
            for slot in old.iter().filter(|slot| slot.key != 0) {
                *slot_for(&mut new, slot.key)? = *slot;
            }
            self.slots = Some(new);
        }
        Some(())
    }

    /// Adds a sample to the CPU that the thread is on.
    pub fn count_cpu(&mut self, process: &Process, thread: ThreadId, cpu_ns: u64) {
        let record = SampledCpu { thread, cpu: rustix::thread::sched_getcpu() as u32 };
        let make = |_: &mut Self| Some((0, Some(process.append_cell_now(&record)?)));
        if let Some(slot) = self.intern(hash_of((SampledCpu::TAG, &record)), make) {
            add(slot, cpu_ns);
        }
    }

    /// Adds a sample to its place. `None` if that is new, and cannot be recorded just now.
    pub fn count(
        &mut self,
        process: &Process,
        thread: ThreadId,
        phase: PhaseId,
        stack: &Stack,
        cpu_ns: u64,
    ) -> Option<PlaceId> {
        let &Stack { activity, node, frames, is_whole } = stack;
        let instruction = frames.first().copied().unwrap_or_default();
        let frames = frames.get(1..).unwrap_or_default();
        let line =
            SampledPlace { thread, activity, node, instruction, phase, ..Default::default() };
        let line_key = hash_of((SampledPlace::TAG, &line));
        let callers_key = hash_of((Callers::TAG, frames, is_whole));
        let append = |place: SampledPlace| {
            let place = SampledPlace { id: PlaceId(new_id()), ..place };
            let cell = process.append_cell_now(&place)?;
            charge(&place, Cell::<2>::WORDS);
            Some((place.id.0, Some(cell)))
        };
        let fits = |bound| BYTES.load(Relaxed) < bound;

        let mut slot = self.intern(mix(line_key, callers_key.rotate_left(32)), |places| {
            fits(BYTES_WITH_CALLERS).then_some(())?;
            let callers = places.intern(callers_key, |_| {
                let record = Callers { id: CallersId(new_id()), is_whole, frames: frames.into() };
                process.append_now(&record)?;
                charge(&record, 0);
                Some((record.id.0, None))
            })?;
            append(SampledPlace { callers: CallersId(callers.id), ..line })
        });
        if slot.is_none() && !fits(BYTES_WITH_CALLERS) {
            process.remark(&NO_CALLERS);
            let make =
                |_: &mut Self| fits(BYTES_WITH_INSTRUCTIONS).then(|| append(line.clone()))?;
            slot = self.intern(line_key, make);
        }
        if slot.is_none() && !fits(BYTES_WITH_INSTRUCTIONS) {
            process.remark(&NO_INSTRUCTIONS);
            let node = if activity == Activity::Mpi { node } else { NodeId::NONE };
            let rest = SampledPlace { thread, activity, node, ..Default::default() };
            slot = self.intern(hash_of((SampledPlace::TAG, &rest)), |_| append(rest));
        }
        add(slot?, cpu_ns);
        Some(PlaceId(slot?.id))
    }
}
