//! The model against answers that are known, and against a naive one.

mod bursts;
mod geometry;
mod naive;

use std::sync::atomic::AtomicU32;

use purlin_caches::{Core, LastLevel, Tally, count_runs};
use purlin_format::caches::{Exchange, Geometry, Lines};
use purlin_translate::{Access, AccessKind};

const SMALL: &str = "L1=1K:2,L2=4K:4,L3=16K:8";

fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}

/// A last level, and the threads that can be put on it.
struct Chip {
    geometry: Geometry,
    words: Vec<AtomicU32>,
}

impl Chip {
    fn new(geometry: &str) -> Self {
        let geometry = Geometry::parse(geometry).unwrap();
        Self { geometry, words: (0..LastLevel::words(&geometry)).map(|_| 0.into()).collect() }
    }

    fn core(&self, space: u64) -> Core<'_> {
        Core::new(&self.geometry, LastLevel::new(&self.geometry, &self.words, space).unwrap())
    }
}

/// What the accesses of counters 0 and 1 do.
fn run(core: &mut Core, accesses: &[Access], burst: Option<u32>) -> [Lines; 2] {
    let tallies: [Tally; 2] = Default::default();
    count_runs(accesses, |counter| &tallies[counter as usize]);
    core.run(accesses, burst, |counter| &tallies[counter as usize]);
    tallies.map(|tally| Lines::from_words(tally.map(|word| word.into_inner())))
}

/// Eight accesses to each of these lines.
fn sweep(lines: std::ops::Range<usize>, kind: AccessKind) -> Vec<Access> {
    (8 * lines.start..8 * lines.end).map(|word| Access::new(8 * word, 8, kind, 0, true)).collect()
}

#[test]
fn a_store_fills_its_line_and_is_charged_with_the_write_back_at_once() {
    let chip = Chip::new(SMALL);
    let mut core = chip.core(0);
    let both = Exchange { fills: 1000, write_backs: 1000 };
    let [stores, _] = run(&mut core, &sweep(0..1000, AccessKind::Write), None);
    assert_eq!(stores, Lines { runs: 8000, l2: both, l3: both, dram: both, ..Lines::default() });
    let [loads, _] = run(&mut core, &sweep(1000..2000, AccessKind::Read), None);
    assert_eq!(loads.dram, Exchange { fills: 1000, write_backs: 0 });
}

#[test]
fn a_non_temporal_store_fills_nothing_and_takes_its_line_out() {
    let chip = Chip::new(SMALL);
    let mut core = chip.core(0);
    run(&mut core, &sweep(0..8, AccessKind::Read), None);
    let [stores, _] = run(&mut core, &sweep(0..4, AccessKind::NonTemporal), None);
    assert_eq!(stores, Lines { runs: 32, non_temporal_bytes: 256, ..Lines::default() });
    assert_eq!(run(&mut core, &sweep(0..8, AccessKind::Read), None)[0].dram.fills, 4);
}

#[test]
fn threads_share_their_lines_and_processes_only_the_room() {
    let chip = Chip::new(SMALL);
    let three_quarters = sweep(0..192, AccessKind::Read);
    let mut cores = [chip.core(0), chip.core(0), chip.core(1 << 50)];
    let mut fills = |core: usize| run(&mut cores[core], &three_quarters, None)[0].dram.fills;
    assert_eq!([0, 1, 0, 2, 0, 2].map(&mut fills), [192, 0, 0, 192, 192, 192]);
}

#[test]
fn a_burst_doubts_what_it_has_not_seen_itself() {
    let chip = Chip::new(SMALL);
    let mut core = chip.core(0);
    let mut read = |lines, burst| {
        let [lines, _] = run(&mut core, &sweep(lines, AccessKind::Read), Some(burst));
        [lines.dram.fills, lines.doubtful_misses, lines.doubtful_hits]
    };
    assert_eq!(read(0..192, 1), [192, 192, 0]);
    assert_eq!(read(0..192, 1), [0, 0, 0]);
    assert_eq!(read(0..192, 2), [0, 0, 192]);
    // The last level has 256 lines.
    assert_eq!(read(192..1000, 2), [808, 64, 0]);
}

#[test]
fn any_address_will_do() {
    let chip = Chip::new(SMALL);
    let at = |address| Access::new(address, 64, AccessKind::Modify, 0, true);
    let accesses = [0, usize::MAX - 63, usize::MAX - 3, 1 << 63].map(at);
    assert_eq!(run(&mut chip.core(u64::MAX), &accesses, Some(1))[0].dram.fills, 3);
}
