//! Seeded random jobs, against the definitions applied to the whole trace at once.

use std::collections::{BTreeMap, HashMap};

use purlin_format::event::{Collective, Message, Post, Receive};
use purlin_format::records::CommId;

use super::written::{COMMS, Call, Part, START, Written, call, region};

/// A rank and the index of one of its calls.
type At = (usize, usize);

/// A request: what its completion records, the call that it needs, and the kind of wait for that.
type Open = (Part, Option<(At, &'static str)>);

struct Job {
    seed: u64,
    ranks: Vec<Vec<Call>>,
    /// What each call needs. The job is built knowing this, so nothing is ever matched.
    needs: HashMap<At, Vec<(At, &'static str)>>,
    open: Vec<Vec<Open>>,
    counts: HashMap<(&'static str, usize, CommId, u32, u32), u64>,
}

impl Job {
    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % bound
    }

    fn count(&mut self, what: &'static str, rank: usize, channel: (CommId, u32, u32)) -> u64 {
        let count = self.counts.entry((what, rank, channel.0, channel.1, channel.2)).or_default();
        *count += 1;
        *count
    }

    fn request(&mut self, rank: usize) -> u64 {
        self.count("request", rank, Default::default())
    }

    fn get(&self, (rank, index): At) -> &Call {
        &self.ranks[rank][index]
    }

    /// Adds a call after some work. No two ranks ever have the same time.
    fn add(&mut self, rank: usize, name: &'static str, parts: &[Part]) -> At {
        let most = if self.below(4) == 0 { 9000 } else { 300 };
        let since = self.ranks[rank].last().map_or(START, |call| call.leave) / 16;
        let enter = (since + 1 + self.below(most) as u64) * 16 + rank as u64;
        let leave = enter + 16 * self.below(400) as u64;
        self.ranks[rank].push(call(name, enter, leave, parts));
        (rank, self.ranks[rank].len() - 1)
    }

    /// An eager send ends when it likes; any other call lasts until what it needs.
    fn need(&mut self, at: At, other: At, kind: &'static str) {
        self.needs.entry(at).or_default().push((other, kind));
        if kind != "late-receiver" || self.below(2) == 0 {
            let after = (self.get(other).enter / 16 + 1 + self.below(20) as u64) * 16 + at.0 as u64;
            let leave = &mut self.ranks[at.0][at.1].leave;
            *leave = after.max(*leave);
        }
    }

    /// Receives are numbered as they complete.
    fn complete(&mut self, at: At, (mut part, need): Open) {
        if let Part::Receive(Receive { message, .. }) = &mut part {
            let channel = (message.comm, message.peer.unwrap(), message.tag);
            message.sequence = self.count("received", at.0, channel);
        }
        self.ranks[at.0][at.1].parts.push(part);
        need.into_iter().for_each(|(other, kind)| self.need(at, other, kind));
    }

    fn message(&mut self) {
        let from = self.below(self.ranks.len());
        let to = (from + 1 + self.below(self.ranks.len() - 1)) % self.ranks.len();
        let (comm, tag) = (COMMS[self.below(2)], self.below(2) as u32);
        let mut sent = Message { comm, tag, peer: Some(to as u32), ..Message::default() };
        let mut message = Message { peer: Some(from as u32), ..sent };
        sent.sequence = self.count("sent", from, (comm, to as u32, tag));
        let [blocks_send, blocks_receive] = [(); 2].map(|()| self.below(2) == 0);
        sent.request = if blocks_send { 0 } else { self.request(from) };
        let name = if blocks_send { "MPI_Send" } else { "MPI_Isend" };
        let send = self.add(from, name, &[Part::Send(sent)]);

        let order = self.count("posted", to, (comm, 0, 0));
        let post = if blocks_receive {
            if self.below(4) == 0 {
                let probe = self.add(to, "MPI_Probe", &[]);
                self.need(probe, send, "late-sender");
            }
            self.add(to, "MPI_Recv", &[])
        } else {
            message.request = self.request(to);
            let peer = message.peer.filter(|_| self.below(2) == 0);
            let tag = Some(tag).filter(|_| self.below(2) == 0);
            let post = Post { comm, peer, tag, order, request: message.request };
            self.add(to, "MPI_Irecv", &[Part::Post(post)])
        };
        let receive = (Part::Receive(Receive { order, message }), Some((send, "late-sender")));
        if blocks_receive {
            self.complete(post, receive)
        } else {
            self.open[to].push(receive)
        }
        match blocks_send {
            true => self.need(send, post, "late-receiver"),
            false => {
                self.open[from].push((Part::Complete(sent.request), Some((post, "late-receiver"))))
            }
        }
    }

    fn cancelled_receive(&mut self, rank: usize) {
        let (comm, request) = (COMMS[0], self.request(rank));
        let order = self.count("posted", rank, (comm, 0, 0));
        let post = Post { comm, peer: None, tag: None, order, request };
        self.add(rank, "MPI_Irecv", &[Part::Post(post)]);
        self.add(rank, "MPI_Cancel", &[]);
        self.open[rank].push((Part::Cancel(request), None));
    }

    /// Completes some of a rank's requests, in any order.
    fn wait(&mut self, rank: usize) {
        let Some(left) = self.open[rank].len().checked_sub(1) else { return };
        let name = ["MPI_Wait", "MPI_Test", "MPI_Waitall"][self.below(3)];
        let at = self.add(rank, name, &[]);
        for _ in 0..=if name == "MPI_Waitall" { self.below(left + 1) } else { 0 } {
            let index = self.below(self.open[rank].len());
            let open = self.open[rank].remove(index);
            self.complete(at, open);
        }
    }

    fn collective(&mut self) {
        let names = ["MPI_Barrier", "MPI_Alltoall", "MPI_Bcast", "MPI_Reduce", "MPI_Ibarrier"];
        let (name, comm) = (names[self.below(5)], COMMS[self.below(2)]);
        let root = self.below(self.ranks.len());
        let event = Collective {
            comm,
            sequence: self.count("collective", 0, (comm, 0, 0)),
            operation: region(name),
            root: ["MPI_Bcast", "MPI_Reduce"].contains(&name).then_some(root as u32),
            ..Collective::default()
        };
        let parts = Vec::from_iter((0..self.ranks.len()).map(|rank| {
            let request = if name == "MPI_Ibarrier" { self.request(rank) } else { 0 };
            (self.add(rank, name, &[Part::Collective(Collective { request, ..event })]), request)
        }));
        let last = parts.iter().map(|part| part.0).max_by_key(|&at| self.get(at).enter).unwrap();
        for &(at, request) in &parts {
            match name {
                "MPI_Bcast" => self.need(at, parts[root].0, "late-broadcast"),
                "MPI_Reduce" if at.0 == root => self.need(at, last, "early-reduce"),
                "MPI_Reduce" => {}
                "MPI_Ibarrier" => {
                    self.open[at.0].push((Part::Complete(request), Some((last, "collective"))))
                }
                _ => self.need(at, last, "collective"),
            }
        }
    }

    fn new(seed: u64, steps: usize) -> Job {
        let size = 2 + seed as usize % 5;
        let (needs, counts) = Default::default();
        let (ranks, open) = (vec![Vec::new(); size], vec![Vec::new(); size]);
        let mut job = Job { seed, ranks, needs, open, counts };
        // These outlast all reading ahead.
        (0..12).for_each(|_| job.message());
        let lasting = std::mem::replace(&mut job.open, vec![Vec::new(); size]);
        for _ in 0..steps {
            match (job.below(20), job.below(size)) {
                (0, rank) => job.cancelled_receive(rank),
                (1..3, _) => job.collective(),
                (3..11, _) => job.message(),
                (_, rank) => job.wait(rank),
            }
        }
        for (rank, lasting) in lasting.into_iter().enumerate() {
            job.open[rank].extend(lasting);
            while !job.open[rank].is_empty() {
                job.wait(rank);
            }
        }
        job
    }

    /// The call that ended a call's wait, and the kind of that.
    fn cause(&self, at: At) -> Option<(At, &'static str)> {
        let own = Some(self.get(at)).filter(|call| call.name != "MPI_Test")?;
        let within = |other: At| (own.enter + 1..=own.leave).contains(&self.get(other).enter);
        let needs = self.needs.get(&at)?.iter().copied().filter(|need| within(need.0));
        needs.max_by_key(|need| self.get(need.0).enter)
    }

    /// Each rank's time on the critical path, by walking back from the last to finish.
    fn path(&self) -> BTreeMap<u64, u64> {
        let ends = self.ranks.iter().enumerate().map(|(rank, calls)| (rank, calls.len() - 1));
        let (mut rank, last) = ends.max_by_key(|&at| self.get(at).leave).unwrap();
        let (mut time, mut calls, mut path) =
            (self.get((rank, last)).leave, last + 1, BTreeMap::<_, u64>::new());
        loop {
            let cause = (0..calls).rev().find_map(|index| self.cause((rank, index)));
            let from = cause.map_or(START, |(cause, _)| self.get(cause).enter);
            *path.entry(rank as u64).or_default() += time - from;
            let Some((cause, _)) = cause else { return path };
            ((rank, calls), time) = (cause, from);
        }
    }
}

fn nanoseconds(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

#[test]
fn waits_and_the_critical_path_follow_their_definitions() {
    for (seed, steps) in (0..24).map(|seed| (seed, 300)).chain([(25, 25_000)]) {
        let job = Job::new(seed, steps);
        let mut expected = BTreeMap::<_, u64>::new();
        for &at in job.needs.keys() {
            let Some((cause, kind)) = job.cause(at) else { continue };
            let key = (kind, at.0 as u64, job.get(at).name, cause.0 as u64);
            *expected.entry(key).or_default() += job.get(cause).enter - job.get(at).enter;
        }
        let written = Written::new(&job.ranks);
        let (waits, mut found) = (written.table("waits"), BTreeMap::<_, u64>::new());
        for row in waits.iter() {
            let key = (row.text("kind"), row.int("rank"), row.text("call"), row.int("cause_rank"));
            *found.entry(key).or_default() += nanoseconds(row.real("time_s"));
        }
        assert_eq!(found, expected, "seed {seed}");

        let mut path = BTreeMap::<_, u64>::new();
        for row in written.table("critical-path").iter() {
            *path.entry(row.int("rank")).or_default() += nanoseconds(row.real("time_s"));
        }
        assert_eq!(path, job.path(), "seed {seed}");
        let warnings = written.table("warnings");
        assert!(warnings.is_empty(), "seed {seed}: {warnings:?}");
    }
}
