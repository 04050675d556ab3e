use super::*;
use crate::roofs::Peaks;
use crate::tables::roofs::RoofRow;

const G: u128 = 1_000_000_000;
const SCALAR: usize = 0;
const AVX: usize = 3;

/// On 1 and 4 threads. All but memory grow with the threads.
fn machine() -> Roofs {
    let one = [
        ("fp64", 40.0),
        ("fp64-256", 40.0),
        ("fp64-scalar", 10.0),
        ("fp32", 80.0),
        ("fp32-256", 80.0),
        ("fp32-scalar", 10.0),
        ("l1", 200.0),
        ("l2", 100.0),
        ("l3", 50.0),
        ("dram", 20.0),
    ];
    let roofs = one.into_iter().flat_map(|(name, value)| {
        [(1, value), (4, if name == "dram" { 32.0 } else { 4.0 * value })].map(
            |(threads, value)| RoofRow {
                threads: Some(threads),
                ..RoofRow::given(name, value, "")
            },
        )
    });
    Roofs { measured: roofs.collect(), ..Roofs::default() }
}

fn peaks() -> Roofs {
    Roofs { given: Peaks { gflops: Some(40.0), bandwidth: Some(20.0) }, ..machine() }
}

/// In double precision, and in units of 10⁹.
fn work(flops: u128, width: usize, bytes: u128) -> Amount {
    let mut amount = Amount { flops: flops * G, bytes: bytes * G, ..Amount::default() };
    (amount.by_precision[3], amount.by_width[width]) = (flops * G, flops * G);
    amount
}

fn demand(amount: &Amount, gigabytes: [f64; 3], time_s: Option<f64>) -> Demand<'_> {
    let traffic = gigabytes.map(|it| Some(Range::around(it * 1e9, 0.0)));
    let time_s = time_s.map(|time_s| Range::around(time_s, 0.0));
    Demand { amount, traffic, threads: 1, lanes: 1, time_s }
}

fn outcome(limit: Limit) -> String {
    let roof = limit.roof.map_or("-".into(), |(name, time_s)| format!("{name} {time_s:.2}"));
    format!("{} {roof}", limit.verdict.unwrap_or("-"))
}

#[test]
fn the_roof_that_takes_longest_binds() {
    let triad = work(2, AVX, 24);
    let judge = |traffic, time_s| outcome(machine().limit(&demand(&triad, traffic, time_s)));
    assert_eq!(judge([32.0; 3], Some(2.0)), "memory-bound dram 1.60");
    assert_eq!(judge([32.0, 32.0, 0.0], Some(1.0)), "cache-bound l3 0.64");
    assert_eq!(judge([32.0, 0.0, 0.0], Some(0.5)), "cache-bound l2 0.32");
    assert_eq!(judge([0.0; 3], None), "cache-bound l1 0.12");
    let dgemm = work(40, AVX, 56);
    let limit = machine().limit(&demand(&dgemm, [20.0, 4.0, 1.0], Some(1.1)));
    assert_eq!((limit.level, limit.vector_speedup), (Some(0), Some(1.0)));
    assert_eq!(outcome(limit), "compute-bound fp64-256 1.00");
    let copy = work(0, AVX, 24);
    assert_eq!(outcome(machine().limit(&demand(&copy, [32.0; 3], None))), "no-flops dram 1.60");
}

#[test]
fn latency_is_under_a_fifth_of_the_roofs_of_the_codes_own_instructions() {
    let verdict = |width, time_s| {
        machine().limit(&demand(&work(10, width, 1), [0.0; 3], time_s)).verdict.unwrap()
    };
    assert_eq!(verdict(SCALAR, Some(5.0)), COMPUTE_BOUND);
    assert_eq!(verdict(SCALAR, Some(5.1)), LATENCY_BOUND);
    assert_eq!(verdict(AVX, Some(2.0)), LATENCY_BOUND);
    assert_eq!(verdict(AVX, None), COMPUTE_BOUND);
}

