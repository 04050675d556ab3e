//! The bulk that a real program's profile has: many call sites, neighbours and sampled stacks.

use crate::solver::{START, Solver};
use purlin_format::records::*;
use purlin_format::samples::{Callers, CallersId, PlaceId, SampledPlace, SampledThread};
use purlin_format::write::PastImage;
use std::io;

const SITES: u32 = 60;
const NEIGHBOURS: u32 = 6;
const PLACES: u32 = 200;
const STACKS: u32 = 20;
const DEPTH: u32 = 6;
/// Past the solver's own nodes.
const FIRST_NODE: u32 = 100;

fn frame(address: u32) -> Frame {
    Frame { module: ModuleId::NONE, return_address: 0x1000 + 16 * u64::from(address) }
}

/// Adds calls of `region` that take next to no time, and samples of the rank's `work` nanoseconds.
pub fn write(
    live: &mut PastImage,
    (solver, rank): (Solver, u32),
    (thread, region): (ThreadId, RegionId),
    work: u64,
) -> io::Result<()> {
    for site in 0..SITES {
        let (id, frames) = (NodeId(FIRST_NODE + site), vec![frame(site)].into());
        live.append(&Node { id, thread, parent: NodeId(1), region, frames })?;
        let totals =
            Totals { calls: 1, ticks: 50, min_ticks: 50, max_ticks: 50, ..Totals::default() };
        live.append_bucket(&Bucket { node: id, ..Bucket::default() }, &totals)?;
    }
    for distance in 2..=NEIGHBOURS {
        let peer = Peer { thread, epoch: 0, rank: (rank + distance) % solver.ranks };
        live.append_cell(&peer, [1, 0])?;
    }
    live.append_sampled_thread(&SampledThread { thread, since: START }, work)?;
    for stack in 1..=STACKS {
        let frames = (0..DEPTH).map(|depth| frame(1000 + (stack >> depth))).collect();
        live.append(&Callers { id: CallersId(stack), is_whole: true, frames })?;
    }
    let share = work / u64::from(PLACES);
    for place in 1..=PLACES {
        let (id, callers) = (PlaceId(place), CallersId(1 + place % STACKS));
        let instruction = frame(2000 + (place + rank) % (2 * PLACES));
        let record = SampledPlace { id, thread, instruction, callers, ..SampledPlace::default() };
        live.append_cell(&record, [share.div_ceil(4_000_000), share])?;
    }
    Ok(())
}
