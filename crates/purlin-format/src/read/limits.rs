//! What no run can reach. A record or an event beyond it counts as damaged, so that readers may
//! allocate by its sizes.

use crate::records::{Group, Image, Rank};

/// The most ranks of a job, and members of a group.
pub const MAX_RANKS: u32 = 1 << 24;

fn is_rank(rank: u32) -> bool {
    rank < MAX_RANKS
}

pub(super) fn allows_rank(record: &Rank) -> bool {
    is_rank(record.rank) && record.size <= MAX_RANKS
}

/// Forgets a rank and a size that the launcher's variables cannot have meant.
pub(super) fn without_absurd_rank(mut image: Image<'static>) -> Image<'static> {
    image.launcher_rank.take_if(|rank| !is_rank(*rank));
    image.launcher_size.take_if(|size| *size > MAX_RANKS);
    image
}

pub(super) fn allows_group(group: &Group) -> bool {
    let members: u64 = group.members.iter().map(|stride| u64::from(stride.count)).sum();
    let mut own = group.members.iter().filter(|stride| stride.first.is_some());
    members <= MAX_RANKS.into()
        && own.all(|stride| {
            let ends = [0, stride.count.saturating_sub(1)];
            ends.into_iter().all(|index| stride.rank(index).is_some_and(is_rank))
        })
}
