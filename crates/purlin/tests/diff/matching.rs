//! Functions, regions and sites are found again in another build.

use std::fs;

use super::{DENSE, assert_near, diff, rows, text};
use crate::support::{Mpi, Scratch, compile, line_of};
use crate::words;

const PHASES: &str = "diff/phases.c";

#[test]
fn planted_changes_are_found_in_a_renamed_build_with_shifted_lines_and_clones() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let (old, new) = (scratch.join("old"), scratch.join("new"));
    fs::copy(mpi.compile(PHASES, &[]), &old).unwrap();
    fs::copy(mpi.compile(PHASES, &["-DEDITED", "-O2", "-fipa-cp-clone", "-fno-ipa-icf"]), &new)
        .unwrap();
    let symbols = scratch.job(words!["nm", new]).succeed().stdout;
    assert!(symbols.contains("growing.constprop"), "{symbols}");
    // The summary stores the names.
    scratch.purlin(["run", "-o", "a"]).args(DENSE).args(["--"]).args(mpi.launch(1, &old)).succeed();
    fs::remove_file(old).unwrap();
    let b = scratch.measure(&DENSE, mpi.launch(1, &new));

    let all = rows(&scratch, "a", &b);
    let functions = all.with("scope", "function");
    let changed = functions.filter(|row| !["noise", "same"].contains(&row.text("status")));
    assert_eq!((changed.len(), changed[0].text("name")), (3, "growing"), "{functions:?}");
    for (name, status, change) in
        [("growing", "changed", 0.5), ("added", "new", 0.3), ("removed", "gone", -0.3)]
    {
        let row = changed.with("name", name).only();
        assert_eq!(row.text("status"), status);
        assert_near(row.real("change"), change, 0.1);
    }
    assert_near(functions.with("name", "steady").only().real("b"), 0.3, 0.1);

    let calls = all.with("scope", "site").with("metric", "calls");
    let shift = 116 - line_of(PHASES, "#line");
    for (mark, expected) in
        [("/* first */", (10, 10, "same")), ("/* second */", (20, 50, "changed"))]
    {
        let row = calls.with("line_a", line_of(PHASES, mark)).only();
        assert_eq!((row.int("a"), row.int("b"), row.text("status")), expected);
        assert_eq!((row.text("name"), row.int("line_b")), ("reduce", row.int("line_a") + shift));
    }
    assert_eq!(calls.with("call", "MPI_Barrier").only().text("status"), "new");

    let text = text(&scratch, "a", &b);
    assert!(text.contains("growing phases.c") && text.contains("+30 calls, +480 B"), "{text}");
    assert!(!text.contains("steady") && !text.contains("Note"), "{text}");
}

#[test]
fn code_without_names_is_compared_as_a_whole_and_lost_names_are_explained() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let app = scratch.join("app");
    let measure = |flags: &[&str]| {
        _ = fs::remove_file(&app);
        fs::copy(mpi.compile("diff/counts.c", flags), &app).unwrap();
        scratch.measure(&[], mpi.launch(2, &app))
    };
    let sends = |a, b| {
        let row = rows(&scratch, a, b).with("call", "MPI_Send").with("metric", "calls").only();
        (row.text("name").to_owned(), row.int("a"), row.int("b"))
    };
    let lost = measure(&[]);
    let named = measure(&["-DMESSAGES=110"]);
    assert_eq!(sends(&lost, &named), ("[unnamed in app]".into(), 100, 110));
    let said = text(&scratch, &lost, &named);
    assert!(said.contains("A has lost its names") && said.contains("purlin analyze"), "{said}");

    let stripped = measure(&["-s"]);
    assert_eq!(sends(&named, &stripped), ("[unnamed in app]".into(), 110, 100));
    assert!(text(&scratch, &named, &stripped).contains("app has no symbols in B"));
    assert!(sends(&stripped, &stripped).0.starts_with("app+0x"));
}

#[test]
fn regions_are_compared_by_time_and_calls_in_every_format() {
    let (scratch, nap) = (Scratch::new(), compile("diff/nap.c", &["-finstrument-functions"]));
    let [a, b] =
        [["50", "7"], ["450", "9"]].map(|[ms, calls]| scratch.measure(&[], words![nap, ms, calls]));
    let regions = rows(&scratch, &a, &b).with("scope", "region");
    let napped =
        [&a, &b].map(|run| run.table("regions").with("region", "nap").only().real("exclusive_s"));
    assert_eq!((regions[0].text("name"), regions[0].text("status")), ("nap", "changed"));
    assert_near(regions[0].real("change"), napped[1] - napped[0], 1e-6);
    assert_eq!(regions.with("name", "tick").with("metric", "calls").only().int("change"), 2);

    diff(&scratch, &a, &b).args(["-o", "out.csv"]).succeed();
    let csv = fs::read_to_string(scratch.join("out.csv")).unwrap();
    assert!(csv.starts_with("scope,metric,name,call,a,b,change,"), "{csv}");
    assert!(csv.contains("\nregion,calls,tick,,7,9,2,"), "{csv}");
    assert!(text(&scratch, &a, &a).contains("No change beyond noise in:"));
}
