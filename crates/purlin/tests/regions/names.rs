//! How functions get their names, files, lines and groups.

use std::fs;

use super::{HOOKS, TREE, tree};
use crate::support::{Mpi, Scratch, line_of};
use crate::words;

#[test]
fn a_function_has_the_line_of_its_name_and_namesakes_stay_apart() {
    for flags in [&[][..], &["-O3", "-no-pie", "-gdwarf-4", "-gz"]] {
        let scratch = Scratch::new();
        let regions = scratch.measure(&[], [tree(flags)]).table("regions");
        let nap = regions.with("region", "nap").only();
        assert!(nap.text("file").ends_with(TREE), "{nap:?}");
        assert_eq!(nap.int("line"), line_of(TREE, "nap(int milliseconds)"));
        for (file, calls) in [("tree.c", 3), ("namesake.c", 2)] {
            let helpers = regions.with("region", "helper");
            let helper = helpers.filter(|row| row.text("file").ends_with(file)).only();
            assert_eq!(helper.int("calls"), calls);
        }
    }
}

#[test]
fn stored_names_outlive_the_binary_and_another_build_gives_none() {
    let scratch = Scratch::new();
    fs::copy(tree(&[]), scratch.join("app")).unwrap();
    let [analyzed, late] = [(); 2].map(|()| scratch.measure(&[], ["./app"]));
    scratch.purlin(words!["analyze", analyzed.directory]).succeed();
    fs::copy(tree(&["-O0"]), scratch.join("app")).unwrap();

    assert_eq!(analyzed.table("regions").with("region", "nap").sum("calls"), 2);
    assert_eq!(analyzed.table("warnings").with("kind", "stale-binary").len(), 0);
    let nameless = late.table("regions");
    assert_eq!(nameless.len(), analyzed.table("regions").len());
    for row in nameless.iter() {
        assert!(row.text("region").starts_with("app+0x") && row["line"].is_null(), "{row:?}");
    }
    assert_eq!(late.table("warnings").with("kind", "stale-binary").len(), 1);
}

#[test]
fn a_stripped_function_is_an_address_that_nm_confirms() {
    let scratch = Scratch::new();
    let program = tree(&["-rdynamic"]);
    scratch.job(words!["strip", "-o", "app", program]).succeed();
    let regions = scratch.measure(&[], ["./app"]).table("regions");
    assert_eq!(regions.with("region", "nap").sum("calls"), 2);
    let symbols = scratch.job(words!["nm", program]).succeed().stdout;
    let helpers = symbols.lines().filter_map(|line| line.strip_suffix(" t helper"));
    let names = helpers.map(|address| format!("app+0x{}", address.trim_start_matches('0')));
    let mut calls = Vec::from_iter(names.map(|name| regions.with("region", name).sum("calls")));
    calls.sort();
    assert_eq!(calls, [2, 3]);
}

#[test]
fn a_group_file_moves_regions_and_leaves_the_mpi_tables_alone() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    fs::write(scratch.join("groups"), "waiting=MPI_Barrier\nMPI=sync*\n").unwrap();
    let job = mpi.launch(2, mpi.compile("regions/with_mpi.c", &[HOOKS]));
    let run = scratch.purlin(["run", "-q", "-o", "run", "--"]).args(job);
    run.env("VT_GROUPS_SPEC", "groups").succeed();
    fs::remove_file(scratch.join("groups")).unwrap();

    let regions = scratch.table("run", "regions").with("rank", 0);
    let group = |name: &str| regions.with("region", name).only().text("group").to_owned();
    assert_eq!(
        ["MPI_Barrier", "synchronise", "main"].map(group),
        ["waiting", "MPI", "Application"]
    );
    let calls = scratch.table("run", "mpi-calls");
    assert_eq!(calls.with("call", "MPI_Barrier").sum("calls"), 2);
    assert_eq!(calls.with("call", "synchronise").len(), 0);
}
