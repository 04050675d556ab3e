//! The misses of `full` against those of an independent simulator.

use std::ffi::OsString;
use std::fs;

use purlin_analysis::Analysis;
use purlin_format::caches::Level;
use purlin_format::read::Run;

use super::{RUN, Simulated, kernel, small};
use crate::support::{Scratch, require_program};

/// A function's misses of data in the first level and in the last. Cachegrind has only two.
fn cachegrind(command: &[OsString], name: &str, last: Level) -> [f64; 2] {
    let scratch = Scratch::new();
    let cache = |flag, level: Level| format!("--{flag}={},{},64", level.bytes, level.ways);
    let valgrind = scratch.job([require_program("valgrind", "valgrind")]);
    let options = ["--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=profile"];
    valgrind
        .args(options)
        .args([cache("D1", small().l1), cache("LL", last)])
        .args(command)
        .succeed();

    let profile = fs::read_to_string(scratch.join("profile")).unwrap();
    let (mut events, mut function, mut misses) = (Vec::new(), "", [0.0; 2]);
    for line in profile.lines() {
        if let Some(names) = line.strip_prefix("events:") {
            events = names.split_whitespace().collect();
        } else if let Some(next) = line.strip_prefix("fn=") {
            function = next;
        } else if function == name && line.starts_with(|first: char| first.is_ascii_digit()) {
            for (event, count) in events.iter().zip(line.split_whitespace().skip(1)) {
                if let Some(level) = ["D1m", "DLm"].iter().position(|it| event.starts_with(it)) {
                    misses[level] += count.parse::<f64>().unwrap();
                }
            }
        }
    }
    misses
}

/// A function's misses in L1, L2 and L3.
fn purlin(command: &[OsString], name: &str) -> [f64; 3] {
    let run = Simulated::new("full", command.to_vec());
    let analysis =
        Analysis::new(Run::open(&run.scratch.join(RUN)).unwrap(), Box::new(|_, _, _| ()));
    let names = &analysis.work().functions.list;
    let mut functions = analysis.measures().functions.iter();
    let traffic = functions.find(|(index, _)| *names[**index].name == *name).unwrap().1.traffic;
    let traffic = traffic.unwrap();
    [traffic.l2, traffic.l3.unwrap(), traffic.dram].map(|level| level.fill_bytes / 64.0)
}

#[test]
fn misses_are_within_5_percent_of_cachegrinds() {
    for (name, row_bytes) in [("jacobi", "12000"), ("transpose", "4800"), ("scatter", "8")] {
        let mut command = kernel(name, 2 * small().l3.bytes, "2");
        command.push(row_bytes.into());
        let [l1, l2] = cachegrind(&command, name, small().l2);
        let [_, l3] = cachegrind(&command, name, small().l3);
        let (ours, theirs) = (purlin(&command, name), [l1, l2, l3]);
        let is_near =
            ours.iter().zip(theirs).all(|(ours, theirs)| (ours / theirs - 1.0).abs() <= 0.05);
        assert!(is_near, "{name}: {ours:?}, and cachegrind {theirs:?}");
    }
}
