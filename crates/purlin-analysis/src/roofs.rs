//! The roofs that a run is judged by, and the verdict that they give.

use crate::work::{Amount, Work};
use crate::{tables::roofs::RoofRow, text};
use purlin_format::read::{Process, Run};
use std::collections::BTreeMap;

/// The verdict at or above the ridge.
pub const COMPUTE_BOUND: &str = "compute-bound";
/// The verdict below the ridge.
pub const MEMORY_BOUND: &str = "memory-bound";
/// The verdict on work without arithmetic.
pub const NO_FLOPS: &str = "no-flops";

/// Roofs that the user gave.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Peaks {
    /// GFLOP/s, at any precision.
    pub gflops: Option<f64>,
    /// GB/s.
    pub bandwidth: Option<f64>,
}

impl Peaks {
    /// These, and `others` for what these lack.
    pub fn or(self, others: Peaks) -> Peaks {
        Peaks {
            gflops: self.gflops.or(others.gflops),
            bandwidth: self.bandwidth.or(others.bandwidth),
        }
    }

    /// Whether no measured roof is needed.
    pub fn are_complete(self) -> bool {
        self.gflops.is_some() && self.bandwidth.is_some()
    }
}

/// All roofs that are known for a run.
#[derive(Clone, Debug, Default)]
pub struct Roofs {
    /// They win over the measured ones.
    pub given: Peaks,
    /// Those of the run's [`cpu_model`].
    pub measured: Vec<RoofRow>,
    /// Other work ran while they were measured.
    pub were_disturbed: bool,
    /// Sentences on roofs that are unfit or could not be used.
    pub doubts: Vec<String>,
}

impl Roofs {
    /// The roof of arithmetic in this precision. One that has no roof takes its neighbour's.
    pub fn compute(&self, precision: Option<&str>, threads: usize) -> Option<RoofRow> {
        let name =
            if matches!(precision, Some("fp16" | "bf16" | "fp32")) { "fp32" } else { "fp64" };
        let given = self.given.gflops.map(|value| RoofRow::given(name, value, "GFLOP/s"));
        given.or_else(|| self.nearest(name, threads))
    }

    /// The roof of memory traffic.
    pub fn bandwidth(&self, threads: usize) -> Option<RoofRow> {
        let given = self.given.bandwidth.map(|value| RoofRow::given("dram", value, "GB/s"));
        given.or_else(|| self.nearest("dram", threads))
    }

    /// The intensity at which the two roofs meet.
    pub fn ridge(&self, precision: Option<&str>, threads: usize) -> Option<f64> {
        Some(self.compute(precision, threads)?.value / self.bandwidth(threads)?.value)
    }

    /// The one for the fewest threads that are enough, or else for the most.
    fn nearest(&self, name: &str, threads: usize) -> Option<RoofRow> {
        let distance = |roof: &&RoofRow| {
            let own = roof.threads.unwrap_or(0);
            (own < threads, own.abs_diff(threads))
        };
        self.measured.iter().filter(|roof| roof.name == name).min_by_key(distance).cloned()
    }
}

/// What limits this work; none if that takes a ridge and there is none.
pub fn verdict(amount: &Amount, ridge: Option<f64>) -> Option<&'static str> {
    if amount.flops == 0 {
        return Some(NO_FLOPS);
    }
    Some(if amount.intensity()? >= ridge? { COMPUTE_BOUND } else { MEMORY_BOUND })
}

/// The processor model on which most of the counted processes ran.
pub fn cpu_model(run: &Run) -> Option<String> {
    let mut users = BTreeMap::new();
    for process in run.processes.iter().filter(|process| process.image.counting) {
        *users.entry(&process.image.cpu_model).or_insert(0) += 1;
    }
    users.into_iter().max_by_key(|&(_, count)| count).map(|(model, _)| text::from_bytes(model))
}

