//! The CPUs that this process may use, and their caches, from sysfs.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rustix::thread::{CpuSet, sched_getaffinity};

/// A cache that holds data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    pub level: usize,
    pub bytes: usize,
    /// The list of CPUs that share it, which serves as its identity.
    pub users: String,
}

/// One hardware thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cpu {
    pub number: usize,
    /// The list of its core's hardware threads, which serves as the core's identity.
    pub core: String,
    pub package: String,
    /// From the first level outwards.
    pub caches: Vec<Cache>,
}

/// The CPUs in the order in which to use them; no more than a container's quota can keep running.
pub fn usable_cpus() -> Result<Vec<Cpu>> {
    let allowed = sched_getaffinity(None).context("cannot learn which CPUs may be used")?;
    let numbers = (0..CpuSet::MAX_CPU).filter(|&number| allowed.is_set(number));
    let sysfs = Path::new("/sys/devices/system/cpu");
    let mut cpus = spread(numbers.map(|number| Cpu::read(sysfs, number)).collect());
    cpus.truncate(std::thread::available_parallelism().map_or(usize::MAX, usize::from));
    Ok(cpus)
}

impl Cpu {
    pub fn read(sysfs: &Path, number: usize) -> Self {
        let folder = sysfs.join(format!("cpu{number}"));
        let indices = (0..).map(|index| folder.join(format!("cache/index{index}")));
        let indices = indices.take_while(|path| path.is_dir());
        let mut caches: Vec<_> = indices.filter_map(|path| Cache::read(&path)).collect();
        caches.sort_by_key(|cache| cache.level);
        Self {
            number,
            core: line(&folder, "topology/thread_siblings_list").unwrap_or(number.to_string()),
            package: line(&folder, "topology/physical_package_id").unwrap_or_default(),
            caches,
        }
    }

    fn last_cache(&self) -> &str {
        self.caches.last().map_or("", |cache| &cache.users)
    }
}

impl Cache {
    fn read(folder: &Path) -> Option<Self> {
        line(folder, "type").filter(|kind| kind != "Instruction")?;
        let kibibytes: u32 = line(folder, "size")?.strip_suffix('K')?.parse().ok()?;
        Some(Self {
            level: line(folder, "level")?.parse().ok()?,
            bytes: Some(kibibytes as usize * 1024).filter(|&bytes| bytes > 0)?,
            users: line(folder, "shared_cpu_list")?,
        })
    }
}

fn line(folder: &Path, name: &str) -> Option<String> {
    Some(fs::read_to_string(folder.join(name)).ok()?.trim().to_owned())
}

/// Orders CPUs so that any first few share as little as they can: each core once before any
/// twice, taking turns among the packages and their last-level caches.
pub fn spread(cpus: Vec<Cpu>) -> Vec<Cpu> {
    let mut on_core: HashMap<String, usize> = HashMap::new();
    let mut on_cache: HashMap<(String, usize), usize> = HashMap::new();
    let mut on_package: HashMap<(String, usize, usize), usize> = HashMap::new();
    let next = |count: &mut usize| std::mem::replace(count, *count + 1);
    let mut ranked = Vec::new();
    for cpu in cpus {
        let thread = next(on_core.entry(cpu.core.clone()).or_default());
        let core = next(on_cache.entry((cpu.last_cache().to_owned(), thread)).or_default());
        let cache = next(on_package.entry((cpu.package.clone(), thread, core)).or_default());
        ranked.push(((thread, core, cache), cpu));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, cpu)| cpu).collect()
}
