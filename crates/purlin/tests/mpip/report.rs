//! The report's sections, columns and formulas.

use super::{RUN, job, printed};
use crate::support::{Scratch, line_of};

const PROGRAM: &str = "profile/sections.c";

fn measured(program: &str, arguments: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    job(&scratch, program).args(arguments).succeed();
    scratch
}

#[track_caller]
fn assert_close(printed: f64, exact: f64) {
    assert!((printed - exact).abs() <= 0.006 + 0.006 * exact, "{printed} is not {exact}");
}

#[test]
fn the_verbose_report_has_mpips_sections_and_columns() {
    let report = printed(&measured("sections.c", &[]), "mpip");
    assert_eq!(
        report.titles(),
        [
            "MPI Time (seconds)",
            "Callsites: 12",
            "Aggregate Time (top twenty, descending, milliseconds)",
            "Aggregate Sent Message Size (top twenty, descending, bytes)",
            "Aggregate Collective Time (top twenty, descending)",
            "Aggregate Point-To-Point Sent (top twenty, descending)",
            "Aggregate I/O Size (top twenty, descending, bytes)",
            "Aggregate RMA Origin Size (top twenty, descending, bytes)",
            "Callsite Time statistics (all, milliseconds): 22",
            "Callsite Message Sent statistics (all, sent bytes)",
            "Callsite I/O statistics (all, I/O bytes)",
            "Callsite RMA statistics (all, origin bytes)",
            "End of Report",
        ]
    );
    assert!(report.0.starts_with("@ mpiP\n@ Command : /"), "{}", report.0);
    assert!(report.0.contains("\n@ MPIP env var             : [null]\n"));
    assert_eq!(report.0.matches("\n@ MPI Task Assignment      : ").count(), 2);

    let send = line_of(PROGRAM, "MPI_Send");
    assert_eq!(
        report.lines("Callsites")[..2],
        [
            " ID Lev File/Address        Line Parent_Funct             MPI_Call",
            &format!("  1   0 sections.c         {send:5} exchange                 Send"),
        ]
    );
    assert_eq!(
        report.lines("Aggregate Sent"),
        [
            "Call                 Site      Count      Total       Avrg  Sent%",
            "Send                    1         20      1e+04        500  93.98",
            "Allreduce               3         20        640         32   6.02",
        ]
    );
    assert_eq!(
        report.lines("Aggregate Point-To-Point"),
        [
            "Call                 MPI Sent %             Comm Size             Data Size",
            "Send                       75.2          0 -        7        512 -     1023",
            "Send                       18.8          0 -        7        128 -      255",
        ]
    );
    assert_eq!(
        report.lines("Callsite Message Sent"),
        [
            "Name              Site Rank   Count       Max      Mean       Min       Sum",
            "Allreduce            3    0      10        32        32        32       320",
            "Allreduce            3    1      10        32        32        32       320",
            "Allreduce            3    *      20        32        32        32       640",
            "",
            "Send                 1    0      20       800       500       200     1e+04",
            "Send                 1    *      20       800       500       200     1e+04",
        ]
    );
    assert_eq!(
        report.row("Aggregate Collective", &["Allreduce"])[1..],
        ["0", "-", "7", "32", "-", "63"]
    );
    assert_eq!(
        report.row("Aggregate Collective", &["Barrier"])[1..],
        ["0", "-", "7", "0", "-", "7"]
    );
    assert_eq!(
        report.numbers("Callsite I/O", &["File_write_at", "6", "*"]),
        [2.0, 2000.0, 1500.0, 1000.0, 3000.0]
    );
    assert_eq!(
        report.numbers("Callsite RMA", &["Put", "10", "*"]),
        [4.0, 128.0, 96.0, 64.0, 384.0]
    );
    assert_eq!(report.calls("Barrier"), 4.0, "two calls on one line are one site");
}

#[test]
fn the_concise_report_describes_totals_of_ranks() {
    let report = printed(&measured("sections.c", &[]), "mpip-concise");
    let titles = report.titles();
    assert_eq!(titles[0], "Task Time Statistics (seconds)");
    assert_eq!(
        titles[7..],
        [
            "Callsites: 12",
            "Callsite Time statistics (all callsites, milliseconds): 12",
            "Callsite Message Sent statistics (all callsites, sent bytes): 2",
            "Callsite I/O statistics (all callsites, bytes): 1",
            "Callsite RMA Target statistics (all callsites, bytes): 1",
            "End of Report",
        ]
    );
    assert_eq!(
        report.lines("Callsite I/O"),
        [
            "Name              Site   Tasks       Max      Mean       Min MaxRnk MinRnk",
            "File_write_at        6       2      2000      1500      1000      1      0",
        ]
    );
    assert!(!report.0.contains("Task Assignment"));
}

#[test]
fn times_follow_mpips_formulas_and_agree_with_the_tables() {
    let scratch = measured("scripted.c", &["blbs"]);
    let (sites, ranks) = (scratch.table(RUN, "mpi-sites"), scratch.table(RUN, "mpi-ranks"));
    let [first, second] = [0, 1]
        .map(|rank| sites.with("call", "MPI_Barrier").with("rank", rank).only().real("time_s"));
    assert!(second > 0.3, "rank 1 waits while rank 0 sleeps: {sites:?}");
    let in_share = sites.filter(|row| !["MPI_Init", "MPI_Finalize"].contains(&row.text("call")));
    let mpi_s: f64 = in_share.iter().map(|row| row.real("time_s")).sum();
    let app_s: f64 = ranks.iter().map(|row| row.real("app_s")).sum();

    let report = printed(&scratch, "mpip");
    let barrier_s = first + second;
    let cov = (second - first).abs() / 2f64.sqrt() / (barrier_s / 2.0);
    let rows = [
        (report.numbers("MPI Time", &["*"]), vec![app_s, mpi_s, 100.0 * mpi_s / app_s]),
        (
            report.numbers("Aggregate Time", &["Barrier", "1"]),
            vec![1e3 * barrier_s, 100.0 * barrier_s / app_s, 100.0 * barrier_s / mpi_s, 4.0, cov],
        ),
        (
            report.numbers("Callsite Time", &["Barrier", "1", "1"])[4..].to_vec(),
            ["app_s", "mpi_s"].map(|whole| 100.0 * second / ranks[1].real(whole)).to_vec(),
        ),
        (
            printed(&scratch, "mpip-concise").numbers("Task Time", &["Aggregate"]),
            vec![app_s, mpi_s, 100.0 * mpi_s / app_s],
        ),
    ];
    for (found, expected) in rows {
        assert_eq!(found.len(), expected.len());
        found.into_iter().zip(expected).for_each(|(found, expected)| assert_close(found, expected));
    }
    assert!(!report.0.contains("Finalize"));
}

#[test]
fn a_run_without_mpi_has_no_report() {
    let scratch = Scratch::new();
    scratch.purlin(["run", "-q", "-o", RUN, "--", "true"]).succeed();
    let output = scratch.purlin(["report", "--format", "mpip", "-o", "out"]).run().expect_code(1);
    assert!(output.stderr.contains("started MPI") && !scratch.join("out").exists(), "{output}");
}
