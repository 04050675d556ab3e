//! From live files to the states of ranks.

use super::glance::{self, Glance, Seen};
use super::outside;
use super::state::*;
use crate::Analysis;
use crate::job::{Job, are_mostly_absent, rank_of};
use crate::mpi::is_poll;
use crate::mpi::{Interval, Site};
use purlin_format::live::{Ending, Endpoint};
use purlin_format::read::{Awaited, Pending, Process, ThreadInfo};
use purlin_format::records::{Flow, GroupId, MarkKind, NodeId};
use purlin_format::system;
use std::collections::HashMap;
use std::sync::Arc;

/// No transfer is taken to be slower than this many bytes a second...
const SLOWEST_RATE: f64 = 20e6;
/// ...nor a call site to have more than this many of its largest messages under way.
const MOST_UNDER_WAY: u64 = 64;
/// What transfers may take whose sizes were not recorded.
const UNRECORDED_TRANSFERS_S: f64 = 30.0;
/// The signals with which users, launchers and batch systems end a whole job.
const ENDING_SIGNALS: [u8; 8] = [1, 2, 3, 9, 10, 12, 15, 24];

/// A job's ranks in order; without MPI, its processes.
pub fn ranks(analysis: &Analysis, job: &Job, earlier: Option<&Glance>) -> Vec<RankState> {
    let is_shown = |&number: &usize| {
        let process = &analysis.run.processes[number];
        if job.size.is_some() { process.rank.is_some() } else { process.ending != Ending::Exec }
    };
    let numbers = Vec::from_iter(job.processes.clone().filter(is_shown));
    let mut observer = Observer::new(analysis, &numbers, earlier);
    let mut ranks = Vec::from_iter(numbers.iter().map(|&number| observer.rank(number)));
    find_the_gone(analysis, &mut ranks);
    ranks
}

/// Tells the ranks whose end left others waiting from those that died with their job.
fn find_the_gone(analysis: &Analysis, ranks: &mut [RankState]) {
    let end_s = |rank: &RankState| {
        let process = &analysis.run.processes[rank.process];
        process.clock.time_s(process.end)
    };
    let others_run = ranks.iter().any(|rank| rank.life.is_alive());
    let last_end_s = ranks.iter().map(end_s).fold(0.0, f64::max);
    let calls = ranks.iter().flat_map(RankState::calls);
    let last_call_s = calls.map(|call| call.entered_s).fold(0.0, f64::max);
    for rank in ranks {
        let was_blocked = rank.calls().iter().any(|call| call.waited_s >= LEAST_WAIT_S);
        let died_first = !was_blocked && end_s(rank) + LEAST_WAIT_S < last_end_s;
        rank.is_gone = match rank.life {
            _ if matches!(rank.doing, Doing::Finished) => true,
            _ if rank.calls().iter().any(|call| &*call.site.call == "MPI_Abort") => true,
            Life::Running | Life::Stopped | Life::Elsewhere => false,
            Life::Ended(_) if others_run => true,
            Life::Ended(Ending::Unknown) => false,
            Life::Ended(Ending::Signal(signal)) if ENDING_SIGNALS.contains(&signal) => {
                died_first || end_s(rank) + LEAST_WAIT_S < last_call_s
            }
            // A handler of such a signal may exit from within the call.
            Life::Ended(Ending::Exit(_)) => !was_blocked,
            Life::Ended(_) => true,
        };
    }
}

struct Observer<'a> {
    analysis: &'a Analysis,
    earlier: Option<&'a Glance>,
    host: Vec<u8>,
    /// Each rank's process.
    numbers: HashMap<u32, usize>,
    /// Messages by sender and receiver.
    sent: HashMap<(u32, u32), u64>,
    /// Messages by receiver.
    sent_to: HashMap<u32, u64>,
    /// By communicator and function. The members of one are listed once, however many wait.
    members: HashMap<(u64, String), Arc<Members>>,
}

