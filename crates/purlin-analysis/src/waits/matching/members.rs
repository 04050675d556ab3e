//! What is known of a job's processes and communicators, and what could not be paired.

use crate::Analysis;
use crate::job::{Job, rank_of};
use crate::waits::call::Stay;
use crate::waits::{Orphan, Reason, Reversed, Unmatched, traced};
use purlin_format::read::Process;
use purlin_format::records::{CommId, GroupId};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A process of the job.
#[derive(Default)]
pub struct Member {
    pub rank: Option<u32>,
    /// Its threads whose events have not ended.
    pub running: usize,
    pub is_traced: bool,
    pub has_started: bool,
    /// Whether events are missing so far.
    pub has_gap: bool,
    /// Whether some of its operations were given up.
    pub has_overflowed: bool,
    pub is_unfinished: bool,
    /// Its communicators' indices, and its side in each.
    comms: FxHashMap<CommId, (u32, usize)>,
    /// The one that it used last.
    recent_comm: Option<(CommId, (u32, usize))>,
}

/// A communicator. Only an intercommunicator has a second side.
pub struct Comm {
    pub sizes: [u64; 2],
    /// The members that have events.
    pub traced: u64,
}

/// Processes are numbered from the job's first.
pub struct Members<'a> {
    pub processes: &'a [Process],
    pub list: Vec<Member>,
    pub comms: Vec<Comm>,
    pub reversed: Reversed,
    /// The sum of the nanoseconds by which they are reversed.
    pub skew: u64,
    first: usize,
    by_rank: FxHashMap<u32, usize>,
    by_key: FxHashMap<u64, u32>,
    orphans: BTreeMap<(usize, Orphan, Reason), u64>,
}

impl<'a> Members<'a> {
    pub fn of(analysis: &'a Analysis, job: &Job, threads: impl Iterator<Item = usize>) -> Self {
        let processes = job.members(&analysis.run);
        let mut list = Vec::from_iter(processes.iter().map(|process| Member {
            rank: rank_of(process),
            has_started: process.imported.is_some(),
            is_unfinished: traced::is_unfinished(process),
            ..Member::default()
        }));
        for process in threads {
            list[process].running += 1;
            list[process].is_traced = true;
        }
        let traced = list.iter().enumerate().filter(|(_, member)| member.is_traced);
        Members {
            by_rank: traced.filter_map(|(index, member)| Some((member.rank?, index))).collect(),
            processes,
            list,
            comms: Vec::new(),
            reversed: Reversed::default(),
            skew: 0,
            first: job.processes.start,
            by_key: FxHashMap::default(),
            orphans: BTreeMap::new(),
        }
    }

    /// The process with this rank, if it has events.
    #[inline]
    pub fn with_rank(&self, rank: Option<u32>) -> Option<usize> {
        self.by_rank.get(&rank?).copied()
    }

    /// The index of a process's communicator, and the process's side in it.
    #[inline]
    pub fn comm(&mut self, process: usize, id: CommId) -> Option<(u32, usize)> {
        if let Some((_, comm)) = self.list[process].recent_comm.filter(|recent| recent.0 == id) {
            return Some(comm);
        }
        let known = self.list[process].comms.get(&id).copied();
        let comm = known.or_else(|| self.first_use(process, id))?;
        self.list[process].recent_comm = Some((id, comm));
        Some(comm)
    }

    #[cold]
    fn first_use(&mut self, index: usize, id: CommId) -> Option<(u32, usize)> {
        let process = &self.processes[index];
        let record = process.communicators.get(&id)?;
        let strides = |id: GroupId| process.groups.get(&id).map_or(&[][..], |it| &it.members[..]);
        let mut sides = [strides(record.group), strides(record.remote)];
        let [own, other] = sides.map(|strides| strides.first().map(|stride| stride.first));
        let side = usize::from(other.is_some() && own > other);
        sides.rotate_left(side);
        let comm = *self.by_key.entry(record.key).or_insert_with(|| {
            let sizes = sides.map(|strides| strides.iter().map(|it| u64::from(it.count)).sum());
            // Damage cannot make this long.
            let most = process.rank.as_ref().map_or(0, |rank| rank.size);
            let ranks = sides.iter().copied().flatten().flat_map(|stride| {
                (0..stride.count.min(most)).filter_map(move |index| stride.rank(index))
            });
            let traced = ranks.filter(|rank| self.by_rank.contains_key(rank)).count() as u64;
            self.comms.push(Comm { sizes, traced });
            self.comms.len() as u32 - 1
        });
        self.list[index].comms.insert(id, (comm, side));
        Some((comm, side))
    }

    /// What would explain that an operation among these has no partner.
    pub fn reason(members: &[&Member]) -> Reason {
        let any = |is: fn(&Member) -> bool| members.iter().any(|member| is(member));
        if any(|member| member.has_gap) {
            Reason::Gap
        } else if any(|member| member.has_overflowed) {
            Reason::Overflow
        } else if any(|member| member.is_unfinished) {
            Reason::Unfinished
        } else {
            Reason::Unexplained
        }
    }

    /// The same for any of the ranks.
    pub fn reason_of_all(&self) -> Reason {
        let ranks = self.list.iter().filter(|member| member.is_traced && member.rank.is_some());
        Self::reason(&Vec::from_iter(ranks))
    }

    pub fn add_orphan(&mut self, process: usize, orphan: Orphan, reason: Reason) {
        *self.orphans.entry((process, orphan, reason)).or_default() += 1;
    }

    /// An operation ended at `ended`, and what it needs began at `began`.
    pub fn check_clocks(&mut self, began: u64, ended: u64) {
        if let skew @ 1.. = began.saturating_sub(ended) {
            self.reversed.messages += 1;
            self.reversed.most_s = self.reversed.most_s.max(skew as f64 / 1e9);
            self.skew = self.skew.saturating_add(skew);
        }
    }

    /// Whether a call that ended before what it needs began can be taken as waiting throughout:
    /// the clocks are not known to be off by more than a tenth of it.
    pub fn outlasts_skew(&self, stay: Stay) -> bool {
        (stay.leave - stay.enter) as f64 / 1e9 >= 10.0 * self.reversed.most_s
    }

    pub fn unmatched(&self) -> Vec<Unmatched> {
        let rows = self.orphans.iter().map(|(&(process, orphan, reason), &count)| Unmatched {
            process: self.first + process,
            orphan,
            reason,
            count,
        });
        rows.collect()
    }

    /// Whether all these ranks have all their events, and all that they needed was found.
    pub fn are_whole(&self, ranks: u32) -> bool {
        self.by_rank.len() == ranks as usize
            && self.reason_of_all() == Reason::Unexplained
            && self.orphans.keys().all(|(_, orphan, _)| *orphan == Orphan::Send)
    }
}
