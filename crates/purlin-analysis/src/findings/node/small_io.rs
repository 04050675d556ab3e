//! Small I/O: many system calls that each move a few bytes.

use super::library_calls::{Call, Family, READING, Spent, WRITING};
use super::subject::Subject;
use super::{Fault, greatest, most};
use crate::findings::Finding;
use crate::findings::wording::{capital, place, seconds};
use crate::regions::Tree;
use crate::text;
use crate::units::{bytes, count, duration};
use purlin_format::io::FileTotals;
use purlin_format::records::Paradigm;

/// Half of stdio's buffer. From here on the bytes cost as much as the call.
const SMALL_BYTES: u64 = 2048;
const FEWEST_CALLS: u64 = 1000;
/// Large calls too must copy the data.
const BYTES_PER_S: f64 = 2e9;
/// What reading the clock adds to a call's time under `--io`.
const RECORDING_S: f64 = 30e-9;
/// A slower call waits for whoever is at the other end.
const SLOWEST_CALL_S: f64 = 2e-3;

#[derive(Clone, Copy)]
struct Transfers {
    calls: u64,
    bytes: u64,
}

impl Transfers {
    fn of(totals: &FileTotals) -> Self {
        let calls = totals.reads.saturating_add(totals.writes);
        Self { calls, bytes: totals.bytes_read.saturating_add(totals.bytes_written) }
    }

    /// Whether to name a file's reads or its writes, and those. They are small, also with the
    /// others, since the file has one time for both. The samples choose where they can.
    fn named(totals: &FileTotals, samples_read: Option<bool>) -> Option<(bool, Self)> {
        let both = [
            (true, Self { calls: totals.reads, bytes: totals.bytes_read }),
            (false, Self { calls: totals.writes, bytes: totals.bytes_written }),
        ];
        let small =
            both.into_iter().filter(|(_, it)| it.are_small() && Self::of(totals).are_small());
        small.max_by_key(|&(is_read, it)| (Some(is_read) == samples_read, it.calls))
    }

    fn are_small(&self) -> bool {
        self.calls >= FEWEST_CALLS && self.bytes / self.calls < SMALL_BYTES
    }

    fn copying_s(&self) -> f64 {
        self.bytes as f64 / BYTES_PER_S
    }
}

struct SmallFile {
    path: String,
    /// Those of both directions, as its time is.
    transfers: Transfers,
    time_s: f64,
    is_read: bool,
    /// Those of that direction.
    named: Transfers,
}

pub struct SmallIo {
    gain_s: f64,
    /// Where most samples fell.
    call: Option<(Call, f64)>,
    /// The kernel's counts in that call's direction, if they are small.
    counted: Option<Transfers>,
    /// Only with `--io`.
    files: Vec<SmallFile>,
}

impl Fault for SmallIo {
    fn measure(subject: &Subject) -> Option<Self> {
        let spent = Spent::of(subject, Family::SystemIo);
        let call = spent.costliest(|_| true);
        // Samples cannot tell a call's size, and `--io` cannot tell which stdio calls reach the kernel.
        let counted =
            call.zip(subject.process.system_io).map(|((call, _), io)| match reads(&call) {
                true => Transfers { calls: io.reads, bytes: io.bytes_read },
                false => Transfers { calls: io.writes, bytes: io.bytes_written },
            });
        let counted = counted.filter(Transfers::are_small);
        let sampled_s = call.zip(counted).map_or(0.0, |((call, _), counted)| {
            let alike = spent.calls.iter().filter(|(other, _)| reads(other) == reads(&call));
            let time_s: f64 = alike.map(|(_, amount)| amount.seconds()).sum();
            spent.gain_s * (time_s - counted.copying_s()) / spent.total().seconds()
        });
        let files = small_files(subject, call.map(|(call, _)| reads(&call)));
        let gain_s = timed_s(subject, &files, &spent).unwrap_or(sampled_s);
        (gain_s > 0.0).then_some(Self { gain_s, call, counted, files })
    }

    fn gain_s(&self) -> f64 {
        self.gain_s
    }

