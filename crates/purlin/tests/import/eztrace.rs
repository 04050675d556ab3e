//! Traces from Debian's EZTrace, against `otf2-print` and against Purlin's own run.

use std::collections::BTreeMap;

use super::{assert_all_commands_work, import, lines, sorted};
use crate::recorder::timeline::Timeline;
use crate::support::{Mpi, Scratch, compile, require_program};
use crate::words;

const ANCHOR: &str = "trace/eztrace_log.otf2";

/// EZTrace names its folder after the program.
fn anchor(scratch: &Scratch) -> String {
    let folder = scratch.names().into_iter().find(|name| name.ends_with("_trace")).unwrap();
    std::fs::rename(scratch.join(folder), scratch.join("trace")).unwrap();
    ANCHOR.into()
}

/// Calls and nanoseconds by region.
fn printed(scratch: &Scratch) -> BTreeMap<String, (u64, i64)> {
    let printer = require_program("otf2-print", "otf2-tools");
    let mut sums = BTreeMap::<_, (u64, i64)>::new();
    for line in scratch.job(words![printer, ANCHOR]).succeed().stdout.lines() {
        let words = Vec::from_iter(line.split_whitespace());
        if let [kind @ ("ENTER" | "LEAVE"), _, time, ..] = words[..] {
            let sum = sums.entry(line.split('"').nth(1).unwrap().to_owned()).or_default();
            sum.0 += u64::from(kind == "ENTER");
            sum.1 += time.parse::<i64>().unwrap() * if kind == "ENTER" { -1 } else { 1 };
        }
    }
    sums
}

fn assert_regions_as_printed(scratch: &Scratch, run: &crate::support::Run) {
    let totals = run.table("region-totals");
    let totals = totals.iter().map(|row| {
        let time = (row.real("inclusive_s") * 1e9).round() as i64;
        (row.text("region").to_owned(), (row.int("calls"), time))
    });
    let [mut totals, mut printed] = [BTreeMap::from_iter(totals), printed(scratch)];
    // It overlaps the end of the region around it.
    for sums in [&mut totals, &mut printed] {
        sums.get_mut("EZTrace finalize").unwrap().1 = 0;
    }
    assert_eq!(totals, printed);
}

#[test]
fn an_mpi_job_gives_the_figures_of_purlins_own_run() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let (eztrace, program) = (require_program("eztrace", "eztrace"), mpi.compile("ring.c", &[]));
    scratch.job(mpi.launch(3, eztrace)).args(words!["-t", "openmpi", &program, "25"]).succeed();
    let run = import(&scratch, anchor(&scratch));
    assert_regions_as_printed(&scratch, &run);
    Timeline::read(&run.directory).assert_whole(&run);
    // Each of EZTrace's ranks has a clock of its own, which does not hinder the pairing.
    let is_unpaired = |kind: &str| ["unmatched", "partial-waits"].contains(&kind);
    assert!(run.table("warnings").iter().all(|row| !is_unpaired(row.text("kind"))));

    let own = scratch.measure(&[], [mpi.launch(3, &program), words!["25"]].concat());
    assert_eq!(run.table("messages"), own.table("messages"));
    let [imported, own] = [&run, &own].map(|run| {
        let calls = run.table("mpi-calls").filter(|row| row.int("calls") == 75);
        sorted(lines(&calls, "call bytes_sent"))
    });
    assert_eq!(imported, ["MPI_Allreduce 2400", "MPI_Recv 0", "MPI_Send 60000"]);
    assert_eq!(imported, own);
    let unknown = lines(&run.table("processes"), "rank host pid peak_rss_bytes ending");
    assert_eq!(unknown, ["0  - - unknown", "1  - - unknown", "2  - - unknown"]);
    assert_eq!(lines(&run.table("jobs"), "ranks hosts"), ["3 -"]);
    assert_eq!(run.table("warnings").filter(|row| row.text("kind").contains("final")).len(), 0);
    let report = scratch.purlin(words!["report", &run.directory, "--format", "mpip"]).succeed();
    assert!(report.stdout.contains("@ Start time               : unknown"), "{report}");
    assert_all_commands_work(&scratch, &run);
}

#[test]
fn threads_and_files_need_no_mpi() {
    let (scratch, eztrace) = (Scratch::new(), require_program("eztrace", "eztrace"));
    let program = compile("import/team_and_file.c", &["-fopenmp"]);
    scratch.job(words![eztrace, "-t", "posixio openmp", program]).succeed();
    let run = import(&scratch, anchor(&scratch));
    assert_regions_as_printed(&scratch, &run);
    assert_eq!(lines(&run.table("processes"), "rank"), ["-"]);
    let file = run.table("io").with("path", "data");
    assert_eq!(lines(&file, "opens writes bytes_written reads bytes_read"), ["1 1 5 1 5"]);
    let parallel = run.table("regions").with("region", "OpenMP Parallel");
    assert_eq!(lines(&parallel, "thread group calls"), ["0 OMP 3", "1 OMP 3"]);
}
