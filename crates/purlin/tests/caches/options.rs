//! `--cache-sim` and `--caches`.

use std::fs;

use purlin_format::caches::{CacheSim, Geometry};

use super::{SMALL, dram_share, processes, roofline, sweep_groups, sweeps};
use crate::support::Scratch;

#[test]
fn nonsense_gets_one_message_and_starts_nothing() {
    let scratch = Scratch::new();
    for (flag, variable, value, wanted) in [
        ("--cache-sim", "PURLIN_CACHE_SIM", "some", "off, sampled or full"),
        ("--caches", "PURLIN_CACHES", "L1=32K:8", "two or three levels"),
        ("--caches", "PURLIN_CACHES", "L1=32K:0,L2=1M:8", "1 to 64 ways"),
    ] {
        let by_flag = roofline(&scratch, &[flag, value], ["true"]);
        let by_variable = roofline(&scratch, &[], ["true"]).env(variable, value);
        for (job, name) in [(by_flag, flag), (by_variable, variable)] {
            let said = job.run().expect_code(2).stderr;
            assert!(said.contains(name) && said.matches(wanted).count() == 1, "{said}");
        }
    }
    assert_eq!(scratch.names(), [""; 0]);
}

#[test]
fn the_geometry_is_the_kernels_unless_one_is_chosen() {
    let scratch = Scratch::new();
    roofline(&scratch, &["--cache-sim", "full"], ["true"]).succeed();
    let caches = processes(&scratch).remove(0).caches;
    let Ok(size) = fs::read_to_string("/sys/devices/system/cpu/cpu0/cache/index2/size") else {
        return eprintln!("skipped: the kernel does not describe the caches");
    };
    let caches = caches.unwrap();
    assert_eq!(format!("{}K\n", caches.geometry.l2.bytes / 1024), size);
    assert_eq!((caches.mode, caches.is_chosen), (CacheSim::Full, false));

    let scratch = Scratch::new();
    let job = roofline(&scratch, &["--cache-sim", "off"], ["true"]);
    job.env("PURLIN_CACHE_SIM", "full").succeed();
    assert!(processes(&scratch)[0].caches.is_none());
}

#[test]
fn an_array_misses_just_the_last_levels_that_are_too_small_for_it() {
    // The sets of the first two are no power of two, and the last two have no L3.
    for (geometry, misses) in [
        ("L1=6K:4,L2=80K:10,L3=990K:11", false),
        ("L1=6K:4,L2=80K:10,L3=660K:11", true),
        ("L1=8K:2,L2=1M:8,line=32", false),
        ("L1=8K:2,L2=512K:8,line=32", true),
    ] {
        let scratch = Scratch::new();
        let job = roofline(&scratch, &["--caches", geometry], sweeps("one", 768, 40));
        job.env("PURLIN_CACHE_SIM", "full").env("PURLIN_CACHES", SMALL).succeed();
        let process = processes(&scratch).remove(0);
        let caches = process.caches.as_ref().unwrap();
        assert_eq!((Some(caches.geometry), caches.is_chosen), (Geometry::parse(geometry), true));
        let expected = if misses { 1.0 } else { 1.0 / 40.0 };
        assert!((dram_share(&process) / expected - 1.0).abs() < 0.01, "{geometry}");
    }
}

#[test]
fn a_killed_job_keeps_its_measurements() {
    let scratch = Scratch::new();
    let options = ["--cache-sim", "full", "--caches", SMALL];
    roofline(&scratch, &options, sweeps("one", 2048, 40)).env("KILL", "1").run();
    let fills = sweep_groups(&processes(&scratch)[0])[0].dram.fills;
    assert!((39 * 32768..=40 * 32768).contains(&fills), "{fills}");
}

#[test]
fn bursts_need_no_samples_and_leave_most_of_the_run_alone() {
    let scratch = Scratch::new();
    let options = ["--cache-sim", "sampled", "--no-sample", "--caches", SMALL];
    roofline(&scratch, &options, sweeps("one", 2048, 15_000)).succeed();
    let process = processes(&scratch).remove(0);
    assert!(dram_share(&process) > 0.99);
    let groups = sweep_groups(&process);
    assert!(groups.iter().filter(|lines| lines.runs > 0).count() > 1, "{groups:?}");
    let [runs, doubtful] = groups.iter().fold([0, 0], |[runs, doubtful], lines| {
        [runs + lines.runs, doubtful + lines.doubtful_misses + lines.doubtful_hits]
    });
    assert!(runs < 15_000 * 32768 / 4 && doubtful < runs / 100, "{groups:?}");
    assert!(scratch.table("run", "hotspots").is_empty());
}