    fn tell(self, subject: &Subject) -> Option<Finding> {
        let file = greatest(&self.files, |file| file.time_s);
        let (is_read, transfers) = match file {
            Some(file) => (file.is_read, file.named),
            None => (reads(&self.call?.0), self.counted?),
        };
        let call = self.call.filter(|(call, _)| reads(call) == is_read);
        let source = call.map(|(call, _)| subject.source(call.line)).unwrap_or_default();
        let mut evidence = Vec::from_iter(call.map(|(call, time_s)| {
            format!("Samples put {} of CPU time in `{}` there.", seconds(time_s), call.name)
        }));
        evidence.push(match file {
            Some(file) => format!(
                "The file's {} reads and writes take {}, or {} each.",
                count(file.transfers.calls),
                seconds(file.time_s),
                duration(file.time_s / file.transfers.calls as f64),
            ),
            None => {
                "The calls and their sizes are the kernel's counts for the whole process.".into()
            }
        });
        let gather = match is_read {
            true => "Read large blocks into a buffer, and take the values from there.",
            false => "Gather the data in a buffer, write it in large blocks, and flush seldom.",
        };
        Some(Finding {
            kind: "small-io",
            text: format!(
                "{} {}{} in {} calls of {} on average{}.",
                capital(&subject.name()),
                if is_read { "reads" } else { "writes" },
                file.map(|file| format!(" {}", file.path)).unwrap_or_default(),
                count(transfers.calls),
                bytes(transfers.bytes / transfers.calls),
                place(&source).map(|line| format!(", mostly from {line}")).unwrap_or_default(),
            ),
            remedy: "Larger calls",
            evidence,
            next_step: match subject.process.files.is_empty() {
                true => format!("{gather} With --io, this names the file."),
                false => gather.into(),
            },
            source,
            ..Finding::default()
        })
    }
}

fn reads(call: &Call) -> bool {
    READING.contains(&call.name)
}

fn small_files(subject: &Subject, samples_read: Option<bool>) -> Vec<SmallFile> {
    let files = subject.process.files.values().filter_map(|(file, totals)| {
        let (is_read, named) = Transfers::named(totals, samples_read)?;
        let (path, time_s) = (text::from_bytes(&file.path), subject.seconds(totals.ticks));
        Some(SmallFile { path, transfers: Transfers::of(totals), time_s, is_read, named })
    });
    files.collect()
}

/// The gain by the clock of `--io`, which also sees the waits for a file server. None unless the
/// small calls go straight to the kernel: a buffered one's time is formatting.
fn timed_s(subject: &Subject, files: &[SmallFile], spent: &Spent) -> Option<f64> {
    let is_stored = |file: &&SmallFile| {
        file.path.starts_with('/')
            && !file.path.starts_with("/dev/")
            && file.time_s < SLOWEST_CALL_S * file.transfers.calls as f64
    };
    let stored = Vec::from_iter(files.iter().filter(is_stored));
    (!stored.is_empty()).then_some(())?;
    let sum = |figure: fn(&SmallFile) -> f64| stored.iter().map(|file| figure(file)).sum::<f64>();
    let calls = sum(|file| file.transfers.calls as f64);

    let regions = subject.analysis.regions();
    let (mut direct_calls, mut threads_s) = (0.0, vec![0.0; subject.threads.len()]);
    for tree in Tree::all_of(subject.number, subject.process, regions) {
        for path in tree.paths.iter().filter(|path| regions[path.region].paradigm == Paradigm::Io) {
            let name = &*regions[path.region].name;
            if READING.contains(&name) || WRITING.contains(&name) || name == "fflush" {
                direct_calls += path.figures.calls as f64;
                threads_s[tree.thread] += subject.seconds(path.measured);
            }
        }
    }
    let direct_s: f64 = threads_s.iter().sum();
    (direct_calls >= calls / 2.0 && direct_s > 0.0).then_some(())?;
    let lost = subject.threads.iter().map(|it| it.queued_during(spent.threads_s[it.number()]));
    let needed_s = sum(|file| file.transfers.copying_s()) + calls * RECORDING_S + lost.sum::<f64>();
    let all_s = sum(|file| file.time_s).min(direct_s) - needed_s;
    Some(all_s * most(threads_s.into_iter()) / direct_s)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_direction_that_is_named_is_counted() {
        let named = |reads, samples_read| {
            let totals = FileTotals::from_words([1, reads, 1_600_000, 200_000, 1_600_000, 0, 1]);
            Transfers::named(&totals, samples_read)
                .map(|(is_read, it)| (is_read, it.calls, it.bytes))
        };
        assert_eq!(named(392, None), Some((false, 200_000, 1_600_000)));
        assert_eq!(named(392, Some(true)), Some((false, 200_000, 1_600_000)));
        assert_eq!(named(100_000, Some(true)), Some((true, 100_000, 1_600_000)));
    }
}
