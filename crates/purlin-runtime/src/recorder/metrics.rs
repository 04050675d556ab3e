//! The counters that are sampled for a thread: `getrusage`, the CPU that it is on, and `perf_event`.

use super::perf::Group;
use super::perf_names::Event;
use super::{Counter, Process, Recorder};
use crate::guest::KeepErrno;
use crate::guest::hash::hash_of;
use crate::guest::message::{printable, say};
use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;
use purlin_format::annotations::ValueKind;
use purlin_format::options::vampirtrace::RUSAGE_FIELDS;
use purlin_format::{Errno, directory, system};
use rustix::fs::OFlags;

/// The units of [`RUSAGE_FIELDS`]. Linux leaves those without one at 0.
const RUSAGE_UNITS: [&str; 16] =
    ["usec", "usec", "kbytes", "", "", "", "#", "#", "", "#", "#", "", "", "", "#", "#"];
const PEAK_RESIDENT: usize = 2;

/// Why the counters are read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    /// A region is entered or left in a trace: only `getrusage` waits for its interval.
    Traced,
    /// The same without a trace: all wait.
    Untraced,
    /// The thread starts or ends, or the program asks: none waits.
    Demanded,
}

/// An event's counter, and its name as the user gave it.
type Named = (&'static [u8], &'static Counter);

pub struct Metrics {
    process: &'static Process,
    /// By their place in [`RUSAGE_FIELDS`].
    rusage: Vec<(usize, &'static Counter)>,
    /// With the CPU that was last recorded.
    cpu: Option<(&'static Counter, Option<usize>)>,
    /// The kernel's events and the processor's, which can then fail by themselves.
    groups: [(Group, Vec<Named>); 2],
    /// When the interval ends, in monotonic nanoseconds; 0 before the first reading.
    due: u64,
}

pub fn are_wanted(process: &Process) -> bool {
    let options = &process.options;
    options.annotations
        && (options.cpu_id || !options.rusage.is_empty() || !options.metrics.is_empty())
}

fn counter(name: &[u8], unit: &str, group: &str, accumulating: bool) -> Option<&'static Counter> {
    Counter::named(name, unit.as_bytes(), group.as_bytes(), ValueKind::Unsigned, accumulating)
}

/// Notes it for each process, and prints it for the first of the run.
fn complain(process: &Process, text: &str) {
    if process.note("counter", text) {
        let said = directory::join(&process.directory, &format!("said.{:x}", hash_of(text)));
        let created = system::open(&said, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL);
        if created.err() != Some(Errno::EXIST) {
            say(text);
        }
    }
}

fn rusage_counters(process: &Process) -> Vec<(usize, &'static Counter)> {
    let is_wanted = |&index: &usize| {
        process.options.rusage.iter().any(|name| name == RUSAGE_FIELDS[index].as_bytes())
    };
    let (kept, unused): (Vec<_>, Vec<_>) = (0..RUSAGE_FIELDS.len())
        .filter(is_wanted)
        .partition(|&index| !RUSAGE_UNITS[index].is_empty());
    if !unused.is_empty() {
        let names: Vec<_> = unused.iter().map(|&index| RUSAGE_FIELDS[index]).collect();
        complain(process, &format!("Linux does not keep {}: not recorded", names.join(", ")));
    }
    let define = |index: usize| {
        let name = RUSAGE_FIELDS[index].as_bytes();
        Some((index, counter(name, RUSAGE_UNITS[index], "Resources", index != PEAK_RESIDENT)?))
    };
    kept.into_iter().filter_map(define).collect()
}

/// The calling thread's values of [`RUSAGE_FIELDS`].
fn rusage() -> Option<[i64; 16]> {
    let (_errno, mut words) = (KeepErrno::new(), [0i64; 18]);
    // SAFETY: `struct rusage` is this many words.
    let result = unsafe { libc::syscall(libc::SYS_getrusage, libc::RUSAGE_THREAD, &raw mut words) };
    (result == 0).then(|| {
        core::array::from_fn(|index| match index {
            0 | 1 => words[2 * index] * 1_000_000 + words[2 * index + 1],
            _ => words[index + 2],
        })
    })
}

impl Recorder {
    /// Reads the counters that are due, as a region is entered or left.
    #[inline(always)]
    pub(super) fn sample(&mut self, time: u64) {
        if self.attentive {
            self.read_counters(
                time,
                if self.tracing { Occasion::Traced } else { Occasion::Untraced },
            );
        }
    }

