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

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::topology::spread;

    const KIB: usize = 1 << 10;
    const MIB: usize = 1 << 20;

    /// Two packages with two hardware threads a core, numbered as Linux does, through a mock sysfs.
    fn server(cores: usize, cores_per_l3: usize, [l2, l3]: [&str; 2]) -> Vec<Cpu> {
        let sysfs = tempfile::tempdir().unwrap();
        let read = |number: usize| {
            let write = |name: &str, text: &str| {
                let path = sysfs.path().join(format!("cpu{number}/{name}"));
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, format!("{text}\n")).unwrap();
            };
            let core = number % cores;
            let siblings = format!("{core},{}", core + cores);
            let first = core / cores_per_l3 * cores_per_l3;
            let group = format!("{first}-{}", first + cores_per_l3 - 1);
            write("topology/thread_siblings_list", &siblings);
            write("topology/physical_package_id", &(2 * core / cores).to_string());
            let caches = [
                ["Instruction", "1", "64K", &siblings],
                ["Data", "1", "32K", &siblings],
                ["Unified", "2", l2, &siblings],
                ["Unified", "3", l3, &group],
            ];
            for (index, cache) in caches.iter().enumerate() {
                for (name, text) in ["type", "level", "size", "shared_cpu_list"].iter().zip(cache) {
                    write(&format!("cache/index{index}/{name}"), text);
                }
            }
            Cpu::read(sysfs.path(), number)
        };
        spread((0..2 * cores).map(read).collect())
    }

    fn first_lengths(team: &[Cpu]) -> Vec<usize> {
        cache_lengths(team).iter().map(|(_, lengths)| lengths[0]).collect()
    }

    #[test]
    fn threads_spread_over_packages_then_caches_then_cores() {
        let cpus = server(8, 2, ["512K", "32768K"]);
        let numbers: Vec<_> = cpus.iter().map(|cpu| cpu.number).collect();
        assert_eq!(numbers, [0, 4, 2, 6, 1, 5, 3, 7, 8, 12, 10, 14, 9, 13, 11, 15]);
    }

    #[test]
    fn teams_are_few_and_include_all_cores_and_all_threads() {
        let cpus = server(12, 6, ["512K", "32768K"]);
        assert_eq!(team_sizes(&cpus), [1, 2, 4, 8, 12, 24]);
        assert_eq!(team_sizes(&cpus[..1]), [1]);
        let core = |number: usize| Cpu { core: (number / 2).to_string(), ..cpus[0].clone() };
        let huge: Vec<_> = (0..768).map(core).collect();
        assert_eq!(team_sizes(&huge), [1, 4, 8, 16, 32, 64, 128, 256, 384, 768]);
    }

    #[test]
    fn data_shrinks_with_a_threads_share_of_the_caches() {
        let cpus = server(16, 8, ["1024K", "16384K"]);
        assert_eq!(first_lengths(&cpus[..1]), [16 * KIB, 256 * KIB, 8 * MIB]);
        assert_eq!(first_lengths(&cpus[..16]), [16 * KIB, 256 * KIB, 2 * MIB]);
        assert_eq!(first_lengths(&cpus), [8 * KIB, 128 * KIB, MIB]);
        let small_l3 = server(4, 2, ["2048K", "1024K"]);
        assert_eq!(first_lengths(&small_l3), [8 * KIB, 128 * KIB]);
    }

    #[test]
    fn dram_is_measured_far_beyond_the_caches_or_not_at_all() {
        let cpus = server(4, 2, ["992K", "261120K"]);
        assert_eq!(dram_lengths(&cpus[..2], usize::MAX), Some(vec![1024 * MIB; 2]));
        assert_eq!(dram_lengths(&cpus[..2], 2047 * MIB), None);
        let unknown = [Cpu::read("/nonexistent".as_ref(), 0)];
        assert_eq!(cache_lengths(&unknown), []);
        assert_eq!(dram_lengths(&unknown, usize::MAX), Some(vec![512 * MIB]));
        assert_eq!(dram_lengths(&unknown, 100 * MIB), None);
    }
}