/// The most threads, of all ranks, that worked on one host at one time. A helper thread or a shell
/// does not count: a worker has a tenth of the busiest thread's FLOPs or instructions.
pub fn workers_per_host(run: &Run, work: &Work) -> usize {
    let most = |figure: fn(&Amount) -> u128| {
        work.threads.iter().map(|thread| figure(&thread.program)).max().unwrap_or(0).max(1)
    };
    let (flops, instructions) = (most(|one| one.flops), most(|one| one.instructions));
    let workers = work.threads.iter().filter(|thread| {
        thread.program.flops * 10 >= flops || thread.program.instructions * 10 >= instructions
    });
    let lifetime = |process: &Process| {
        (process.clock.time_s(process.start()), process.clock.time_s(process.end))
    };
    let mut hosts = BTreeMap::<_, Vec<_>>::new();
    for process in workers.map(|thread| &run.processes[thread.process]) {
        hosts.entry(&process.image.host).or_default().push(lifetime(process));
    }
    hosts.values().map(|lifetimes| most_at_once(lifetimes)).max().unwrap_or(1)
}

/// Samples each span at its middle, since an `exec` makes two of them touch.
fn most_at_once(spans: &[(f64, f64)]) -> usize {
    let (mut starts, mut ends): (Vec<_>, Vec<_>) = spans.iter().copied().unzip();
    starts.sort_by(f64::total_cmp);
    ends.sort_by(f64::total_cmp);
    let open_at = |time: f64| {
        let begun = starts.partition_point(|&start| start <= time);
        begun.saturating_sub(ends.partition_point(|&end| end < time))
    };
    spans.iter().map(|(start, end)| open_at((start + end) / 2.0)).max().unwrap_or(0).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measured() -> Roofs {
        let roof = |(name, threads, value)| RoofRow {
            threads: Some(threads),
            ..RoofRow::given(name, value, "")
        };
        let roofs = [1, 2, 8].into_iter().zip([10.0, 16.0, 20.0]).flat_map(|(threads, dram)| {
            let fp64 = 40.0 * threads as f64;
            [("fp64", threads, fp64), ("fp32", threads, 2.0 * fp64), ("dram", threads, dram)]
        });
        Roofs { measured: roofs.map(roof).collect(), ..Roofs::default() }
    }

    #[test]
    fn the_ridge_follows_precision_and_threads() {
        let ridge = |precision, threads| measured().ridge(Some(precision), threads).unwrap();
        assert_eq!([1, 2, 3, 8, 99].map(|n| ridge("fp64", n)), [4.0, 5.0, 16.0, 16.0, 16.0]);
        assert_eq!(["bf16", "fp32", "fp80"].map(|name| ridge(name, 1)), [8.0, 8.0, 4.0]);
    }

    #[test]
    fn each_given_peak_replaces_its_own_roof() {
        let given = Peaks { gflops: Some(100.0), bandwidth: None };
        assert_eq!(Roofs { given, ..measured() }.ridge(Some("fp32"), 1), Some(10.0));
        assert_eq!(Roofs { given, ..Roofs::default() }.ridge(None, 1), None);
    }

    #[test]
    fn the_ridge_itself_is_compute_bound() {
        let of = |flops, bytes| Amount { flops, bytes, stack_bytes: 50, ..Amount::default() };
        assert_eq!(verdict(&of(200, 150), Some(2.0)), Some(COMPUTE_BOUND));
        assert_eq!(verdict(&of(199, 150), Some(2.0)), Some(MEMORY_BOUND));
        assert_eq!(verdict(&of(1, 50), Some(2.0)), Some(COMPUTE_BOUND));
        assert_eq!(verdict(&of(200, 150), None), None);
        assert_eq!(verdict(&of(0, 150), None), Some(NO_FLOPS));
    }

    #[test]
    fn processes_that_follow_each_other_do_not_share_the_host() {
        assert_eq!(most_at_once(&[(0.0, 1.001), (1.0, 2.0), (2.0, 3.0)]), 1);
        assert_eq!(most_at_once(&[(0.0, 9.0), (0.1, 9.0), (0.1, 4.0), (9.5, 12.0)]), 3);
    }
}
