//! Putting the sampler's records together.

use super::live_file::{Cells, Located};
use super::process::Process;
use crate::live::cell_words;
use crate::phases::PhaseId;
use crate::records::{Frame, ModuleId, NodeId, Record, ThreadId};
use crate::samples::*;
use std::collections::BTreeMap;

/// A process's CPU samples. Both maps are empty if it was not sampled.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// The threads that were sampled, also those on which no sample fell.
    pub threads: BTreeMap<ThreadId, ThreadUsage>,
    /// Where samples fell, by the id that a [`Sample`] event gives.
    pub stacks: BTreeMap<PlaceId, SampledStack>,
}

/// The samples of one thread that have the same stack.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SampledStack {
    /// Their thread.
    pub thread: ThreadId,
    /// What it was in.
    pub activity: Activity,
    /// With [`Activity::Mpi`], the call's site; else the thread's innermost open node, if any.
    pub node: NodeId,
    /// Innermost first, and without Purlin's own. The first is the interrupted instruction's
    /// address plus one, so all are looked up alike: just before `return_address`.
    /// In MPI and in Purlin, the first is the program's call. Empty if the place was not kept.
    pub frames: Vec<Frame>,
    /// Whether the frames reach the thread's first function.
    pub is_whole: bool,
    /// Their thread's phase, if its work was counted.
    pub phase: PhaseId,
    /// How many there were.
    pub samples: u64,
    /// The CPU time that they stand for.
    pub cpu_ns: u64,
}

/// What a sampled thread had of the CPUs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ThreadUsage {
    /// When its sampling began, in ticks.
    pub since: u64,
    /// Its CPU time since then, user and system; up to its last sample if it was killed.
    pub cpu_ns: u64,
    /// The part of that during which recording was off.
    pub paused_ns: u64,
    /// The part that its stacks hold.
    pub sampled_ns: u64,
    /// Its wait for a CPU. Not known for a thread that was killed or still runs.
    pub run_queue: Option<RunQueue>,
    /// The CPU time of its samples, by the CPU that they fell on.
    pub cpus: BTreeMap<u32, u64>,
}

/// How long a thread was ready to run and had no CPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunQueue {
    /// The wait, between [`ThreadUsage::since`] and `until`.
    pub wait_ns: u64,
    /// When that was read, in ticks.
    pub until: u64,
}

impl ThreadUsage {
    /// The CPU time after its last sample: all, for a thread that was too short to get one.
    pub fn unsampled_ns(&self) -> u64 {
        self.cpu_ns.saturating_sub(self.paused_ns).saturating_sub(self.sampled_ns)
    }
}

/// Fills in the process's samples, and says how many records could not be used.
pub(super) fn read(process: &mut Process, records: &[Located], cells: &mut Cells) -> usize {
    let mut reader = Reader {
        process,
        cells,
        callers: BTreeMap::new(),
        stacks: Vec::new(),
        samples: Samples::default(),
    };
    let unusable = records.iter().filter(|record| reader.add(record).is_none()).count();
    // Built at once, a map takes half the memory.
    let mut samples = Samples { stacks: reader.stacks.into_iter().collect(), ..reader.samples };
    for usage in samples.threads.values_mut() {
        // A running thread may have been sampled again since its own cell was read.
        usage.cpu_ns = usage.cpu_ns.max(usage.sampled_ns.saturating_add(usage.paused_ns));
    }
    process.samples = samples;
    unusable
}

struct Reader<'a> {
    process: &'a Process,
    cells: &'a mut Cells,
    callers: BTreeMap<CallersId, Callers<'static>>,
    stacks: Vec<(PlaceId, SampledStack)>,
    samples: Samples,
}

impl Reader<'_> {
    fn add(&mut self, record: &Located) -> Option<()> {
        match record.framing.tag {
            SampledThread::TAG => self.add_thread(record)?,
            Callers::TAG => {
                let callers: Callers = record.decode()?;
                callers.frames.iter().all(|frame| self.is_placed(frame)).then_some(())?;
                self.callers.insert(callers.id, callers);
            }
            SampledPlace::TAG => self.add_place(record)?,
            SampledCpu::TAG => {
                let SampledCpu { thread, cpu } = record.decode()?;
                let [samples, cpu_ns] = self.cells.read(record.changing(cell_words(2))?)?;
                let cpus = &mut self.samples.threads.get_mut(&thread)?.cpus;
                cpus.extend((samples > 0).then_some((cpu, cpu_ns)));
            }
            _ => {}
        }
        Some(())
    }

    fn is_placed(&self, frame: &Frame) -> bool {
        frame.module == ModuleId::NONE || self.process.modules.contains_key(&frame.module)
    }

    fn add_thread(&mut self, record: &Located) -> Option<()> {
        let SampledThread { thread, since } = record.decode()?;
        self.process.threads.iter().find(|info| info.record.id == thread)?;
        let (start, _) = record.changing(cell_words(3) + cell_words(4))?;
        let second = (start + 8 * cell_words(3) as u64, 8 * cell_words(4));
        let [_, cpu_ns, paused_ns] = self.cells.read((start, 8 * cell_words(3)))?;
        let [_, until, last_cpu_ns, wait] = self.cells.read(second)?;
        let usage = ThreadUsage {
            since,
            cpu_ns: cpu_ns.max(last_cpu_ns),
            paused_ns,
            run_queue: wait.checked_sub(1).map(|wait_ns| RunQueue { wait_ns, until }),
            ..ThreadUsage::default()
        };
        self.samples.threads.insert(thread, usage);
        Some(())
    }

    fn add_place(&mut self, record: &Located) -> Option<()> {
        let SampledPlace { id, thread, activity, node, instruction, callers, phase } =
            record.decode()?;
        let is_known = node == NodeId::NONE || self.process.nodes.contains_key(&node);
        (is_known && self.is_placed(&instruction)).then_some(())?;
        let [samples, cpu_ns] = self.cells.read(record.changing(cell_words(2))?)?;
        let callers = match callers {
            CallersId::NONE => &Callers::default(),
            id => self.callers.get(&id)?,
        };
        let instruction = Some(instruction).filter(|&frame| frame != Frame::default());
        let (frames, is_whole) =
            ([instruction.as_slice(), &callers.frames].concat(), callers.is_whole);
        let usage = self.samples.threads.get_mut(&thread)?;
        usage.sampled_ns = usage.sampled_ns.saturating_add(cpu_ns);
        let stack =
            SampledStack { thread, activity, node, frames, is_whole, phase, samples, cpu_ns };
        self.stacks.extend((samples > 0).then_some((id, stack)));
        Some(())
    }
}
