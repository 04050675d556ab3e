//! Charges each wait to its first causes, and to what they did meanwhile.
//!
//! Since two threads last met, the latecomer has worked and waited, and so has the waiter. What the
//! latecomer waited beyond the waiter is passed on to the roots of those waits. The rest is its own
//! delay, and the difference of the two threads' work says what that went into.

use super::history::History;
use crate::waits::Kind;
use crate::waits::call::{Item, Stay};
use crate::waits::observer::Group;
use crate::waits::spots::SpotId;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// A wait is split among no more roots.
const MOST_ROOTS: usize = 8;
/// The groups of which a thread remembers the last meeting.
const MOST_GROUPS: usize = 4;
/// Among many ranks, chance makes any of them a cause. Past this many sums, new ones have none.
const MOST_SUMS: usize = 1 << 20;
/// The entries of work that are remembered: of all threads, and the bounds for one.
const ALL_WORK: usize = 1 << 21;
const LEAST_WORK: usize = 256;
const MOST_WORK: usize = 2048;
/// A wait pays for a look at one more entry of the past with so many of its nanoseconds.
const NANOSECONDS_PER_ENTRY: u64 = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    pub waiter: u32,
    pub spot: SpotId,
    pub cause: Option<u32>,
    pub root: Option<u32>,
}

#[derive(Default)]
pub struct Root {
    pub thread: usize,
    pub spot: SpotId,
    pub is_mpi: bool,
    pub direct: u64,
    pub total: u64,
    /// Without the threads that wait for a rank's wait.
    pub among_peers: u64,
    /// Its time less that of those who waited.
    pub excess: FxHashMap<Item, i64>,
}

struct Past {
    work: History<Item>,
    /// By root.
    waits: History<u32>,
    /// The newest first.
    meetings: Vec<(Group, u64)>,
}

#[derive(Default)]
pub struct Blame {
    /// Calls and nanoseconds.
    pub sums: FxHashMap<Key, (u64, u64)>,
    pub roots: Vec<Root>,
    root_numbers: FxHashMap<(usize, SpotId, bool), u32>,
    pasts: Vec<Past>,
    /// When one of two threads last waited for the other alone; the lower number comes first.
    pairs: FxHashMap<[u32; 2], u64>,
    shares: Vec<(u32, i64)>,
}

fn signed(time: u64) -> i64 {
    time.min(i64::MAX as u64 >> 8) as i64
}

impl Blame {
    pub fn new(threads: usize) -> Blame {
        let length = (ALL_WORK / threads.max(1)).next_power_of_two().clamp(LEAST_WORK, MOST_WORK);
        let past =
            |_| Past { work: History::new(length), waits: History::new(64), meetings: Vec::new() };
        Blame { pasts: (0..threads).map(past).collect(), ..Blame::default() }
    }

    #[inline]
    pub fn worked(&mut self, thread: usize, end: u64, item: Item, time: u64) {
        self.pasts[thread].work.push(end, item, time);
    }

    pub fn met(&mut self, thread: usize, group: Group, time: u64) {
        let meetings = &mut self.pasts[thread].meetings;
        meetings.retain(|(known, _)| *known != group);
        meetings.truncate(MOST_GROUPS - 1);
        meetings.insert(0, (group, time));
    }

    /// When two threads last met before this wait, which is their next meeting.
    fn last_met(&mut self, kind: Kind, threads: [usize; 2], stay: Stay) -> u64 {
        // A lock's holder is to blame for the time that it holds it, whatever it did before.
        if kind == Kind::OmpLock {
            return stay.enter;
        }
        let pair = [threads[0].min(threads[1]) as u32, threads[0].max(threads[1]) as u32];
        let is_of_all = matches!(kind, Kind::Collective | Kind::OmpBarrier | Kind::ThreadBarrier);
        let alone = match is_of_all || self.pairs.len() >= MOST_SUMS {
            true => self.pairs.get(&pair).copied(),
            false => self.pairs.insert(pair, stay.leave),
        };
        let [own, other] = threads.map(|thread| &self.pasts[thread].meetings);
        let together = own.iter().filter_map(|(group, time)| {
            other.iter().find(|(it, _)| it == group).map(|(_, other)| *time.min(other))
        });
        together.chain(alone).max().unwrap_or(0).min(stay.enter)
    }

    fn root(&mut self, thread: usize, spot: SpotId, is_mpi: bool) -> u32 {
        *self.root_numbers.entry((thread, spot, is_mpi)).or_insert_with(|| {
            self.roots.push(Root { thread, spot, is_mpi, ..Root::default() });
            self.roots.len() as u32 - 1
        })
    }

