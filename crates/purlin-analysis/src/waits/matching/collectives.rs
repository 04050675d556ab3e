//! Gathers the parts of each collective operation, until all have left it.

use super::members::Members;
use crate::waits::call::{Share, Stay};
use crate::waits::observer::{Cause, Observer, Point};
use crate::waits::{Kind, Orphan, Reason};
use purlin_format::records::{CommId, Role};
use rustc_hash::FxHashMap;

/// Communicator, sequence and repetition.
type Key = (u32, u64, u64);

/// One process's part in an operation.
#[derive(Clone, Copy)]
pub struct Part {
    key: Key,
    /// The side that it gets data from.
    awaits: usize,
    /// None if it needs nobody.
    pub kind: Option<Kind>,
    /// Whether the operation is one of those that are defined to wait. Others, such as a scan or
    /// `MPI_Comm_split`, have waited only if they lasted until the last arrival.
    pub is_strict: bool,
    /// Whether it cannot end before all have arrived.
    is_barrier: bool,
}

struct Operation<M> {
    began: u64,
    arrived: [u64; 2],
    /// The parts that have arrived and not left.
    inside: u64,
    latest: [Option<Point<M>>; 2],
    root: Option<Point<M>>,
    /// The processes that would miss it, if it stayed incomplete.
    processes: Vec<u32>,
    /// Those that left before whom they wait for had come.
    overdue: Vec<(usize, Part, Stay)>,
}

pub struct Collectives<O: Observer> {
    operations: FxHashMap<Key, Operation<O::Mark>>,
    /// The parts of those.
    pub count: usize,
}

impl Part {
    /// The communicator, if all its members wait for each other.
    pub fn meeting(&self, members: &Members) -> Option<u32> {
        let is_plain = members.comms[self.key.0 as usize].sizes[1] == 0;
        (is_plain && self.kind == Some(Kind::Collective)).then_some(self.key.0)
    }
}

impl<M> Operation<M> {
    fn awaited(&self, part: &Part, sizes: [u64; 2]) -> Option<&Point<M>> {
        match part.kind? {
            Kind::LateBroadcast => self.root.as_ref(),
            _ if self.arrived[part.awaits] < sizes[part.awaits] => None,
            _ => self.latest[part.awaits].as_ref(),
        }
    }

    fn parts(&self) -> u64 {
        self.arrived.iter().sum()
    }

    /// `otherwise` explains it if all members have events.
    fn report(&self, comm: u32, otherwise: Reason, members: &mut Members) {
        let comm = &members.comms[comm as usize];
        let size: u64 = comm.sizes.iter().sum();
        let reason = if comm.traced < size { Reason::Untraced } else { otherwise };
        for &process in self.processes.iter().filter(|_| self.parts() < size) {
            members.add_orphan(process as usize, Orphan::Collective, reason);
        }
    }
}

impl<O: Observer> Collectives<O> {
    pub fn new() -> Self {
        Collectives { operations: FxHashMap::default(), count: 0 }
    }

    pub fn arrive(
        &mut self,
        process: usize,
        event: &Share,
        at: &Point<O::Mark>,
        members: &mut Members,
        observer: &mut O,
    ) -> Option<Part> {
        let role = event.role;
        let is_strict = (Role::Barrier..=Role::AllToAll).contains(&role);
        let Some((comm, side)) =
            members.comm(process, CommId(event.comm)).filter(|_| event.sequence > 0)
        else {
            if is_strict {
                members.add_orphan(process, Orphan::Collective, Reason::Gap);
            }
            return None;
        };
        let sizes = members.comms[comm as usize].sizes;
        let is_root = event.root.is_some() && event.root == members.list[process].rank;
        let kind = match role {
            Role::OneToAll => (event.root.is_some() && !is_root).then_some(Kind::LateBroadcast),
            Role::AllToOne => is_root.then_some(Kind::EarlyReduce),
            _ => Some(Kind::Collective),
        };
        let part = Part {
            key: (comm, event.sequence, event.repetition),
            awaits: if sizes[1] > 0 { 1 - side } else { 0 },
            kind,
            is_strict,
            is_barrier: event.is_barrier,
        };

        let operation = self.operations.entry(part.key).or_insert_with(|| Operation {
            began: at.time,
            arrived: [0; 2],
            inside: 0,
            latest: [None, None],
            root: None,
            processes: Vec::new(),
            overdue: Vec::new(),
        });
        self.count += 1;
        operation.arrived[side] += 1;
        operation.inside += 1;
        operation.processes.extend(is_strict.then_some(process as u32));
        let mut latest = at.clone();
        operation.latest[side].iter().for_each(|earlier| O::merge(&mut latest.mark, &earlier.mark));
        operation.latest[side] = Some(latest);
        if is_root {
            operation.root = Some(at.clone());
        }
        if is_root || operation.arrived[side] == sizes[side] {
            for (thread, part, stay) in std::mem::take(&mut operation.overdue) {
                let Some((cause, kind)) = operation.awaited(&part, sizes).zip(part.kind) else {
                    operation.overdue.push((thread, part, stay));
                    continue;
                };
                if part.is_barrier {
                    members.check_clocks(cause.time, stay.leave);
                }
                if members.outlasts_skew(stay) {
                    observer.waited(thread, kind, stay, Cause::Overdue(cause));
                }
            }
        }
        Some(part)
    }

    /// The arrival that a part needs, if it has been.
    pub fn awaited(&self, part: &Part, members: &Members) -> Option<&Point<O::Mark>> {
        self.operations.get(&part.key)?.awaited(part, members.comms[part.key.0 as usize].sizes)
    }

    /// `overdue` is the time that it has waited if whom it needs should yet come.
    pub fn leave(&mut self, part: Part, overdue: Option<(usize, Stay)>, members: &mut Members) {
        let Some(operation) = self.operations.get_mut(&part.key) else { return };
        operation.overdue.extend(overdue.map(|(thread, stay)| (thread, part, stay)));
        operation.inside = operation.inside.saturating_sub(1);
        if operation.inside == 0 && operation.parts() >= members.comms[part.key.0 as usize].traced {
            operation.report(part.key.0, Reason::Unexplained, members);
            self.count -= operation.parts() as usize;
            self.operations.remove(&part.key);
        }
    }

    /// For each part, when its operation began.
    pub fn times(&self) -> impl Iterator<Item = u64> {
        self.operations.values().flat_map(|it| std::iter::repeat_n(it.began, it.parts() as usize))
    }

    /// Forgets those that began up to a time; without one, all, as the events end.
    pub fn give_up(&mut self, until: Option<u64>, members: &mut Members) {
        let reason = match members.reason_of_all() {
            Reason::Unexplained | Reason::Unfinished if until.is_some() => Reason::Overflow,
            reason => reason,
        };
        let is_old = |it: &Operation<_>| until.is_none_or(|until| it.began <= until);
        for (key, operation) in self.operations.extract_if(|_, it| is_old(it)) {
            for &process in operation.processes.iter().filter(|_| until.is_some()) {
                members.list[process as usize].has_overflowed = true;
            }
            operation.report(key.0, reason, members);
            self.count -= operation.parts() as usize;
        }
    }
}
