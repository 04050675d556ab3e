//! What else is going on: other processes' use of the CPUs, and the memory that is left.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

/// Watches how much CPU time goes to others, a hypervisor's other guests included.
pub struct LoadWatch {
    start: Instant,
    others: Option<f64>,
}

impl LoadWatch {
    pub fn start() -> Self {
        Self { start: Instant::now(), others: others_seconds() }
    }

    /// How many CPUs others have kept busy, on average.
    pub fn cpus(&self) -> Option<f64> {
        Some((others_seconds()? - self.others?) / self.start.elapsed().as_secs_f64())
    }
}

pub fn cpu_time(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}

fn others_seconds() -> Option<f64> {
    let stat = fs::read_to_string("/proc/stat").ok()?;
    let ticks: Vec<f64> =
        stat.split_ascii_whitespace().skip(1).map_while(|word| word.parse().ok()).collect();
    let [user, nice, system, _idle, _waiting, irq, softirq, stolen, ..] = ticks[..] else {
        return None;
    };
    let busy = user + nice + system + irq + softirq + stolen;
    let own = cpu_time(ClockId::ProcessCPUTime).as_secs_f64();
    Some(busy / rustix::param::clock_ticks_per_second() as f64 - own)
}

/// The bytes that a measurement may take: half of what is free, and of any control group's limit.
pub fn memory_room() -> usize {
    let read = |path: &Path| fs::read_to_string(path).unwrap_or_default();
    let free = read(Path::new("/proc/meminfo")).lines().find_map(|line| {
        let kibibytes = line.strip_prefix("MemAvailable:")?.strip_suffix("kB")?;
        kibibytes.trim().parse::<usize>().ok()?.checked_mul(1024)
    });
    let mut room = free.unwrap_or(usize::MAX);
    for line in read(Path::new("/proc/self/cgroup")).lines() {
        let (root, group, file) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", group, "memory.max"),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"),
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let limit = read(&Path::new(root).join(group).join(file));
            room = room.min(limit.trim().parse().unwrap_or(usize::MAX));
        }
    }
    room / 2
}