impl<'a> Observer<'a> {
    fn new(analysis: &'a Analysis, shown: &[usize], earlier: Option<&'a Glance>) -> Self {
        let (mut numbers, mut sent, mut sent_to) = (HashMap::new(), HashMap::new(), HashMap::new());
        for &number in shown {
            let process = &analysis.run.processes[number];
            let Some(rank) = rank_of(process) else { continue };
            numbers.insert(rank, number);
            for (peer, traffic) in &process.traffic {
                let add = |sum: &mut u64| *sum = sum.saturating_add(traffic.messages);
                add(sent.entry((rank, peer.rank)).or_default());
                add(sent_to.entry(peer.rank).or_default());
            }
        }
        let (host, members) = (system::host().to_vec(), HashMap::new());
        Observer { analysis, earlier, host, numbers, sent, sent_to, members }
    }

    fn rank(&mut self, number: usize) -> RankState {
        let analysis = self.analysis;
        let process = &analysis.run.processes[number];
        let seen = self.earlier.and_then(|glance| glance.of(process));
        let life = match process.ending {
            Ending::Running
                if glance::is_stopped(process) || seen.is_some_and(|seen| seen.was_stopped) =>
            {
                Life::Stopped
            }
            Ending::Running => Life::Running,
            _ if glance::is_elsewhere(process, &self.host) => Life::Elsewhere,
            ending => Life::Ended(ending),
        };
        let site = |node| analysis.sites.of(number, node);
        let has_site = |names: &[&str]| {
            let mut sites = process.nodes.keys().filter_map(|&node| site(node));
            sites.any(|site| names.iter().any(|name| site.call.starts_with(name)))
        };
        let rank = rank_of(process).unwrap_or(number as u32);
        let is_whole = process.paused_ticks == 0
            && process.marks.iter().all(|mark| mark.kind != MarkKind::MpiHidden);
        let doing = self.doing(number, life, seen);
        let has_unreceived = is_whole
            && !has_site(&["MPI_Start"])
            && self.sent_to.get(&rank).is_some_and(|&sent| sent >= self.receives(number).max(1));
        let posts_receives = has_site(&["MPI_Irecv", "MPI_Imrecv", "MPI_Isendrecv", "MPI_Start"]);
        let may_be_served = !life.is_alive() && (has_unreceived || posts_receives || !is_whole);
        RankState {
            rank,
            world_size: process.rank.as_ref().map_or(0, |rank| rank.size),
            process: number,
            life,
            doing,
            is_gone: false,
            has_free_thread: has_site(&["MPI_Init_thread", "MPI_Session_init"])
                && outside::has_free_thread(process),
            knows_strangers: (process.groups.values().flat_map(|group| group.members.iter()))
                .any(|stride| stride.first.is_none()),
            posts_receives,
            transfers_s: self.transfers_s(number)
                + if is_whole { 0.0 } else { UNRECORDED_TRANSFERS_S },
            has_unreceived,
            last_ran_s: last_ran_s(process).filter(|_| may_be_served),
        }
    }

    /// The receives that it has begun, finished or not.
    fn receives(&self, number: usize) -> u64 {
        let process = &self.analysis.run.processes[number];
        let names = ["Recv", "Irecv", "Mrecv", "Imrecv", "Sendrecv", "Isendrecv"];
        let receives = |node| {
            let site = self.analysis.sites.of(number, node);
            let name = site.and_then(|site| site.call.strip_prefix("MPI_")).unwrap_or_default();
            names.iter().any(|start| name.starts_with(start))
        };
        let returned = process.totals.iter().map(|(bucket, totals)| (bucket.node, totals.calls));
        let pending = process.threads.iter().filter_map(|it| Some((it.pending.as_ref()?.node, 1)));
        let calls = returned.chain(pending).filter(|&(node, _)| receives(node));
        calls.fold(0, |sum, (_, calls)| sum.saturating_add(calls))
    }

