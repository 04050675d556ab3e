//! A run, exported as OTF2 and imported again, has the tables that it had.

use std::path::Path;

use super::{import, lines, sorted};
use crate::recorder::timeline::Timeline;
use crate::support::{Mpi, Run, Scratch, Table, compile, wait_until};
use crate::words;

const WHOLE: &[&str] = &["--trace", "--no-throttle"];

/// Each table's exact columns, and its times.
const TABLES: &[(&str, &str, &str)] = &[
    ("processes", "process parent job host pid rank command cpus peak_rss_bytes ending", "wall_s"),
    ("regions", "process thread region group file line calls", "inclusive_s exclusive_s"),
    ("calltree", "process thread path calls", "inclusive_s exclusive_s"),
    (
        "mpi-sites",
        "rank site call function file line calls bytes_sent io_bytes rma_bytes",
        "time_s",
    ),
    ("mpi-ranks", "job rank calls bytes_sent", "mpi_s"),
    ("messages", "job sender receiver messages bytes", ""),
    ("pending", "rank thread call file line", "since_s"),
    ("counters", "process thread counter unit group value", "time_s"),
    ("markers", "process thread kind name text", "time_s"),
    ("io", "process path reads bytes_read writes bytes_written", ""),
];

fn round_trip(scratch: &Scratch, original: &Path) -> Run {
    scratch.purlin(words!["export", original, "--format", "otf2", "-o", "otf2"]).succeed();
    let run = import(scratch, "otf2/traces.otf2");
    for (name, exact, times) in TABLES {
        let tables = [original, &run.directory].map(|directory| Table::read(directory, name));
        let [before, after] = tables.each_ref().map(|table| sorted(lines(table, exact)));
        assert_eq!(after, before, "{name} of {}", original.display());
        for column in times.split_whitespace() {
            let [before, after] = tables.each_ref().map(|table| {
                let mut rows = Vec::from_iter(lines(table, exact).into_iter().zip(table.iter()));
                rows.sort_by(|a, b| a.0.cmp(&b.0));
                Vec::from_iter(rows.into_iter().map(|(key, row)| (key, row[column].as_f64())))
            });
            // Totals use the clock's mean rate, and events the rate of their moment.
            for ((key, before), (_, after)) in before.into_iter().zip(after) {
                let [before, after] = [before, after].map(|time| time.unwrap_or(-1.0));
                let is_close = (after - before).abs() <= 2e-5 + 0.01 * before.abs();
                assert!(is_close, "{name}.{column} of {key}: {before} became {after}");
            }
        }
    }
    run
}

fn whole_mpi_run(ranks: usize, name: &str) -> Timeline {
    let (scratch, mpi) = (Scratch::new(), Mpi::mpich());
    let original = scratch.measure(&["--trace"], mpi.launch(ranks, mpi.compile(name, &[])));
    let run = round_trip(&scratch, &original.directory);
    let [before, after] = [&original, &run].map(|run| Timeline::read(&run.directory));
    // OTF2 does not say which message a matched probe took. Those of tag 10 are taken out of turn.
    let [sends, receives] = [&after.sends, &after.receives]
        .map(|all| Vec::from_iter(all.iter().filter(|((channel, _), _)| channel.tag != 10)));
    assert_eq!(sends, receives);
    assert_eq!(after.sends.len(), before.sends.len());
    assert_eq!(after.calls(), before.calls());
    after
}

#[test]
fn messages_and_folded_polls() {
    whole_mpi_run(2, "point_to_point.c");
    let folded = whole_mpi_run(2, "polling.c").folded;
    assert_eq!(folded[&(0, "MPI_Testany".into())], [20_000]);
}

#[test]
fn collectives_and_intercommunicators() {
    whole_mpi_run(3, "collectives.c");
    whole_mpi_run(3, "intercommunicators.c");
}

#[test]
fn windows_and_mpi_files() {
    whole_mpi_run(2, "one_sided.c");
    whole_mpi_run(2, "file_io.c");
}

#[test]
fn children_teams_coroutines_and_files() {
    let coroutines = compile("compiler/coroutines.c", &["-finstrument-functions", "-pthread"]);
    for command in [
        words![compile("threads/processes.c", &[])],
        words![compile("import/team_and_file.c", &["-fopenmp"])],
        words![coroutines, "3", "heap"],
    ] {
        let scratch = Scratch::new();
        round_trip(&scratch, &scratch.measure(&[WHOLE, &["--io"]].concat(), command).directory);
    }
}

#[test]
fn counters_markers_and_the_programs_own_messages() {
    let scratch = Scratch::new();
    let source = crate::support::source("export/otf2_annotations.c");
    scratch.purlin(words!["vtcc", "-vt:inst", "manual", "-DVTRACE", source, "-o", "app"]).succeed();
    let run = round_trip(&scratch, &scratch.measure(WHOLE, ["./app"]).directory);
    assert!(!run.table("counters").is_empty() && !run.table("markers").is_empty());
}

#[test]
fn a_killed_job_keeps_its_pending_calls() {
    let (scratch, mpi) = (Scratch::new(), Mpi::mpich());
    let command = [mpi.launch(2, mpi.compile("bad_endings.c", &[])), words!["hang"]].concat();
    let mut job = scratch.purlin(["run", "--trace", "-o", "run", "--"]).args(command).start();
    job.await_output("ready", 2);
    let waits = ["0 MPI_Recv", "1 MPI_Barrier"];
    wait_until("both ranks wait", || lines(&scratch.table("run", "pending"), "rank call") == waits);
    job.kill_all();
    let run = round_trip(&scratch, &scratch.join("run"));
    assert_eq!(lines(&run.table("pending"), "rank call"), waits);
    assert_eq!(run.table("warnings").with("kind", "no-finalize").len(), 2);
}