#[test]
fn mixed_widths_add_their_times_and_vectors_gain_no_more_than_memory_allows() {
    let mut mixed = work(50, AVX, 0);
    (mixed.by_width[SCALAR], mixed.by_width[AVX]) = (20 * G, 30 * G);
    let limit = machine().limit(&demand(&mixed, [0.0; 3], Some(3.0)));
    assert_eq!(limit.vector_speedup, Some(2.75 / 1.25));
    assert_eq!(outcome(limit), "compute-bound fp64-scalar 2.75");

    let mut single = work(10, SCALAR, 10);
    single.by_precision.swap(2, 3);
    let gain = |dram| machine().limit(&demand(&single, [dram; 3], Some(1.0))).vector_speedup;
    assert_eq!([0.0, 10.0].map(gain), [Some(8.0), Some(2.0)]);
}

#[test]
fn threads_share_a_hosts_memory_and_hosts_do_not() {
    let amount = work(40, AVX, 16);
    let judge = |threads, lanes| {
        outcome(machine().limit(&Demand { threads, lanes, ..demand(&amount, [16.0; 3], None) }))
    };
    assert_eq!(judge(1, 1), "compute-bound fp64-256 1.00");
    assert_eq!(judge(2, 2), "memory-bound dram 0.67");
    assert_eq!(judge(4, 4), "memory-bound dram 0.50");
    assert_eq!(judge(1, 4), "compute-bound fp64-256 0.25");
    assert_eq!(judge(4, 1), "memory-bound dram 2.00");
}

#[test]
fn an_uncertainty_that_spans_two_verdicts_gives_none() {
    let amount = work(40, AVX, 24);
    let verdict = |dram_error: f64, time_s| {
        let mut demand = Demand { time_s, ..demand(&amount, [24.0; 3], None) };
        demand.traffic[2] = Some(Range::around(24e9, dram_error * 1e9));
        machine().limit(&demand).verdict
    };
    assert_eq!([3.0, 5.0].map(|error| verdict(error, None)), [Some(MEMORY_BOUND), None]);
    let timed = |time_s| verdict(0.0, Some(Range::around(time_s, 0.5)));
    assert_eq!([5.0, 6.0, 7.0].map(timed), [Some(MEMORY_BOUND), None, Some(LATENCY_BOUND)]);
}

#[test]
fn without_traffic_only_work_that_no_miss_could_slow_has_a_verdict() {
    let judge = |amount: Amount| {
        outcome(machine().limit(&Demand { traffic: [None; 3], ..demand(&amount, [0.0; 3], None) }))
    };
    assert_eq!(judge(work(400, AVX, 1)), "compute-bound fp64-256 10.00");
    assert_eq!(judge(work(2, AVX, 24)), "- -");
}

#[test]
fn peaks_alone_never_blame_arithmetic_or_latency_for_what_a_cache_may_do() {
    let judge = |amount, traffic, time_s| outcome(peaks().limit(&demand(&amount, traffic, time_s)));
    assert_eq!(judge(work(2, AVX, 24), [32.0; 3], Some(2.0)), "memory-bound dram 1.60");
    assert_eq!(judge(work(2, AVX, 24), [32.0, 0.0, 0.0], Some(0.5)), "- -");
    assert_eq!(judge(work(2, AVX, 24), [32.0, 0.0, 0.0], None), "- -");
    assert_eq!(judge(work(40, AVX, 56), [20.0, 4.0, 1.0], Some(1.1)), "compute-bound fp64 1.00");
    // At the scalar roof, if the peak is that of 512 bits.
    assert_eq!(judge(work(5, SCALAR, 0), [0.0; 3], Some(1.0)), "- fp64 0.12");
    assert_eq!(judge(work(1, SCALAR, 8), [64.0; 3], Some(90.0)), "latency-bound dram 3.20");
}
