//! The same rules with lists of whole line numbers.

use std::collections::HashMap;

use proptest::prelude::*;
use purlin_format::caches::{Geometry, Level, Lines};
use purlin_translate::{Access, AccessKind};

use super::{Chip, run, seeded};

/// Each set's lines, the newest last, with whether they are dirty.
struct Cache {
    level: Level,
    sets: HashMap<u64, Vec<(u64, bool)>>,
}

impl Cache {
    fn set(&mut self, line: u64, bytes: u32) -> &mut Vec<(u64, bool)> {
        let sets = self.level.bytes / u64::from(bytes * self.level.ways);
        self.sets.entry(line % sets).or_default()
    }
}

fn simulate(geometry: &Geometry, path: &mut [&mut Cache], access: Access, lines: &mut Lines) {
    lines.runs += u64::from(access.starts_run());
    if access.kind() == AccessKind::NonTemporal {
        lines.non_temporal_bytes += access.bytes() as u64;
    }
    let bytes = access.address()..access.address() + access.bytes();
    let mut touched: Vec<_> = bytes.map(|byte| byte as u64 / u64::from(geometry.line)).collect();
    touched.dedup();
    for line in touched {
        if access.kind() == AccessKind::NonTemporal {
            for cache in path.iter_mut() {
                cache.set(line, geometry.line).retain(|&(other, _)| other != line);
            }
            continue;
        }
        let mut exchanges = vec![&mut lines.l2, &mut lines.l3, &mut lines.dram];
        if !geometry.has_l3() {
            exchanges.remove(1);
        }
        let (mut is_missing, mut soils) = (true, access.kind() != AccessKind::Read);
        for (cache, beyond) in path.iter_mut().zip(exchanges) {
            let ways = cache.level.ways as usize;
            let set = cache.set(line, geometry.line);
            let place = set.iter().position(|&(other, _)| other == line);
            let was_dirty = place.is_some_and(|place| set[place].1);
            if is_missing {
                set.retain(|&(other, _)| other != line);
                set.push((line, was_dirty || soils));
                set.drain(..set.len().saturating_sub(ways));
            } else if let Some(place) = place {
                set[place].1 |= soils;
            }
            is_missing &= place.is_none();
            soils &= !was_dirty;
            beyond.fills += u64::from(is_missing);
            beyond.write_backs += u64::from(soils);
        }
    }
}

fn geometries() -> impl Strategy<Value = String> {
    let ways = || prop_oneof![1..=4u32, Just(8), Just(11), Just(12), Just(16), Just(20)];
    let levels = prop::collection::vec((1..=4u32, ways()), 2..=3);
    (prop_oneof![Just(16), Just(64), Just(128)], levels).prop_map(|(line, levels)| {
        let mut bytes = 0;
        let levels = (1..).zip(levels).map(|(number, (more_sets, ways))| {
            bytes = (bytes / (line * ways) + more_sets) * line * ways;
            format!("L{number}={bytes}:{ways},")
        });
        format!("{}line={line}", levels.collect::<String>())
    })
}

fn accesses() -> impl Strategy<Value = Access> {
    use AccessKind::*;
    let kind =
        prop_oneof![8 => Just(Read), 2 => Just(Write), 2 => Just(Modify), 1 => Just(NonTemporal)];
    let address = prop_oneof![0..600usize, 0..3000usize, 0..20_000usize];
    (address, 0..=64usize, kind, 0..2u32, any::<bool>()).prop_map(
        |(address, bytes, kind, counter, starts)| {
            Access::new(address, bytes, kind, counter, starts)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, ..seeded() })]

    #[test]
    fn two_threads_count_as_in_the_naive_model(
        geometry in geometries(),
        drains in prop::collection::vec((0..2usize, prop::collection::vec(accesses(), 0..150)), 1..8),
    ) {
        let chip = Chip::new(&geometry);
        let mut cores = [chip.core(0), chip.core(0)];
        let caches = || chip.geometry.levels().map(|level| Cache { level, sets: HashMap::new() });
        let mut last = caches().last().unwrap();
        let private = || caches().take(caches().count() - 1).collect::<Vec<_>>();
        let mut private = [private(), private()];
        for (thread, accesses) in drains {
            let mut path: Vec<_> = private[thread].iter_mut().chain([&mut last]).collect();
            let mut expected = [Lines::default(); 2];
            for &access in &accesses {
                simulate(&chip.geometry, &mut path, access, &mut expected[access.counter() as usize]);
            }
            prop_assert_eq!(run(&mut cores[thread], &accesses, None), expected);
        }
    }
}
