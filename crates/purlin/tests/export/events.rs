//! The table `events`.

use super::samples::*;
use crate::support::{Scratch, Table, compile};
use crate::words;

/// Each row as its cells, joined by `|`.
fn lines(table: &Table, columns: &str) -> Vec<String> {
    let line = |row: &crate::support::Row| {
        let cell = |column| row[column].as_str().map_or(row[column].to_string(), Into::into);
        columns.split(' ').map(cell).collect::<Vec<_>>().join("|")
    };
    table.iter().map(line).collect()
}

#[test]
fn messages_and_collectives_lie_within_their_calls() {
    let scratch = Scratch::new();
    let run = on_two_ranks(&scratch, &["--trace"], "ring.c", &[]);
    let events = run.table("events");
    let of = |rank: u64, kind| events.with("rank", rank).with("kind", kind);
    let columns = "region region_group depth peer tag bytes sequence request";
    let wanted = |call, peer| {
        Vec::from_iter((1..=10).map(|n| format!("{call}|MPI|1|{peer}|7|800|{n}|null")))
    };
    assert_eq!(lines(&of(0, "send"), columns), wanted("MPI_Send", 1));
    assert_eq!(lines(&of(1, "receive"), columns), wanted("MPI_Recv", 0));
    for (send, receive) in of(0, "send").iter().zip(of(1, "receive").iter()) {
        assert_eq!(send.text("communicator"), receive.text("communicator"));
        assert!(send.real("time_s") < receive.real("time_s"));
    }
    let sums = lines(&of(1, "collective"), "operation bytes bytes_received peer");
    assert_eq!(sums, ["MPI_Allreduce|32|32|null"; 10]);

    for site in run.table("mpi-sites").iter() {
        let left = of(site.int("rank"), "leave").with("site", site.int("site"));
        assert_eq!(left.sum("calls"), site.int("calls"));
        let time_s: f64 = left.iter().map(|row| row.real("inclusive_s")).sum();
        assert!((time_s - site.real("time_s")).abs() < 1e-6 + 0.01 * time_s, "{site:?}");
    }
    let own = events.with("rank", 1).with("thread", 0);
    assert!(own.iter().zip(0..).all(|(row, number)| row.int("event") == number));
}

#[test]
fn a_killed_runs_open_spans_are_marked_and_times_add_up() {
    let scratch = Scratch::new();
    let run = killed(&scratch, words![marked(&scratch, "export/stages.c"), "3", "kill"]);
    let left = run.table("events").with("kind", "leave");
    let open = left.filter(|row| row["ending"] != "returned");
    assert_eq!(
        lines(&open, "region depth calls ending"),
        ["last|2|1|unfinished", "all|1|1|unfinished"]
    );
    let own_s: f64 = left.iter().map(|row| row.real("exclusive_s")).sum();
    assert!((own_s - open[1].real("inclusive_s")).abs() < 1e-9);
}

#[test]
fn counters_markers_and_the_programs_own_messages_keep_their_values() {
    let scratch = Scratch::new();
    let events = scratch.measure(&["--trace"], [marked(&scratch, "user/api.c")]).table("events");
    let values = "signed|m|-9223372036854775808 unsigned|#|18446744073709551615 float|s|1.5 \
        double||0.1 double||-7.0";
    assert_eq!(lines(&events.with("kind", "counter"), "name unit value").join(" "), values);
    let markers = [
        "warning|diverged|100%s %n",
        "definition-comment|null|about the run",
        "comment|null|the end",
    ];
    assert_eq!(lines(&events.with("kind", "marker"), "operation name text"), markers);
    let messages = lines(&events.with("communicator", "pipeline"), "process kind tag bytes");
    assert_eq!(messages, ["0|user-send|7|1024", "1|user-receive|7|1024"]);
}

#[test]
fn file_operations_and_teams_are_there() {
    let scratch = Scratch::new();
    let copy = ["dd", "if=/dev/zero", "of=zeros", "bs=100", "count=3", "status=none"];
    let events = scratch.measure(&["--trace", "--io"], copy).table("events").with("kind", "io");
    let writes = events.with("operation", "write").with("name", scratch.join("zeros").to_str());
    assert_eq!(lines(&writes, "region bytes failed"), ["write|100|false"; 3]);

    let run = killed(&scratch, words![compile("threads/openmp.c", &["-fopenmp", "-O2"]), "kill"]);
    let teams = run.table("events").with("kind", "team-begin").with("thread", 1);
    assert_eq!(lines(&teams, "object sequence value"), ["1|1|2", "2|1|2", "3|1|2", "4|1|2"]);
}

#[test]
fn without_a_trace_it_is_empty_and_names_the_option() {
    let scratch = Scratch::new();
    let run = scratch.measure(&[], [marked(&scratch, "user/api.c")]);
    let output = scratch.purlin(words!["table", run.directory, "events"]).succeed();
    assert!(output.stdout.starts_with("process,rank,thread,time_s,kind,region,"), "{output}");
    assert!(output.stdout.lines().count() == 1 && output.stderr.contains("--trace"), "{output}");
}
