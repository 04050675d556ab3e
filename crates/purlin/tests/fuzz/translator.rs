//! Random programs, translated and native: the same results, and the instructions that
//! single-stepping counts.

use std::fs;
use std::ops::Range;

use super::assembly;
use crate::support::{Scratch, Table, rounds, source};
use crate::words;

const PROGRAMS_PER_FILE: u64 = 25;

/// Each mode, and how often it repeats each program: the first run has fresh translations, and
/// later ones linked code. It takes many to meet samples, and so bursts.
const MODES: [(&[&str], u64); 5] = [
    (&["roofline", "--cache-sim", "off"], 2),
    (&["roofline", "--cache-sim", "sampled"], 400),
    (&["roofline", "--cache-sim", "full"], 2),
    (&["run", "--functions", "*"], 2),
    (&["roofline", "--functions", "*", "--loops"], 2),
];

fn instructions_of(work: &Table, seed: u64) -> u64 {
    let prefix = format!("program_{seed}_");
    work.filter(|row| row.text("function").starts_with(&prefix)).sum("instructions")
}

fn check(seeds: Range<u64>, placement: &str) {
    let scratch = Scratch::new();
    fs::write(scratch.join("programs.s"), assembly::file(seeds.clone())).unwrap();
    let driver = source("fuzz/driver.c");
    scratch.job(words!["gcc", "-O2", placement, driver, "programs.s", "-o", "driver"]).succeed();
    let native = scratch.job(["./driver", "2"]).succeed();
    let stepped = scratch.job(["./driver", "1", "step"]).succeed();
    assert!(native.stdout == stepped.stdout, "the programs {seeds:?} are not deterministic");
    let steps = Vec::from_iter(stepped.stderr.lines().map(|line| line.parse::<u64>().unwrap()));
    assert!(steps.len() == seeds.clone().count() && !steps.contains(&0), "{stepped}");

    for (number, (mode, repeats)) in MODES.into_iter().enumerate() {
        let (directory, context) = (format!("run{number}"), format!("{mode:?} {placement}"));
        let command = ["-q", "-o", &directory, "--", "./driver", &repeats.to_string()];
        let output = scratch.purlin(mode).args(command).succeed();
        for (found, expected) in output.stdout.lines().zip(native.stdout.lines()) {
            assert_eq!(found, expected, "{context}, counted from seed {}", seeds.start);
        }
        assert_eq!((output.stdout.len(), &*output.stderr), (native.stdout.len(), ""), "{context}");
        if mode[0] == "roofline" {
            let work = scratch.table(&directory, "work");
            for (seed, steps) in seeds.clone().zip(&steps) {
                assert_eq!(instructions_of(&work, seed), steps * repeats, "seed {seed}, {context}");
            }
        }
    }
}

#[test]
fn random_programs_end_as_natively_and_are_counted_exactly() {
    use std::arch::is_x86_feature_detected as has;
    if !(has!("avx2") && has!("fma") && has!("bmi2") && has!("adx")) {
        return eprintln!("skipped: needs a CPU with AVX2, FMA, BMI2 and ADX");
    }
    for file in 0..rounds(50).div_ceil(PROGRAMS_PER_FILE) {
        let first = file * PROGRAMS_PER_FILE;
        check(first..first + PROGRAMS_PER_FILE, ["-pie", "-no-pie"][file as usize % 2]);
    }
}
