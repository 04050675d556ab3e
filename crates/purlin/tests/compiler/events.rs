//! Replays the enters and leaves of a trace, to compare them with the totals.

use std::collections::BTreeMap;

use purlin_format::event::{Event, GapReason};
use purlin_format::read::{self, Process, ThreadTrace};
use purlin_format::records::{NodeId, Paradigm};

use crate::support::Run;

/// What the events of each process amount to.
pub struct Events(pub Vec<Replay>);

pub struct Replay {
    pub process: Process,
    /// How often each node was entered.
    pub entered: BTreeMap<NodeId, u64>,
    /// The ticks from each node's enters to its leaves.
    ticks: BTreeMap<NodeId, u64>,
    /// The frames that were never left.
    pub open: usize,
    pub gaps: Vec<GapReason>,
    pub switches: u64,
}

impl Events {
    pub fn read(run: &Run) -> Self {
        let run = read::Run::open(&run.directory).unwrap();
        assert!(run.damage.is_empty(), "{:?}", run.damage);
        Self(run.processes.into_iter().map(Replay::of).collect())
    }

    /// Each timed call of a function is in the trace, with the time that the totals give it.
    #[track_caller]
    pub fn assert_whole(&self) {
        for Replay { process, entered, ticks, switches, .. } in &self.0 {
            for (id, calls) in &process.calls {
                let region = process.regions.get(&process.nodes[id].region);
                if region.is_none_or(|region| region.paradigm != Paradigm::Compiler) {
                    continue;
                }
                assert_eq!(entered.get(id).copied().unwrap_or(0), calls.timed, "{region:?}");
                if *switches == 0 && !calls.open {
                    assert_eq!(ticks.get(id).copied().unwrap_or(0), calls.ticks, "{region:?}");
                }
            }
        }
    }

    #[track_caller]
    pub fn only(&self) -> &Replay {
        assert_eq!(self.0.len(), 1);
        &self.0[0]
    }
}

impl Replay {
    fn of(process: Process) -> Self {
        assert!(process.damage.is_empty(), "{:?}", process.damage);
        let trace = process.trace();
        let (entered, ticks) = Default::default();
        let mut replay = Self { process, entered, ticks, open: 0, gaps: Vec::new(), switches: 0 };
        trace.threads.iter().for_each(|thread| replay.add(thread));
        replay
    }

    fn add(&mut self, thread: &ThreadTrace) {
        let (mut stack, mut before) = (Vec::<(NodeId, u64)>::new(), 0);
        let lost = thread.for_each(|time, event| {
            assert!(before <= time, "time runs backwards at {event:?}");
            before = time;
            match event {
                Event::Enter(node) => {
                    *self.entered.entry(node).or_default() += 1;
                    if let Some(&(caller, _)) = stack.last() {
                        assert!(self.is_beneath(node, caller), "{node:?} within {caller:?}");
                    }
                    stack.push((node, time));
                }
                Event::Leave => {
                    let (node, start) = stack.pop().expect("a leave has its enter");
                    *self.ticks.entry(node).or_default() += time - start;
                }
                Event::Switch(_) => {
                    self.switches += 1;
                    stack.clear();
                }
                Event::Open(open) => stack.push((open.node, time)),
                Event::Gap(gap) => self.gaps.push(gap.reason),
                _ => {}
            }
        });
        assert_eq!(lost, 0);
        self.open += stack.len();
    }

    /// Muted functions may lie between them.
    fn is_beneath(&self, node: NodeId, caller: NodeId) -> bool {
        let parent = |node: &NodeId| self.process.nodes.get(node).map(|node| node.parent);
        std::iter::successors(parent(&node), parent).any(|ancestor| ancestor == caller)
    }

    pub fn enters(&self) -> u64 {
        self.entered.values().sum()
    }
}
