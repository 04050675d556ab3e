//! The `MPIP` variable, and the file that appears when it is set.

use std::fs;

use super::{RUN, Report, file_names, files, job};
use crate::support::{Mpi, PURLIN, Scratch, source};

fn only_file(scratch: &Scratch) -> Report {
    let mut found = files(scratch);
    assert_eq!(found.len(), 1, "{:?}", scratch.names());
    found.remove(0)
}

fn report_with(flags: &str) -> Report {
    let scratch = Scratch::new();
    job(&scratch, "sections.c").env("MPIP", flags).succeed();
    only_file(&scratch)
}

#[test]
fn the_file_appears_under_mpips_name_without_a_command() {
    for mpi in Mpi::debian() {
        let scratch = Scratch::new();
        let output = scratch
            .job(mpi.launch(2, "env"))
            .args([format!("LD_PRELOAD={}", scratch.runtime_library().display())])
            .args([mpi.compile("ring.c", &[])])
            .env("MPIP", "")
            .env("PURLIN_OUTPUT", RUN)
            .env("PURLIN_EXE", PURLIN)
            .succeed();
        let pid = scratch.table(RUN, "processes").with("rank", 0).only().int("pid");
        let name = format!("ring.2.{pid}.1.mpiP");
        assert_eq!(file_names(&scratch), [name.as_str()], "{output}");
        assert!(
            output.stderr.contains(&format!("mpiP: Storing mpiP output in [./{name}].")),
            "{output}"
        );
        assert_eq!(output.stdout, "ok 20\n");
        let report = only_file(&scratch);
        assert_eq!(report.calls("Allreduce"), 20.0);
        assert!(!report.has("Aggregate Collective") && !report.has("Aggregate Point"));

        scratch.purlin(["finish", RUN]).succeed();
        assert_eq!(file_names(&scratch), [name], "it is written once");
    }
}

#[test]
fn there_is_no_file_without_the_variable_or_with_z() {
    let scratch = Scratch::new();
    job(&scratch, "scripted.c").args(["b"]).succeed();
    job(&scratch, "scripted.c").args(["b"]).env("MPIP", "-z").succeed();
    assert_eq!(scratch.names(), ["run.2.purlin", RUN]);
}

#[test]
fn a_job_that_never_finalizes_still_gets_its_report() {
    let scratch = Scratch::new();
    job(&scratch, "scripted.c").args(["bbbw"]).env("MPIP", "").run();
    assert_eq!(only_file(&scratch).calls("Barrier"), 6.0);
}

#[test]
fn v_writes_a_concise_report_and_then_a_verbose_one() {
    let scratch = Scratch::new();
    job(&scratch, "scripted.c").args(["b"]).env("MPIP", "-v").succeed();
    let first_titles: Vec<_> =
        files(&scratch).iter().map(|report| report.titles()[0].to_owned()).collect();
    assert_eq!(first_titles, ["Task Time Statistics (seconds)", "MPI Time (seconds)"]);
}

#[test]
fn flags_shape_the_report() {
    let report = report_with("-e,-n -k2 -yp -m 512 -t 99.99 -l");
    assert!(
        report.0.contains(": -e,-n -k2 -yp -m 512 -t 99.99 -l\n")
            && report.0.contains(": Collective\n")
    );
    assert_eq!(report.row("Aggregate Sent", &["Allreduce"])[2..4], ["640.000", "32.000"]);
    assert!(
        report.0.contains(
            "\nTotal send/collective operation calls >= 512 bytes : 10 of 40 operations\n-"
        )
    );
    assert!(
        report.has("Aggregate Collective")
            && report.has("Aggregate Point")
            && report.has("Callsites: 14")
    );
    let path = source("profile/sections.c");
    let caller = report.row("Callsites", &["1", "1"]);
    assert_eq!((caller[0], &caller[2..]), (path.to_str().unwrap(), &["main"][..]));
    let rows = report.lines("Callsite Time");
    assert!(rows[1..].iter().all(|row| row.is_empty() || row.contains(" * ")), "{rows:#?}");
}

#[test]
fn d_and_depth_0_drop_their_sections() {
    let report = report_with("-c -d");
    assert!(
        report.has("Task Time") && report.has("Aggregate Time") && !report.has("Callsite"),
        "{}",
        report.0
    );

    let report = report_with("-k 0");
    assert!(!report.has("Callsites") && !report.0.contains("COV"), "{}", report.0);
    assert_eq!(report.calls("Win_fence"), 6.0, "its two sites are one");
}

#[test]
fn f_names_the_folder_and_x_the_file_with_the_symbols() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    fs::create_dir(scratch.join("out")).unwrap();
    fs::copy(mpi.compile("ring.c", &[]), scratch.join("full")).unwrap();
    scratch.job(["strip", "full", "-o", "bare"]).succeed();
    scratch
        .purlin(["run", "-q", "--"])
        .args(mpi.launch(2, "./bare"))
        .env("MPIP", "-f out -x full")
        .succeed();
    let file = scratch.join("out").read_dir().unwrap().next().unwrap().unwrap();
    assert!(file.file_name().to_str().unwrap().starts_with("full.2."));
    assert_eq!(
        Report(fs::read_to_string(file.path()).unwrap()).row("Callsites", &["1", "0"])[0],
        "ring.c"
    );
}

#[test]
fn mistakes_warn_and_lose_no_report() {
    let scratch = Scratch::new();
    let output = job(&scratch, "scripted.c").args(["b"]).env("MPIP", "-q -f missing").succeed();
    assert_eq!(output.stderr.matches("-q is an unknown flag").count(), 1, "{output}");
    assert!(output.stderr.contains("cannot write mpiP's report in missing"), "{output}");
    assert_eq!(Report(output.stdout).calls("Barrier"), 2.0);
    assert_eq!(scratch.table(RUN, "warnings").only().text("kind"), "mpip-flag");
}

#[test]
fn the_variable_also_shapes_a_later_report() {
    let scratch = Scratch::new();
    job(&scratch, "scripted.c").args(["s"]).succeed();
    let report = Report(
        scratch.purlin(["report", "--format", "mpip"]).env("MPIP", "-d -p").succeed().stdout,
    );
    assert!(
        report.has("Aggregate Point")
            && !report.has("Aggregate Collective")
            && !report.has("Callsite")
    );
}