    fn transfers_s(&self, number: usize) -> f64 {
        let totals = self.analysis.run.processes[number].totals.iter().filter(|(bucket, _)| {
            matches!(bucket.flow, Flow::Sent | Flow::Contributed)
                && (self.analysis.sites.of(number, bucket.node))
                    .is_some_and(|site| is_nonblocking(&site.call))
        });
        let bytes = totals.map(|(_, it)| it.bytes.min(it.max_bytes.saturating_mul(MOST_UNDER_WAY)));
        bytes.max().unwrap_or(0) as f64 / SLOWEST_RATE
    }

    fn doing(&mut self, number: usize, life: Life, seen: Option<&Seen>) -> Doing {
        let analysis = self.analysis;
        let process = &analysis.run.processes[number];
        if process.profile_failure.is_some() {
            return Doing::Unrecorded;
        }
        let site = |node| analysis.sites.of(number, node);
        let is_new = |thread: &&ThreadInfo| match (thread.last_entered, seen) {
            (Some(entered), Some(seen)) => !seen.entered.contains(&entered),
            (entered, None) => entered.is_some() && life.is_alive(),
            (None, _) => false,
        };
        let latest = process.threads.iter().max_by_key(|thread| thread.last_entered);
        let last_call = latest.and_then(|thread| site(thread.last_site?)).cloned();
        let pending = process.threads.iter().filter_map(|thread| thread.pending.as_ref());
        let pending = Vec::from_iter(pending.filter_map(|call| Some((call, site(call.node)?))));
        let has_finished = match process.rank {
            Some(_) => Interval::whole(process).is_closed && pending.is_empty(),
            None => matches!(life, Life::Ended(Ending::Exit(_))),
        };
        let moves = process.threads.iter().any(|thread| is_new(&thread));
        let only_polls = match seen {
            Some(seen) => moves && seen.calls_but_polls == glance::calls_but_polls(process),
            None => pending.iter().all(|(_, site)| is_poll(&site.call)) && !pending.is_empty(),
        };
        match last_call {
            _ if has_finished => Doing::Finished,
            Some(site) if only_polls && is_poll(&site.call) => Doing::Polling(site),
            Some(site) if moves && life.is_alive() && pending.is_empty() => Doing::Busy(site),
            last_call if pending.is_empty() => {
                Doing::Outside { last_call, place: outside::place(analysis, number, seen) }
            }
            _ => {
                let calls = pending.iter().map(|(call, site)| self.call(number, life, call, site));
                let mut calls = Vec::from_iter(calls);
                // A call that began between the looks proves nothing.
                for call in calls.iter_mut().filter(|_| moves && life.is_alive()) {
                    call.is_fresh = true;
                }
                Doing::Calls(calls)
            }
        }
    }

    fn call(&mut self, number: usize, life: Life, pending: &Pending, site: &Arc<Site>) -> Call {
        let process = &self.analysis.run.processes[number];
        let by_clock = process.clock.seconds(process.end.saturating_sub(pending.entered));
        let waited_s = match life {
            // Its end may be known from a heartbeat that is newer than its file as this host sees it.
            Life::Elsewhere => spun_s(process, pending.node),
            Life::Ended(Ending::Unknown) => by_clock.max(spun_s(process, pending.node)),
            _ => by_clock,
        };
        let ranks = process.rank.as_ref().map_or(0, |rank| rank.size.into());
        let need = match &pending.awaited {
            _ if is_nonblocking(&site.call) => Need::Unknown,
            Awaited::Unknown => Need::Unknown,
            Awaited::Peers { endpoints, complete } => self.messages(process, endpoints, *complete),
            Awaited::Collective { .. } if are_mostly_absent(ranks, self.numbers.len()) => {
                Need::Unknown
            }
            &Awaited::Collective { key, groups, sequence, root } => {
                let members = self.members(process, key, groups, plain_name(&site.call));
                Need::Collective(Meeting { key, sequence, root, members })
            }
        };
        Call {
            site: site.clone(),
            need,
            entered_s: process.clock.time_s(pending.entered),
            waited_s,
            at_least: matches!(life, Life::Elsewhere | Life::Ended(Ending::Unknown)),
            is_fresh: false,
        }
    }