    pub(super) fn sample_first(&mut self) {
        if self.metrics.as_ref().is_some_and(|metrics| metrics.due == 0) {
            self.update_counters();
        }
    }

    /// Reads every counter now.
    pub fn update_counters(&mut self) {
        self.read_counters(self.now(), Occasion::Demanded);
    }

    #[cold]
    fn read_counters(&mut self, time: u64, occasion: Occasion) {
        let is_kept = self.counting && self.may_keep_events();
        if let Some(mut metrics) = self.metrics.take_if(|_| is_kept) {
            metrics.sample(occasion, |counter, value| self.value(time, counter, value));
            self.metrics = Some(metrics);
        }
    }
}

impl Metrics {
    /// Those of the calling thread; `None` if there are none.
    pub fn new(process: &'static Process) -> Option<Box<Self>> {
        are_wanted(process).then_some(())?;
        let cpu = process.options.cpu_id.then(|| counter(b"CPU_ID", "id", "Miscellaneous", false));
        let mut metrics = Box::new(Self {
            process,
            rusage: rusage_counters(process),
            cpu: cpu.flatten().map(|counter| (counter, None)),
            groups: Default::default(),
            due: 0,
        });
        for name in &process.options.metrics {
            // VampirTrace's `!` asks only for another way to display the values.
            metrics.add_event(name.strip_prefix(b"!").unwrap_or(name));
        }
        metrics.groups.iter().for_each(|(group, _)| group.start());
        let has_events = metrics.groups.iter().any(|(_, counters)| !counters.is_empty());
        (has_events || metrics.cpu.is_some() || !metrics.rusage.is_empty()).then_some(metrics)
    }

    fn add_event(&mut self, name: &'static [u8]) {
        let added = Event::named(name).map_err(Into::into).and_then(|event| {
            let (group, counters) = &mut self.groups[usize::from(!event.is_software())];
            let is_new = counters.iter().all(|&(known, _)| known != name);
            if let Some(counter) = counter(name, event.unit(), "perf", true).filter(|_| is_new) {
                group.add(event).inspect(|()| counters.push((name, counter)))?;
            }
            Ok::<_, alloc::string::String>(())
        });
        if let Err(why) = added {
            complain(self.process, &format!("{} is not recorded: {why}", printable(name)));
        }
    }

    /// Gives each value that is due to `record`.
    fn sample(&mut self, occasion: Occasion, mut record: impl FnMut(&'static Counter, u64)) {
        if let Some((counter, last)) = &mut self.cpu {
            let cpu = rustix::thread::sched_getcpu();
            if last.replace(cpu) != Some(cpu) {
                record(counter, cpu as u64);
            }
        }
        let waits = !self.rusage.is_empty() || occasion != Occasion::Traced;
        let now = waits.then(system::monotonic);
        let now = now.filter(|&now| now >= self.due || occasion == Occasion::Demanded);
        if let Some(now) = now {
            self.due = now.saturating_add(self.process.options.rusage_interval_ns);
            if let Some(values) = (!self.rusage.is_empty()).then(rusage).flatten() {
                self.rusage
                    .iter()
                    .for_each(|&(index, counter)| record(counter, values[index] as u64));
            }
        }
        if now.is_some() || occasion == Occasion::Traced {
            self.sample_events(record);
        }
    }

    fn sample_events(&mut self, mut record: impl FnMut(&'static Counter, u64)) {
        for (group, counters) in self.groups.iter_mut().filter(|(_, counters)| !counters.is_empty())
        {
            let read = group.read().map(|values| {
                counters
                    .iter()
                    .zip(values)
                    .for_each(|(&(_, counter), value)| record(counter, value))
            });
            if let Err(why) = read {
                *group = Group::default();
                let names: Vec<_> = counters.drain(..).map(|(name, _)| printable(name)).collect();
                complain(
                    self.process,
                    &format!("counting {} has stopped: {why}", names.join(", ")),
                );
            }
        }
    }
}
