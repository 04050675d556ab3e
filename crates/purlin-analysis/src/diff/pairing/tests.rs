use super::super::items::Module;
use super::*;
use crate::table::Number;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn module(name: &str, build: u8) -> Arc<Module> {
    let id = ModuleId { path: Default::default(), build_id: vec![build], stamp: None };
    Arc::new(Module {
        path: name.into(),
        name: name.into(),
        id,
        is_executable: true,
        is_stale: false,
    })
}

fn function(name: &str, file: &str, calls: i128) -> Item {
    let values = [None, Some(Number::Integer(calls)), None];
    let some = |text: &str| (!text.is_empty()).then(|| text.into());
    Item { name: some(name), file: some(file), values, ..Item::default() }
}

fn sites(lines: &[(u32, i128)]) -> Vec<Item> {
    let site = |&(line, calls): &(u32, i128)| Item {
        call: Some("MPI_Send".into()),
        line: Some(line),
        is_placed: true,
        ..function("step", "a.c", calls)
    };
    lines.iter().map(site).collect()
}

/// The calls in A and in B of each pair, if B's executable is build `build` and A's is build 0.
fn paired(build: u8, mut sides: [Vec<Item>; 2]) -> Vec<[i128; 2]> {
    let modules = [module("old", 0), module("new", build)];
    for (side, module) in sides.iter_mut().zip(&modules) {
        side.iter_mut().for_each(|item| item.module = Some(module.clone()));
    }
    let items = || sides.each_ref().map(Vec::from_iter);
    let builds = Builds::new(modules.each_ref().map(|module| vec![&**module]), items());
    let calls =
        |side: &Vec<&Item>| side.iter().map(|it| it.values[1].unwrap().real() as i128).sum();
    let pairs = pair(Family::Sites, items(), 1, &builds);
    let mut calls = Vec::from_iter(pairs.iter().map(|pair| pair.items.each_ref().map(calls)));
    calls.sort();
    calls
}

#[test]
fn sites_of_one_call_are_paired_only_on_evidence() {
    let with = |build, b: &[_]| paired(build, [sites(&[(10, 1), (20, 2)]), sites(b)]);
    assert_eq!(with(1, &[(15, 3), (25, 4)]), [[1, 3], [2, 4]], "shifted alike");
    assert_eq!(with(1, &[(10, 1), (27, 9)]), [[1, 1], [2, 9]], "an edit between them");
    assert_eq!(with(0, &[(20, 2), (30, 4)]), [[0, 4], [1, 0], [2, 2]], "the same build");
    assert_eq!(with(1, &[(10, 2), (20, 1)]), [[3, 3]], "swapped");
    assert_eq!(with(1, &[(18, 2), (30, 7)]), [[3, 9]], "the first went, and a last came");
    assert_eq!(with(1, &[(10, 1), (20, 2), (30, 4)]), [[3, 7]], "one more");
    assert_eq!(with(1, &[]), [[1, 0], [2, 0]]);
}

#[test]
fn functions_of_one_name_are_told_apart_by_as_little_of_their_paths_as_will_do() {
    let side = |all: &[(&str, &str, i128)]| {
        Vec::from_iter(all.iter().map(|&(name, file, calls)| function(name, file, calls)))
    };
    let with = |a: &[_], b: &[_]| paired(1, [side(a), side(b)]);
    assert_eq!(with(&[("f", "/1/old.c", 1)], &[("f", "/2/new.c", 2)]), [[1, 2]]);
    let a = [("f", "/1/x/u.c", 1), ("f", "/1/y/u.c", 2)];
    assert_eq!(with(&a, &[("f", "/2/y/u.c", 3), ("f", "/2/x/u.c", 4)]), [[1, 4], [2, 3]]);
    let a = [("f", "x.c", 1), ("g", "y.c", 5)];
    let b = [("f", "y.c", 2), ("h", "x.c", 6)];
    assert_eq!(with(&a, &b), [[0, 2], [0, 6], [1, 0], [5, 0]]);
}

#[test]
fn addresses_count_only_within_one_build() {
    let at = |address, calls| Item { address: Some(address), ..function("", "", calls) };
    let stripped = || [vec![at(16, 1), at(32, 2)], vec![at(16, 4), at(32, 8)]];
    assert_eq!(paired(0, stripped()), [[1, 4], [2, 8]]);
    assert_eq!(paired(1, stripped()), [[3, 12]]);
    let named = vec![function("f", "", 4), function("g", "", 8)];
    assert_eq!(paired(1, [vec![at(16, 1), at(32, 2)], named]), [[3, 12]]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn nothing_is_lost_and_swapping_the_runs_swaps_the_pairs(
        sides in prop::array::uniform2(prop::collection::vec(("[fg]?", "([xy]/[uv])?", 0..3u32, 1..9i128), 0..6)),
        build in 0..2u8,
    ) {
        let item = |(name, file, line, calls): &(String, String, u32, i128)| Item {
            line: Some(*line).filter(|_| !file.is_empty()),
            is_placed: true,
            ..function(name, file, *calls)
        };
        let [a, b] = sides.each_ref().map(|side| Vec::from_iter(side.iter().map(item)));
        let pairs = paired(build, [a.clone(), b.clone()]);
        for (index, side) in sides.iter().enumerate() {
            let calls: i128 = side.iter().map(|item| item.3).sum();
            prop_assert_eq!(pairs.iter().map(|pair| pair[index]).sum::<i128>(), calls);
        }
        let mut swapped = Vec::from_iter(paired(build, [b, a]).into_iter().map(|[b, a]| [a, b]));
        swapped.sort();
        prop_assert_eq!(pairs, swapped);
    }
}