    fn messages(&self, process: &Process, endpoints: &[Endpoint], complete: bool) -> Need {
        let message = |&endpoint: &Endpoint| {
            let pair = endpoint.rank.filter(|_| !endpoint.is_send).zip(rank_of(process));
            let sent = pair.and_then(|pair| self.sent.get(&pair)).copied().unwrap_or(0);
            Message { endpoint, is_known: true, sent }
        };
        let mut messages = Vec::from_iter(endpoints.iter().map(message));
        // Most sends complete at once, and a rank that has sent less is likelier to owe a message.
        messages.sort_by_key(|it| (it.endpoint.rank.is_none(), it.endpoint.is_send, it.sent));
        if !complete {
            messages.push(Message { endpoint: Endpoint::default(), is_known: false, sent: 0 });
        }
        if messages.is_empty() { Need::Unknown } else { Need::Messages(messages) }
    }

    fn members(
        &mut self,
        of: &Process,
        key: u64,
        groups: [GroupId; 2],
        call: &str,
    ) -> Arc<Members> {
        let (analysis, numbers) = (self.analysis, &self.numbers);
        let list = || {
            let size = of.rank.as_ref().map_or(0, |rank| rank.size as usize);
            let ranks_of = |id| of.groups.get(&id).into_iter().flat_map(|it| it.ranks().take(size));
            let all = Vec::from_iter(groups.into_iter().flat_map(ranks_of));
            let size_bits = usize::BITS - all.len().leading_zeros();
            let finished_by = |&number: &usize| {
                let totals = analysis.run.processes[number].totals.iter().filter(|(bucket, _)| {
                    let site = analysis.sites.of(number, bucket.node);
                    [0, size_bits].contains(&bucket.size_bits)
                        && site.is_some_and(|site| plain_name(&site.call) == call)
                });
                totals.fold(0, |sum: u64, (_, totals)| sum.saturating_add(totals.calls))
            };
            let ranks = all.iter().flatten();
            let mut finished = Vec::from_iter(
                ranks.map(|&rank| (rank, numbers.get(&rank).map_or(0, finished_by))),
            );
            finished.sort_unstable();
            let is_bridge = groups[1] != GroupId::NONE || all.contains(&None);
            Arc::new(Members { finished, is_bridge })
        };
        self.members.entry((key, call.into())).or_insert_with(list).clone()
    }
}

/// A sampled process reads its clock with each sample. Only a call that is made again and again is
/// likely to be caught by a suspension.
fn last_ran_s(process: &Process) -> Option<f64> {
    let pending = Vec::from_iter(process.threads.iter().filter_map(|it| it.pending.as_ref()));
    let mut returned = process.totals.iter().map(|(bucket, _)| bucket.node);
    let is_repeated = returned.any(|node| pending.iter().any(|call| call.node == node));
    let latest = process.clock.readings().last()?;
    (is_repeated && !process.samples.threads.is_empty()).then(|| process.clock.time_s(latest.ticks))
}

/// The least that a pending call has lasted, by the CPU time that its site has used.
fn spun_s(process: &Process, node: NodeId) -> f64 {
    let stacks = process.samples.stacks.values().filter(|stack| stack.node == node);
    let returned = process.totals.iter().filter(|(bucket, _)| bucket.node == node);
    let spun_s: f64 = stacks.map(|stack| stack.cpu_ns as f64 / 1e9).sum();
    let returned_s: f64 = returned.map(|(_, totals)| process.clock.seconds(totals.ticks)).sum();
    // Samples are an estimate, which many short calls may pass by chance.
    (spun_s - 1.5 * returned_s).max(0.0)
}
