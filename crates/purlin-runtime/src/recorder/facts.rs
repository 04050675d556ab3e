//! What the kernel and the environment say about this process.

use super::clock::Clock;
use crate::guest::environment;
use alloc::vec::Vec;
use purlin_format::io::SystemIo;
use purlin_format::job::Launched;
use purlin_format::options::{self, Options};
use purlin_format::records::{Affinity, Image};
use purlin_format::system::{self, Task};

pub fn image(
    options: &Options,
    directory: &[u8],
    clock: Clock,
    launched: Option<&Launched>,
) -> Image<'static> {
    let own = Task::of("self").unwrap_or_default();
    let mpip = environment::get(options::MPIP);
    let command = system::read(b"/proc/self/cmdline");
    Image {
        host: system::host().into(),
        boot_id: system::boot_id().into(),
        pid: system::pid(),
        started: own.started,
        parent_pid: own.parent,
        parent_started: Task::of(own.parent).unwrap_or_default().started,
        command: command.unwrap_or_else(|_| [environment::program(), b"\0"].concat()).into(),
        executable: environment::executable().into(),
        directory: rustix::process::getcwd(Vec::new()).unwrap_or_default().into_bytes().into(),
        job: launched.map(|launched| launched.key.clone()).unwrap_or_default().into(),
        launcher_rank: launched.map(|launched| launched.rank),
        launcher_size: launched.and_then(|launched| launched.size),
        clock: clock.0,
        trace: options.trace,
        throttle: options.throttle,
        depth: options.depth,
        mpip_set: mpip.is_some(),
        mpip: mpip.unwrap_or_default().into(),
        counting: options.counting,
        cpu_model: system::cpu_model().into(),
        vampirtrace: options.vampirtrace,
        flat_profile: options.flat_profile,
        unify: options.unify,
        prefix: options.naming.prefix(environment::program(), directory).into(),
    }
}

pub fn affinity() -> Affinity<'static> {
    use rustix::thread::{CpuSet, sched_getaffinity};
    let set = sched_getaffinity(None).unwrap_or_default();
    Affinity {
        cpus: (0..CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).map(|cpu| cpu as u32).collect(),
    }
}

/// None where the kernel keeps no such counts.
pub fn system_io() -> Option<SystemIo> {
    let text = system::read(b"/proc/self/io").ok()?;
    let value = |name: &[u8]| {
        system::number(text.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(name))?)
    };
    Some(SystemIo {
        reads: value(b"syscr:")?,
        bytes_read: value(b"rchar:")?,
        writes: value(b"syscw:")?,
        bytes_written: value(b"wchar:")?,
    })
}

/// This image's peak resident size. `getrusage` would include the image before the `exec`.
pub fn peak_resident_bytes() -> Option<u64> {
    let status = system::read(b"/proc/self/status").ok()?;
    let value =
        status.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b"VmHWM:"))?;
    system::number::<u64>(value.strip_suffix(b"kB")?)?.checked_mul(1024)
}
