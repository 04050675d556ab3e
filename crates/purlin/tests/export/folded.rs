//! Folded stacks, beside the tables and as FlameGraph reads them.

use std::collections::BTreeMap;

use super::samples::*;
use crate::support::{Run, Scratch, Table, require_file};
use crate::words;

fn stacks(scratch: &Scratch, run: &Run) -> BTreeMap<String, u64> {
    scratch.purlin(words!["export", run.directory, "--format", "folded", "-o", "out"]).succeed();
    let text = std::fs::read_to_string(scratch.join("out")).unwrap();
    let lines = text.lines().map(|line| line.rsplit_once(' ').unwrap());
    let stacks =
        BTreeMap::from_iter(lines.map(|(stack, count)| (stack.into(), count.parse().unwrap())));
    assert_eq!(stacks.len(), text.lines().count());
    stacks
}

#[track_caller]
fn assert_time(nanoseconds: u64, rows: &Table, column: &str) {
    let seconds: f64 = rows.iter().map(|row| row.real(column)).sum();
    assert!(
        (nanoseconds as f64 - seconds * 1e9).abs() <= rows.len() as f64,
        "{nanoseconds}: {rows:?}"
    );
}

#[test]
fn each_path_has_its_exclusive_time_over_all_ranks() {
    let scratch = Scratch::new();
    // Samples would divide a path's time among its callees.
    let (options, flags) = (["--no-sample"], ["-finstrument-functions"]);
    let run = on_two_ranks(&scratch, &options, "regions/with_mpi.c", &flags);
    let (stacks, tree) = (stacks(&scratch, &run), run.table("calltree"));
    assert!(stacks["main;synchronise"] >= 100_000_000, "{stacks:?}");
    assert!(stacks.contains_key("main;synchronise;MPI_Barrier"), "{stacks:?}");
    for row in tree.iter() {
        assert_time(stacks[row.text("path")], &tree.with("path", row.text("path")), "exclusive_s");
    }
    assert_eq!(2 * stacks.len(), tree.len());
}

#[test]
fn without_regions_mpi_calls_stand_on_their_sites() {
    let scratch = Scratch::new();
    let run = on_two_ranks(&scratch, &["--depth", "3"], "regions/with_mpi.c", &["-O0"]);
    let barriers = run.table("mpi-sites").with("call", "MPI_Barrier");
    assert_time(stacks(&scratch, &run)["main;synchronise;MPI_Barrier"], &barriers, "time_s");
}

#[test]
fn flamegraph_draws_every_name() {
    let scratch = Scratch::new();
    let run = scratch.measure(&[], [marked(&scratch, "export/awkward_texts.c")]);
    let stacks = stacks(&scratch, &run);
    let names = ["=1+1", r"bad\xff", "say \"a,b\"", "semi,colon", "step_1", r"two\nlines"];
    assert_eq!(Vec::from_iter(stacks.keys()), names);
    let tool =
        require_file("/usr/share/perl5/Devel/NYTProf/flamegraph.pl", "libdevel-nytprof-perl");
    let drawn = scratch.job(words!["perl", tool, "out"]).succeed();
    let total = format!("<title>all ({} samples", stacks.values().sum::<u64>());
    assert!(drawn.stdout.replace(',', "").contains(&total), "{drawn}");
    assert_eq!(drawn.stdout.matches("<title>").count(), names.len() + 1, "{drawn}");
}
