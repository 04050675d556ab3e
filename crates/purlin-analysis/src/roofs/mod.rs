//! The roofs that a run is judged by, and the verdict that they give.

mod crew;
mod limit;

pub use crew::{Crew, Crews};
pub use limit::{Demand, LATENCY_SHARE, LEVELS, Limit, Range};

use crate::work::Amount;
use crate::{tables::roofs::RoofRow, text};
use purlin_format::read::Run;
use std::collections::BTreeMap;

/// The verdict where a roof of arithmetic binds.
pub const COMPUTE_BOUND: &str = "compute-bound";
/// The verdict where the roof of DRAM binds.
pub const MEMORY_BOUND: &str = "memory-bound";
/// The verdict where a cache's roof binds.
pub const CACHE_BOUND: &str = "cache-bound";
/// The verdict far below every roof.
pub const LATENCY_BOUND: &str = "latency-bound";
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
    /// The roof of arithmetic in this precision.
    pub fn compute(&self, precision: Option<&str>, threads: usize) -> Option<RoofRow> {
        let name = roof_of(precision);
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

    /// The named roof of so many threads on a host, in GFLOP/s or GB/s. A given peak hides the
    /// measured roofs of its kind, and both hide all: they may be another machine's.
    pub fn height(&self, name: &str, threads: usize) -> Option<f64> {
        let Peaks { gflops, bandwidth } = self.given;
        match name {
            "dram" if bandwidth.is_some() => return bandwidth,
            "fp64" | "fp32" if gflops.is_some() => return gflops,
            _ if self.given.are_complete() => return None,
            _ if name.starts_with("fp") && gflops.is_some() => return None,
            _ => {}
        }
        let named = self.measured.iter().filter(|roof| roof.name == name);
        let points = named.filter_map(|roof| Some((roof.threads?, roof.value)));
        let below = points.clone().filter(|point| point.0 <= threads).max_by_key(|point| point.0);
        let above = points.filter(|point| point.0 > threads).min_by_key(|point| point.0);
        match (below, above) {
            (Some((fewer, low)), Some((more, high))) => {
                Some(low + (high - low) * (threads - fewer) as f64 / (more - fewer) as f64)
            }
            (Some((_, shared)), None) if matches!(name, "l3" | "dram") => Some(shared),
            (one, other) => {
                one.or(other).map(|(count, value)| value * threads as f64 / count.max(1) as f64)
            }
        }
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

/// The name of a precision's roof. One that has none takes its neighbour's.
pub fn roof_of(precision: Option<&str>) -> &'static str {
    if matches!(precision, Some("fp16" | "bf16" | "fp32")) { "fp32" } else { "fp64" }
}

/// A roof as people read it: `DRAM`, `fp64 scalar`, `fp32 256-bit`.
pub fn roof_name(roof: &str) -> String {
    match roof.split_once('-') {
        Some((precision, "scalar")) => format!("{precision} scalar"),
        Some((precision, bits)) => format!("{precision} {bits}-bit"),
        None if LEVELS.contains(&roof) => roof.to_uppercase(),
        None => roof.into(),
    }
}

/// What limits this work by its intensity at the core; none if that takes a ridge and there is none.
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
    fn between_and_beyond_the_measured_threads_only_private_roofs_grow_in_step() {
        let heights = |name| [2, 5, 8, 16].map(|n| measured().height(name, n).unwrap());
        assert_eq!(heights("dram"), [16.0, 18.0, 20.0, 20.0]);
        assert_eq!(heights("fp64"), [80.0, 200.0, 320.0, 640.0]);
    }
}
