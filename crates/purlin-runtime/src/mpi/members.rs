//! A group's members as world ranks.

use super::job::job;
use crate::guest::hash::hash_of;
use crate::recorder::Process;
use alloc::sync::Arc;
use alloc::vec::Vec;
use purlin_format::records::{Group, GroupId, Stride};

/// The groups that are remembered, so as not to record one twice.
const MAX_GROUPS: usize = 4096;

pub struct Members {
    pub id: GroupId,
    pub size: u32,
    /// The same in every process of the job.
    pub hash: u64,
    /// Each stride, after the number of members before it.
    strides: Vec<(u32, Stride)>,
}

impl Members {
    /// The group with these members, recorded once.
    pub fn intern(process: &Process, strides: &[Stride]) -> Arc<Self> {
        let hash = hash_of(strides);
        let mut objects = job().objects.lock();
        if let Some(known) = objects.groups.get(&hash) {
            return known.clone();
        }
        objects.last_group.0 += 1;
        let id = objects.last_group;
        process.append(&Group { id, members: strides.into() });

        let mut size = 0;
        let strides = strides.iter().map(|&stride| {
            size += stride.count;
            (size - stride.count, stride)
        });
        let members = Arc::new(Self { strides: strides.collect(), id, size, hash });
        if objects.groups.len() >= MAX_GROUPS {
            objects.groups.clear();
        }
        objects.groups.insert(hash, members.clone());
        members
    }

    /// `None` for a wildcard, `MPI_PROC_NULL`, or a process of another job.
    pub fn world_rank(&self, rank: i32) -> Option<u32> {
        let rank = u32::try_from(rank).ok().filter(|&rank| rank < self.size)?;
        let (before, stride) = match &self.strides[..] {
            [only] => only,
            all => all.get(all.partition_point(|&(before, _)| before <= rank).checked_sub(1)?)?,
        };
        stride.rank(rank - before)
    }

    /// How many of the first members have the same rank in the world.
    pub fn same_below(&self) -> u32 {
        match self.strides.first() {
            Some(&(_, Stride { first: Some(0), count, step })) => {
                if step == 1 {
                    count
                } else {
                    1
                }
            }
            _ => 0,
        }
    }

    pub fn has_strangers(&self) -> bool {
        self.strides.iter().any(|(_, stride)| stride.first.is_none())
    }
}
