//! `purlin machine` measures, prints and caches. How high the roofs are is a matter for `bench/`.

use std::fs;

use purlin_roofs::{Conditions, Machine, Roof, Unit, cpu_model};
use rustix::thread::{CpuSet, sched_getaffinity};

use crate::support::{Job, PURLIN, Scratch, require_program};

fn measure_on_one_cpu(scratch: &Scratch) -> Job {
    require_program("taskset", "util-linux");
    let allowed = sched_getaffinity(None).unwrap();
    let cpu = (0..CpuSet::MAX_CPU).rfind(|&cpu| allowed.is_set(cpu)).unwrap().to_string();
    let job = scratch.job(["taskset", "-c", &cpu, PURLIN, "machine", "--seconds", "1"]);
    job.env("PURLIN_CACHE", scratch.path())
}

fn cached(scratch: &Scratch) -> Machine {
    Machine::cached(scratch.path(), &cpu_model()).unwrap().unwrap()
}

#[test]
fn prints_the_roofs_that_it_caches_in_place_of_a_damaged_file() {
    let scratch = Scratch::new();
    let file = Machine::cache_file(scratch.path(), &cpu_model());
    fs::create_dir(file.parent().unwrap()).unwrap();
    fs::write(&file, b"\xff\0").unwrap();
    let job = scratch.purlin(["machine", "--seconds", "1"]);
    let output = job.env("PURLIN_CACHE", scratch.path()).succeed();
    assert!(output.stderr.contains(&format!("{} is damaged", file.display())), "{output}");

    let machine = cached(&scratch);
    let all = std::thread::available_parallelism().unwrap().get();
    for name in ["fp64", "fp64-scalar", "fp64-128", "fp32", "fp32-scalar", "l1", "l2", "dram"] {
        assert!(machine.roof(name, all).is_some(), "no {name} in {machine:?}");
        let roof = machine.roof(name, 1).unwrap();
        let mut rows = output.stdout.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
        let row = rows.find(|row| row.first() == Some(&name)).unwrap();
        assert_eq!(row[1..3], [roof.unit.name(), &format!("{:.1}", roof.value)], "{output}");
    }
}

#[test]
fn a_measurement_on_one_cpu_keeps_the_roofs_for_more_threads() {
    let scratch = Scratch::new();
    let wide = Roof { name: "dram".into(), threads: 64, value: 321.5, unit: Unit::GbPerSecond };
    let conditions = vec![Conditions { threads: 64, cores: 64, busy: false }];
    let earlier = Machine { cpu_model: cpu_model(), roofs: vec![wide.clone()], conditions };
    earlier.store(scratch.path()).unwrap();
    let output = measure_on_one_cpu(&scratch).succeed();
    assert!(output.stdout.contains("for 64 threads"), "{output}");
    let machine = cached(&scratch);
    assert_eq!(machine.roof("dram", 64), Some(&wide));
    assert_eq!(machine.conditions.iter().map(|team| team.threads).collect::<Vec<_>>(), [1, 64]);
}

#[test]
fn a_busy_machine_earns_a_warning() {
    let scratch = Scratch::new();
    let mut rival = scratch.job(["sh", "-c", "echo started; while :; do :; done"]).start();
    rival.await_output("started", 1);
    let output = measure_on_one_cpu(&scratch).succeed();
    rival.kill_all();
    assert!(output.stderr.contains("other work was running"), "{output}");
    assert!(cached(&scratch).was_busy());
}

#[test]
fn the_roofs_are_printed_even_if_they_cannot_be_cached() {
    let scratch = Scratch::new();
    fs::write(scratch.join("roofs"), "in the way").unwrap();
    let output = measure_on_one_cpu(&scratch).succeed();
    assert!(output.stderr.contains("no place for the roofs"), "{output}");
    assert!(output.stdout.contains("dram") && !output.stdout.contains("Saved"), "{output}");
}

#[test]
fn a_senseless_duration_is_refused() {
    for seconds in ["0", "-1", "soon"] {
        let output = Scratch::new().purlin(["machine", "--seconds", seconds]).run().expect_code(2);
        assert!(output.stderr.contains("--seconds"), "{output}");
    }
}
