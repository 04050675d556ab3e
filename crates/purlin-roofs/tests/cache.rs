//! The cache gives back exactly what was stored, or says what is wrong.

use std::fs;

use proptest::collection::btree_map;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use purlin_roofs::{Conditions, Machine, Roof, Unit};

/// Each team is its threads, its cores, whether it was busy, and the value of its roofs.
fn machine(cpu_model: &str, teams: &[(usize, usize, bool, f64)]) -> Machine {
    let mut machine = Machine { cpu_model: cpu_model.into(), ..Machine::default() };
    for &(threads, cores, busy, value) in teams {
        machine.conditions.push(Conditions { threads, cores, busy });
        for (name, unit) in [("fp64-128", Unit::Gflops), ("dram", Unit::GbPerSecond)] {
            machine.roofs.push(Roof { name: name.into(), threads, value, unit });
        }
    }
    machine
}

fn any_machine() -> impl Strategy<Value = Machine> {
    let teams = btree_map(1..2000usize, (1..1000usize, any::<bool>(), 1e-3..1e6), 1..6);
    ("[ -~é]{0,60}", teams).prop_map(|(model, teams)| {
        let teams = teams.into_iter().map(|(threads, (a, b, c))| (threads, a, b, c));
        machine(&model, &teams.collect::<Vec<_>>())
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn text_reads_back_exactly(machine in any_machine()) {
        prop_assert_eq!(Machine::from_text(&machine.to_text()).unwrap(), machine);
    }

    #[test]
    fn text_that_is_cut_short_is_refused(machine in any_machine(), place: Index) {
        let text = machine.to_text();
        let start = &text.as_bytes()[..place.index(text.len() - 1)];
        prop_assert!(Machine::from_text(&String::from_utf8_lossy(start)).is_err());
    }

    #[test]
    fn changed_text_is_refused_or_usable(
        machine in any_machine(),
        place: Index,
        word in "(NaN|inf|-1|0|1e999|GB/s|roof|end|\n|\x1b|[0-9]{1,25}|.{0,4})",
    ) {
        let text = machine.to_text();
        let mut words: Vec<_> = text.split(' ').collect();
        *place.get_mut(&mut words) = &word;
        if let Ok(read) = Machine::from_text(&words.join(" ")) {
            for roof in &read.roofs {
                prop_assert!(roof.value.is_finite() && roof.value > 0.0 && roof.threads > 0);
                prop_assert!(!roof.name.contains(char::is_control));
            }
        }
    }
}

#[test]
fn each_model_has_its_own_file() {
    let cache = tempfile::tempdir().unwrap();
    let machines =
        ["Xeon(R) @ 2GHz (6-85-4)", "../EPYC"].map(|m| machine(m, &[(1, 1, false, 2.5)]));
    for machine in &machines {
        assert_eq!(Machine::cached(cache.path(), &machine.cpu_model).unwrap(), None);
        let file = machine.store(cache.path()).unwrap();
        assert_eq!(file.parent().unwrap(), cache.path().join("roofs"));
    }
    for machine in machines {
        assert_eq!(Machine::cached(cache.path(), &machine.cpu_model).unwrap(), Some(machine));
    }
    let error = Machine::cached(cache.path(), "EPYC").unwrap_err().to_string();
    assert!(error.contains("another CPU"), "{error}");
}

#[test]
fn damage_is_reported_with_its_file_and_line() {
    let cache = tempfile::tempdir().unwrap();
    let machine = machine("CPU", &[(1, 1, false, 2.5)]);
    let file = machine.store(cache.path()).unwrap();
    fs::write(&file, machine.to_text().replace("2.5 GB", "0 GB")).unwrap();
    assert_eq!(
        format!("{:#}", Machine::cached(cache.path(), "CPU").unwrap_err()),
        format!("{} is damaged: line 5: the value is not a number above zero", file.display())
    );
}

#[test]
fn new_roofs_replace_old_ones_unless_those_had_better_conditions() {
    let (idle, busy) = (false, true);
    let old =
        [(1, 1, idle, 9.), (2, 2, idle, 9.), (3, 3, busy, 9.), (4, 4, idle, 9.), (8, 8, idle, 9.)];
    let new = [(1, 1, idle, 5.), (2, 2, busy, 5.), (3, 3, idle, 5.), (4, 2, idle, 5.)];
    let merged = machine("CPU", &new).merged_with(&machine("CPU", &old));
    assert_eq!(merged, machine("CPU", &[new[0], old[1], new[2], old[3], old[4]]));
}
