//! Chooses the numbers of threads, the kernels, and the size of each thread's data.

use std::collections::HashSet;

use crate::arch::{ARITHMETIC, MEMORY};
use crate::kernel::{Arithmetic, GRAIN, Memory};
use crate::topology::Cpu;

/// More numbers of threads would leave each too little time.
const MOST_TEAMS: usize = 10;
/// A team's data for DRAM, unless its caches ask for more: a guest sees only some of them.
const DRAM_BYTES: usize = 512 << 20;

/// What each thread of a team runs.
#[derive(Clone)]
pub enum Task {
    Arithmetic(Arithmetic),
    /// With the length of each thread's data.
    Memory(Memory, Vec<usize>),
}

pub fn cores(cpus: &[Cpu]) -> usize {
    cpus.iter().map(|cpu| &cpu.core).collect::<HashSet<_>>().len()
}

/// Powers of two, all cores, and all hardware threads.
pub fn team_sizes(cpus: &[Cpu]) -> Vec<usize> {
    let cores = cores(cpus);
    let powers = (0..).map(|exponent| 1 << exponent).take_while(|&size| size < cores);
    let mut sizes: Vec<usize> = powers.chain([cores, cpus.len()]).collect();
    sizes.dedup();
    while sizes.len() > MOST_TEAMS {
        sizes.remove(1);
    }
    sizes
}

/// The tasks, each with the roof that it is a candidate for.
pub fn tasks(levels: &[(String, Vec<usize>)]) -> Vec<(String, Task)> {
    let mut tasks: Vec<(String, Task)> = Vec::new();
    for kernel in ARITHMETIC.iter().filter(|kernel| (kernel.is_supported)()) {
        if tasks.iter().all(|(roof, _)| *roof != kernel.roof()) {
            tasks.push((kernel.roof(), Task::Arithmetic(*kernel)));
        }
    }
    let widest = MEMORY.iter().find(|[kernel, ..]| (kernel.is_supported)());
    for (roof, lengths) in levels {
        let kernels = widest.into_iter().flatten();
        tasks.extend(kernels.map(|kernel| (roof.clone(), Task::Memory(*kernel, lengths.clone()))));
    }
    tasks
}

/// For each level of cache, lengths that fit into it with room to spare and overflow the level
/// before. A level that is too small to tell from the one before is left out.
pub fn cache_lengths(team: &[Cpu]) -> Vec<(String, Vec<usize>)> {
    let length = |cpu: &Cpu, level: usize| {
        let (own, inner) = (share(team, cpu, level)?, share(team, cpu, level - 1));
        let length = inner.map_or(own / 2, |inner| (inner + own / 2).min(8 * inner));
        let length = length / GRAIN * GRAIN;
        (length > inner.unwrap_or(0) * 5 / 4).then_some(length)
    };
    let lengths = |level| team.iter().map(|cpu| length(cpu, level)).collect::<Option<_>>();
    (1..=3).filter_map(|level| Some((format!("l{level}"), lengths(level)?))).collect()
}

/// Lengths of at least four times the caches, if they fit into `room` bytes.
pub fn dram_lengths(team: &[Cpu], room: usize) -> Option<Vec<usize>> {
    let length = |cpu: &Cpu| {
        let cached: usize = (1..=4).filter_map(|level| share(team, cpu, level)).sum();
        let usual = if cached == 0 { DRAM_BYTES } else { DRAM_BYTES.min(room) };
        (4 * cached).max(usual / team.len()) / GRAIN * GRAIN
    };
    let lengths: Vec<usize> = team.iter().map(length).collect();
    (lengths.iter().sum::<usize>() <= room).then_some(lengths)
}

/// The bytes of a level of cache that fall to `cpu` while the whole team runs.
fn share(team: &[Cpu], cpu: &Cpu, level: usize) -> Option<usize> {
    let cache = cpu.caches.iter().find(|cache| cache.level == level)?;
    Some(cache.bytes / team.iter().filter(|other| other.caches.contains(cache)).count())
}