    /// Charges a wait that ended as `cause` arrived at a spot.
    pub fn charge(&mut self, kind: Kind, waiter: usize, stay: Stay, cause: (usize, SpotId)) {
        let (time, since) = (stay.leave - stay.enter, self.last_met(kind, [waiter, cause.0], stay));
        let mut shares = std::mem::take(&mut self.shares);
        self.inherit(&mut shares, kind, [waiter, cause.0], since, stay);
        let own = time.saturating_sub(shares.iter().map(|(_, time)| *time as u64).sum());
        if own > 0 {
            let root = self.root(cause.0, cause.1, kind.is_mpi());
            self.roots[root as usize].direct += own;
            self.compare(root, waiter, since, stay);
            shares.push((root, signed(own)));
        }
        let greatest = (0..shares.len()).max_by_key(|&index| shares[index].1);
        for (index, (root, time)) in shares.drain(..).enumerate() {
            let (cause, time) = (Some(cause.0 as u32), time as u64);
            let key = Key { kind, waiter: waiter as u32, spot: stay.spot, cause, root: Some(root) };
            self.add(key, u64::from(Some(index) == greatest), time);
            self.pasts[waiter].waits.push(stay.leave, root, time);
        }
        self.shares = shares;
    }

    /// Charges a wait to its direct cause, whose past at that time is not at hand.
    pub fn charge_directly(
        &mut self,
        kind: Kind,
        waiter: usize,
        stay: Stay,
        cause: Option<(usize, SpotId)>,
    ) {
        let time = stay.leave - stay.enter;
        let root = cause.map(|(thread, spot)| self.root(thread, spot, kind.is_mpi()));
        root.into_iter().for_each(|root| self.roots[root as usize].direct += time);
        let cause = cause.map(|(thread, _)| thread as u32);
        self.add(Key { kind, waiter: waiter as u32, spot: stay.spot, cause, root }, 1, time);
    }

    fn add(&mut self, mut key: Key, calls: u64, time: u64) {
        if let Some(root) = key.root.map(|root| &mut self.roots[root as usize]) {
            root.total = root.total.saturating_add(time);
            if root.is_mpi == key.kind.is_mpi() {
                root.among_peers = root.among_peers.saturating_add(time);
            }
        }
        if self.sums.len() >= MOST_SUMS && !self.sums.contains_key(&key) {
            (key.cause, key.root) = (None, None);
        }
        let sum = self.sums.entry(key).or_default();
        *sum = (sum.0 + calls, sum.1.saturating_add(time));
    }

    /// Fills `shares` with the parts of a wait that its cause only passed on, by root.
    fn inherit(
        &self,
        shares: &mut Vec<(u32, i64)>,
        kind: Kind,
        threads: [usize; 2],
        since: u64,
        stay: Stay,
    ) {
        let [waiter, cause] = threads.map(|thread| &self.pasts[thread].waits);
        let since = since.max(waiter.horizon(64)).max(cause.horizon(64));
        let mut beyond = 0i64;
        for (waits, sign) in [(cause, 1i64), (waiter, -1)] {
            for (end, root, time) in waits.between(since, stay.leave) {
                // To other ranks, a rank's waits among its threads are a part of its work.
                if kind.is_mpi() && !self.roots[root as usize].is_mpi {
                    continue;
                }
                let time = sign * signed(time.min(end - since));
                beyond += time;
                match shares.iter_mut().find(|(known, _)| *known == root) {
                    Some((_, sum)) => *sum += time,
                    None => shares.push((root, time)),
                }
            }
        }
        let inherited = beyond.clamp(0, signed(stay.leave - stay.enter));
        shares.retain(|(_, time)| *time > 0 && inherited > 0);
        if shares.len() > MOST_ROOTS {
            shares.sort_unstable_by_key(|&(root, time)| (Reverse(time), root));
            shares.truncate(MOST_ROOTS);
        }
        // Each takes its part of what is left, so that rounding loses nothing.
        let (mut left, mut weights) = (inherited, shares.iter().map(|(_, time)| time).sum::<i64>());
        for (_, time) in shares.iter_mut() {
            let weight = *time;
            *time = ((left as f64 * (weight as f64 / weights as f64)) as i64).min(left);
            (left, weights) = (left - *time, weights - weight);
        }
        shares.retain(|(_, time)| *time > 0);
    }

    /// Adds the root's work since a meeting to its excess, and takes the waiter's from it.
    fn compare(&mut self, root: u32, waiter: usize, since: u64, stay: Stay) {
        let root = &mut self.roots[root as usize];
        let [own, other] = [root.thread, waiter].map(|thread| &self.pasts[thread].work);
        let count = 32 + ((stay.leave - stay.enter) / NANOSECONDS_PER_ENTRY) as usize;
        let since = since.max(own.horizon(count)).max(other.horizon(count));
        for (work, sign) in [(own, 1i64), (other, -1)] {
            for (_, item, time) in work.between(since, stay.leave) {
                let excess = root.excess.entry(item).or_default();
                *excess = excess.saturating_add(sign * signed(time));
            }
        }
    }
}
