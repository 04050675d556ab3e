//! The kernels have the same counts in the translations that feed the cache model.

use purlin_format::options::CACHE_SIM;

use super::kernel::{Kernel, assert_calls, driver};
use super::{roofline, work};
use crate::support::Scratch;

/// `calls` says how many there were, by what the driver has printed.
#[track_caller]
fn check(cache_sim: &str, mode: &str, rounds: u64, calls: impl Fn(&str) -> u64) {
    let (scratch, kernels) = (Scratch::new(), Kernel::runnable());
    let job = roofline(&scratch, driver(&[], mode, rounds, &kernels));
    let output = job.env(CACHE_SIM, cache_sim).succeed();
    assert_calls(&work(&scratch), &kernels, calls(&output.stdout));
}

#[test]
fn threads_count_exactly() {
    for (cache_sim, rounds) in [("full", 50), ("sampled", 1000)] {
        check(cache_sim, "threads", rounds, |_| (1..=7).sum::<u64>() * rounds);
    }
}

#[test]
fn a_storm_of_signals_changes_no_count() {
    for (cache_sim, signals) in [("full", 500), ("sampled", 1500)] {
        check(cache_sim, "storm", signals, |printed| printed.trim().parse().unwrap());
    }
}

#[test]
fn an_instruction_that_faults_and_resumes_counts_once() {
    for cache_sim in ["full", "sampled"] {
        check(cache_sim, "faults", 200, |_| 200);
    }
}
