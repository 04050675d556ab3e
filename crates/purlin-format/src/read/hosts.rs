//! Setting the clocks of a run's processes side by side, as far as that needs no events.

use super::live_file::Loaded;
use super::process::Process;
use crate::records::MarkKind;
use std::collections::{BTreeMap, HashMap};

/// How the hosts of a run come by a common time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum HostClocks {
    /// From what the ranks did together. The hosts of a job start MPI at the same moment.
    #[default]
    Aligned,
    /// From their wall clocks alone.
    AsRecorded,
}

/// Numbers the hosts, in order of their first processes. Those of one share the monotonic clock.
pub fn host_numbers<'a>(processes: impl Iterator<Item = &'a Process>) -> Vec<usize> {
    let mut numbers = HashMap::new();
    let number = |Process { image, .. }: &'a Process| {
        let next = numbers.len();
        *numbers.entry((&image.boot_id, &image.host)).or_insert(next)
    };
    processes.map(number).collect()
}

/// Gives each clock its start, in the time since the run's.
pub(super) fn set_common_time(loaded: &mut [Loaded], clocks: HostClocks) {
    loaded.sort_by_key(|loaded| loaded.process.clock.first().monotonic);
    let processes = Vec::from_iter(loaded.iter().map(|loaded| &loaded.process));
    let hosts = host_numbers(processes.iter().copied());
    let mut offsets = Vec::new();
    for (process, &host) in processes.iter().zip(&hosts) {
        let first = process.clock.first();
        if host == offsets.len() {
            offsets.push(i128::from(first.wall) - i128::from(first.monotonic));
        }
    }
    if clocks == HostClocks::Aligned {
        meet_at_mpi_start(&processes, &hosts, &mut offsets);
    }
    let start = |(process, &host): (&&Process, &usize)| {
        i128::from(process.clock.first().monotonic) + offsets[host]
    };
    let starts = Vec::from_iter(processes.iter().zip(&hosts).map(start));
    let origin = starts.iter().copied().min().unwrap_or(0);
    for (loaded, start) in loaded.iter_mut().zip(starts) {
        loaded.process.clock.start_s = (start - origin) as f64 / 1e9;
    }
}

/// `offsets` has what each host adds to its monotonic clock.
fn meet_at_mpi_start(processes: &[&Process], hosts: &[usize], offsets: &mut [i128]) {
    // By job and host: the lowest rank, and the monotonic time at which MPI had started there.
    let mut jobs = BTreeMap::<&[u8], BTreeMap<usize, (u32, i128)>>::new();
    // Another tool has set its own clocks.
    for (process, &host) in processes.iter().zip(hosts).filter(|it| it.0.imported.is_none()) {
        let started = process.first_mark(MarkKind::MpiStarted);
        if let Some((rank, started)) = process.rank.as_ref().zip(started) {
            let own = (rank.rank, process.clock.monotonic_at(started).into());
            let known = jobs.entry(&rank.job).or_default().entry(host).or_insert(own);
            *known = own.min(*known);
        }
    }
    // Hosts that an earlier job has joined move as one.
    let mut groups = Vec::from_iter(0..offsets.len());
    let mut members = Vec::from_iter(groups.iter().map(|&host| vec![host]));
    for job in jobs.values() {
        let Some((&first, &(_, started))) = job.iter().min_by_key(|(_, own)| **own) else {
            continue;
        };
        for (&host, &(_, own)) in job {
            let (kept, moved) = (groups[first], groups[host]);
            if kept != moved {
                let shift = started + offsets[first] - own - offsets[host];
                for host in std::mem::take(&mut members[moved]) {
                    (offsets[host], groups[host]) = (offsets[host] + shift, kept);
                    members[kept].push(host);
                }
            }
        }
    }
}
