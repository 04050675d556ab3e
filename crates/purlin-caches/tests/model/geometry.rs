//! The geometry, from the user and from sysfs.

use std::fs;

use proptest::prelude::*;
use purlin_caches::Machine;
use purlin_format::caches::Geometry;

use super::{Chip, seeded};

/// A sysfs with CPUs 0-2 and 5, whose caches are given as level, type, size, ways and sharers.
fn machine(caches: impl Fn(u32) -> Vec<String>) -> Machine {
    let sysfs = tempfile::tempdir().unwrap();
    fs::write(sysfs.path().join("online"), "0-2,5\n").unwrap();
    for cpu in [0, 1, 2, 5] {
        for (index, cache) in caches(cpu).iter().enumerate() {
            let folder = sysfs.path().join(format!("cpu{cpu}/cache/index{index}"));
            fs::create_dir_all(&folder).unwrap();
            let names = ["level", "type", "size", "ways_of_associativity", "shared_cpu_list"];
            for (name, value) in names.iter().zip(cache.split(' ')) {
                fs::write(folder.join(name), format!("{value}\n")).unwrap();
            }
        }
    }
    Machine::read(sysfs.path().to_str().unwrap())
}

#[test]
fn sysfs_gives_the_data_caches_and_who_shares_the_last() {
    let two_sockets = machine(|cpu| {
        vec![
            format!("1 Data 48K 12 {cpu}"),
            format!("1 Instruction 32K 8 {cpu}"),
            format!("2 Unified 1280K 20 {cpu}"),
            format!("3 Unified 36608K 11 {}", ["0,2", "1,5"][cpu as usize % 2]),
        ]
    });
    assert_eq!(two_sockets.geometry, Geometry::parse("L1=48K:12,L2=1280K:20,L3=36608K:11"));
    assert_eq!(two_sockets.last_levels(), 2);
    assert_eq!([0, 1, 2, 5, 99].map(|cpu| two_sockets.last_level_of(cpu)), [0, 1, 0, 1, 0]);

    let two_levels = machine(|cpu| vec![format!("1 Data 32K 8 {cpu}"), "2 Unified 4096K 0".into()]);
    assert_eq!(two_levels.geometry, Geometry::parse("L1=32K:8,L2=4M:16"));
    assert_eq!(two_levels.last_levels(), 1);
    assert_eq!(machine(|_| Vec::new()).geometry, None);
}

#[test]
fn a_geometry_is_read_in_any_order_and_nonsense_is_not() {
    let geometry = Geometry::parse("line=128, l2=1.25MiB:10,L1=48k:12").unwrap();
    assert_eq!(geometry.to_string(), "L1=48K:12,L2=1280K:10,line=128");
    for text in [
        "",
        "L1=32K:8",
        "L1=32K:8,L3=1M:8",
        "L1=32K,L2=1M",
        "L1=32K:8,L2=1M:8,L2=2M:8",
        "L1=32K:8,L2=1M:8,L4=2M:8",
        "L1=1M:8,L2=32K:8",
        "L1=32K:65,L2=1M:8",
        "L1=256:8,L2=1M:8",
        "L1=32K:8,L2=1T:8",
        "L1=32K:8,L2=1G:8,L3=2G:8",
        "L1=32K:8,L2=1M:8,line=48",
    ] {
        assert_eq!(Geometry::parse(text), None, "{text}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_read_can_be_printed_and_modelled(
        sizes in prop::collection::vec((0..20_000u32, 0..70u32), 0..=3),
        line in prop_oneof![Just(64), Just(16), 0..300u32],
    ) {
        let level = |(number, (size, ways))| format!("L{number}={}:{ways},", size << number);
        let text = format!("{}line={line}", (1u32..).zip(sizes).map(level).collect::<String>());
        if let Some(geometry) = Geometry::parse(&text) {
            prop_assert_eq!(Geometry::parse(&geometry.to_string()), Some(geometry));
            Chip::new(&text).core(0);
        }
    }
}
