//! The schedule, on a clock that the tests turn.

use purlin_caches::{Schedule, Turn};

use super::Chip;

const MILLISECOND: u64 = 1_000_000;
const BOOT: u64 = 1000 * MILLISECOND;
/// 524,288 lines.
const CACHES: &str = "L1=32K:8,L2=512K:8,L3=32M:16";

/// Runs one burst, in which each millisecond brings a window of accesses and so many arrivals.
/// Gives the milliseconds of warming and of measuring.
fn burst(schedule: &Schedule, chip: &Chip, now: &mut u64, arrivals: u32) -> [u64; 2] {
    let (core, mut turn, mut lengths) = (chip.core(0), Turn::default(), [0; 2]);
    schedule.start_if_due(*now);
    while turn.goes_on(schedule, *now) {
        lengths[usize::from(turn.group().is_some())] += 1;
        turn.advance(core.last_level(), 1 << 16, arrivals);
        *now += MILLISECOND;
    }
    lengths
}

#[test]
fn warming_ends_when_the_data_is_there_or_the_cache_has_turned_over_or_time_is_up() {
    let chip = || Chip::new(CACHES);
    let first = |arrivals| burst(&Schedule::default(), &chip(), &mut { BOOT }, arrivals);
    assert_eq!([0, 1 << 15, 1000].map(first), [[5, 5], [18, 10], [30, 16]]);
    // At this pace the cache turns over within 72 ms, which is worth the wait.
    assert_eq!(first(1 << 13)[0], 72);
}

#[test]
fn a_string_that_outlasts_the_burst_is_measured_the_next_time() {
    let (schedule, chip, mut turn) = (Schedule::default(), Chip::new(CACHES), Turn::default());
    schedule.start_if_due(BOOT);
    let goes_on = [0, 100, 200].map(|milliseconds| {
        let goes_on = turn.goes_on(&schedule, BOOT + milliseconds * MILLISECOND);
        turn.advance(chip.core(0).last_level(), 1 << 22, 1 << 22);
        (goes_on, turn.group().is_some())
    });
    assert_eq!(goes_on, [(true, false), (true, true), (false, true)]);
    assert!(!schedule.is_due(BOOT + 490 * MILLISECOND));
}

#[test]
fn bursts_take_a_fifth_of_the_time_and_more_at_first_at_irregular_intervals() {
    let (schedule, chip) = (Schedule::default(), Chip::new("L1=1K:2,L2=4K:4"));
    let (mut now, mut pauses) = (BOOT, Vec::new());
    for _ in 0..330 {
        assert_eq!(burst(&schedule, &chip, &mut now, 0), [5, 5]);
        let pause = (0..).find(|pause| schedule.is_due(now + pause * MILLISECOND)).unwrap();
        now += pause * MILLISECOND;
        pauses.push(pause);
    }
    let share = |pauses: &[u64]| {
        let simulated = 10 * pauses.len() as u64;
        simulated as f64 / (simulated + pauses.iter().sum::<u64>()) as f64
    };
    let (early, late) = (share(&pauses[..25]), share(&pauses[30..]));
    assert!((early - 2.0 / 7.0).abs() < 0.03 && (late - 0.2).abs() < 0.01, "{early} {late}");
    pauses[30..].sort_unstable();
    assert!(pauses[60] < 31 && pauses[300] > 49, "{pauses:?}");
}

#[test]
fn a_burst_waits_for_a_running_thread_and_warms_again_with_it() {
    // The millisecond in which a thread starts to measure, if another joins in this one.
    let measures_at = |joins_at: u64| {
        let (schedule, chip) = (Schedule::default(), Chip::new(CACHES));
        let [mut early, mut late] = [Turn::default(), Turn::default()];
        [&early, &late, &late].into_iter().for_each(|turn| turn.promise(&schedule, BOOT));
        schedule.start_if_due(BOOT);
        (0..).find(|&millisecond| {
            let now = BOOT + millisecond * MILLISECOND;
            assert!(millisecond < joins_at || late.goes_on(&schedule, now));
            assert!(early.goes_on(&schedule, now));
            early.advance(chip.core(0).last_level(), 1 << 16, 0);
            early.group().is_some()
        })
    };
    assert_eq!([0, 12, u64::MAX].map(measures_at), [5, 16, 30].map(Some));
}

#[test]
fn a_latecomer_joins_the_burst_and_one_that_vanishes_holds_nobody_up() {
    let schedule = Schedule::default();
    let [mut early, mut late] = [Turn::default(), Turn::default()];
    schedule.start_if_due(BOOT);
    assert!(early.goes_on(&schedule, BOOT));
    schedule.start_if_due(BOOT + 4 * MILLISECOND);
    assert!(late.goes_on(&schedule, BOOT + 4 * MILLISECOND));
    assert_eq!([early.burst(), late.burst()], [1, 1]);

    assert!(!late.goes_on(&schedule, BOOT + 12 * MILLISECOND));
    assert!(!schedule.is_due(BOOT + 12 * MILLISECOND));
    schedule.start_if_due(BOOT + 50 * MILLISECOND);
    assert!(late.goes_on(&schedule, BOOT + 50 * MILLISECOND) && late.burst() == 2);
}
