//! Who is in each OpenMP team. Teams of the same threads are one communicator.

use purlin_format::threads::TeamBegin;
use std::collections::{BTreeMap, HashMap};

/// A thread's place in teams of one size and depth. It has it in one team at a time, and
/// nearly always beside the same threads.
type Seat = (usize, [u32; 3]);

#[derive(Default)]
pub struct Teams {
    /// The threads of each communicator, in the order of their numbers in the team.
    pub members: Vec<Vec<usize>>,
    /// For each seat, the teams from which on it has another communicator.
    changes: Vec<Vec<(u64, usize)>>,
    by_members: HashMap<Vec<usize>, usize>,
    seats: HashMap<Seat, usize>,
    /// Teams that none has left yet: each member's number there, thread and seat.
    gathering: BTreeMap<u64, Vec<(u32, usize, usize)>>,
    /// The teams that each thread is in.
    open: HashMap<usize, Vec<u64>>,
}

impl Teams {
    /// Gives the thread's seat.
    pub fn begin(&mut self, thread: usize, TeamBegin { team, index, size }: TeamBegin) -> usize {
        let open = self.open.entry(thread).or_default();
        open.push(team);
        let seat = (thread, [index, size, open.len() as u32]);
        let seat = *self.seats.entry(seat).or_insert_with(|| {
            self.changes.push(Vec::new());
            self.changes.len() - 1
        });
        self.gathering.entry(team).or_default().push((index, thread, seat));
        seat
    }

    pub fn end(&mut self, thread: usize, team: u64) {
        self.open.entry(thread).or_default().retain(|&open| open != team);
        self.settle(team);
    }

    /// Settles the teams that never ended.
    pub fn finish(&mut self) {
        while let Some((&team, _)) = self.gathering.first_key_value() {
            self.settle(team);
        }
        (self.by_members, self.seats, self.open) = Default::default();
    }

    /// The index in [`Self::members`] of a team, for the thread with this seat in it.
    pub fn find(&self, seat: usize, team: u64) -> Option<usize> {
        let changes = self.changes.get(seat)?;
        changes[..changes.partition_point(|change| change.0 <= team)].last().map(|change| change.1)
    }

    fn settle(&mut self, team: u64) {
        let Some(mut gathered) = self.gathering.remove(&team) else { return };
        gathered.sort_unstable();
        let threads = gathered.iter().map(|&(_, thread, _)| thread).collect();
        let index = *self.by_members.entry(threads).or_insert_with_key(|threads| {
            self.members.push(threads.clone());
            self.members.len() - 1
        });
        for (_, _, seat) in gathered {
            if self.changes[seat].last().is_none_or(|last| last.1 != index) {
                self.changes[seat].push((team, index));
            }
        }
    }
}
