//! Traces from python3-otf2's writer, whose every figure is known.

use std::fs;

use purlin_format::event::Event;
use purlin_format::read;

use super::{assert_all_commands_work, import, lines, sorted, written};
use crate::recorder::timeline::Timeline;
use crate::support::{Run, Scratch, require_program};
use crate::words;

const ODD_NAME: &str = "=a,\"b\"\nc";

/// The events of each of a process's threads.
fn events(run: &Run, process: usize) -> Vec<Vec<Event>> {
    let trace = read::Run::open(&run.directory).unwrap().processes[process].trace();
    trace.threads.iter().map(|thread| thread.events().map(|(_, event)| event).collect()).collect()
}

#[test]
fn every_table_has_what_the_trace_says_and_nothing_else() {
    let scratch = Scratch::new();
    let run = import(&scratch, written(&scratch, "whole"));
    let table = |name, columns| lines(&run.table(name), columns);
    assert_eq!(
        table("processes", "rank host pid command cpus peak_rss_bytes wall_s ending"),
        ["0 alpha - ./app -n 'a b' - - 2100 exit 3", "1 beta -  - - 3200 unknown"]
    );
    assert_eq!(table("mpi-ranks", "rank app_s mpi_s"), ["0 1900 200", "1 2900 72"]);
    assert_eq!(table("messages", "sender receiver messages bytes"), ["0 1 3 600", "1 0 1 8"]);
    let sites = run.table("mpi-sites").filter(|row| {
        ["MPI_Send", "MPI_Recv", "MPI_Ibcast", "MPI_Put"].contains(&row.text("call"))
    });
    assert_eq!(
        sorted(lines(&sites, "rank call function file line calls time_s bytes_sent rma_bytes")),
        [
            "0 MPI_Ibcast main - - 1 10 0 0",
            "0 MPI_Put main - - 1 10 48 48",
            "0 MPI_Recv main app.c 40 1 100 0 0",
            "0 MPI_Send - - - 1 30 200 0",
            "0 MPI_Send main app.c 21 1 10 100 0",
            "1 MPI_Ibcast main - - 1 10 64 0",
            "1 MPI_Recv main - - 1 10 0 0",
            "1 MPI_Send - - - 1 20 8 0",
        ]
    );
    let regions = |name: &str| run.table("regions").with("region", name);
    let columns = "rank thread group file line calls inclusive_s exclusive_s";
    assert_eq!(lines(&regions(ODD_NAME), columns), ["1 0 Application - - 1 380 360"]);
    assert_eq!(lines(&regions("main"), columns)[0], "0 0 Application app.c 7 1 2100 1690");
    assert_eq!(lines(&regions("!$omp barrier"), "thread group calls"), ["0 OMP 2", "1 OMP 2"]);
    assert_eq!(lines(&regions("MPI_Init"), "group file"), ["MPI -", "MPI -"]);
    assert_eq!(
        table("io", "path reads bytes_read writes bytes_written failures time_s"),
        ["/data/out 2 30 1 70 1 30"]
    );
    assert_eq!(
        table("counters", "time_s counter unit value"),
        ["700 big B 9223372036854775809", "700 low 1e-3 V -5", "700 real  0.25"]
    );
    assert_eq!(
        table("markers", "rank thread time_s kind name text"),
        [format!("0 1 750 warning late {ODD_NAME}")]
    );
    assert_eq!(
        lines(&run.table("warnings").with("kind", "unmodelled"), "rank text"),
        [
            "- definitions left out: 1 PARAMETER",
            "0 records left out: 1 PARAMETER_INT, 1 attributes",
            "1 records left out: 1 MPI_REQUEST_TEST",
        ]
    );
    assert_eq!(table("warnings", "kind")[..2], ["collective-bytes", "unmodelled"]);
    assert_all_commands_work(&scratch, &run);
}

#[test]
fn messages_collectives_and_teams_are_numbered_across_threads() {
    let scratch = Scratch::new();
    let run = import(&scratch, written(&scratch, "mpi").join("traces.otf2"));
    let timeline = Timeline::read(&run.directory);
    timeline.assert_whole(&run);
    let sizes = timeline.receives.iter().filter(|((channel, _), _)| channel.tag == 5);
    let sizes = Vec::from_iter(sizes.map(|((_, sequence), bytes)| (*sequence, *bytes)));
    assert_eq!(sizes, [(1, 100), (2, 200), (3, 300)]);
    let operations = timeline
        .collectives
        .iter()
        .map(|(key, parts)| format!("{} {} {:?}", key.1, parts[0].operation, parts[0].root));
    assert_eq!(Vec::from_iter(operations), ["1 MPI_Ibcast Some(1)", "2 MPI_Barrier None"]);

    let run = import(&scratch, written(&scratch, "whole"));
    for (index, events) in events(&run, 0).into_iter().enumerate() {
        let teams = events.iter().filter_map(|event| match event {
            Event::TeamBegin(it) => Some(format!("team {} {}/{}", it.team, it.index, it.size)),
            Event::Barrier(it) => Some(format!("barrier {} {}", it.object, it.instance)),
            _ => None,
        });
        let expected = [1, 2].map(|n| [format!("team {n} {index}/2"), format!("barrier {n} 1")]);
        assert_eq!(Vec::from_iter(teams), expected.concat());
    }
}

#[test]
fn a_long_trace_keeps_every_pair_and_a_cut_one_its_start() {
    let scratch = Scratch::new();
    let trace = written(&scratch, "long");
    let run = import(&scratch, &trace);
    let timeline = Timeline::read(&run.directory);
    timeline.assert_whole(&run);
    assert!(timeline.most_chunks > 3);
    assert_eq!(lines(&run.table("messages"), "messages bytes"), ["70000 2450035000"]);
    assert_eq!(run.table("warnings").len(), 0);

    // Zeros look like the end of a chunk, but for the count in its header.
    let path = trace.join("traces/0.evt");
    let mut bytes = fs::read(&path).unwrap();
    bytes[300_000..301_000].fill(0);
    fs::write(&path, bytes).unwrap();
    let run = import(&scratch, &trace);
    let doubt = run.table("warnings").with("kind", "damage").only();
    assert!(doubt.text("text").starts_with("traces/0.evt is damaged near byte 300"), "{doubt:?}");
    assert!((7_000..10_000).contains(&run.table("messages").sum("messages")));
}

#[test]
fn calls_that_do_not_nest_are_mended_and_reported() {
    let scratch = Scratch::new();
    let run = import(&scratch, written(&scratch, "unbalanced"));
    assert_eq!(
        lines(&run.table("calltree").with("rank", 0), "thread path calls inclusive_s"),
        ["0 main 2 90", "0 main;inner 1 40", "0 main;MPI_Recv 1 30", "1 inner 1 0"]
    );
    assert_eq!(lines(&run.table("pending"), "rank call since_s"), ["0 MPI_Recv 30"]);
    let deep = run.table("regions").with("region", "deep");
    assert_eq!(lines(&deep, "calls inclusive_s"), ["3000 500"]);
    let kinds = sorted(lines(&run.table("warnings"), "rank kind"));
    assert_eq!(
        kinds,
        ["0 bad-nesting", "0 bad-nesting", "0 no-finalize", "1 muted", "1 tree-limit"]
    );
}

/// No writer here makes such a trace, so `otf2-print` vouches for this one.
#[test]
fn the_highest_byte_may_come_first() {
    let scratch = Scratch::new();
    let full = u64::to_be_bytes;
    let chunk = |events, records: &[&[u8]]| {
        [&[3, 0x23][..], &full(1), &full(events), &records.concat(), &[2, 1]].concat()
    };
    let sizes = [full(1 << 20), full(1 << 20)].concat();
    let start = [&b"\x03\x23OTF2\0\x01\x02\x02\x00\x00"[..], &sizes, &[1, 1], &full(1), &full(6)];
    fs::write(scratch.join("t.otf2"), [&start.concat()[..], &[0, 0, 0, 2, 1]].concat()).unwrap();
    let definitions: [&[u8]; 6] = [
        &[5, 7, 3, 0x0f, 0x42, 0x40, 0, 1, 9],
        b"\x0a\x06\x00work\0",
        &[12, 4, 0, 0, 0, 0xff],
        &[13, 4, 0, 0, 1, 0],
        &[14, 6, 0, 0, 1, 1, 2, 0],
        &[15, 15, 2, 1, 2, 0, 0, 0, 0, 2, 1, 0, 0, 0, 1, 2, 0],
    ];
    fs::write(scratch.join("t.def"), chunk(0, &definitions)).unwrap();
    let events: [&[u8]; 6] = [&[5], &full(1), &[12, 2, 1, 2], &[5], &full(0x301), &[13, 2, 1, 2]];
    fs::create_dir(scratch.join("t")).unwrap();
    fs::write(scratch.join("t/0.evt"), chunk(2, &events)).unwrap();

    let printer = require_program("otf2-print", "otf2-tools");
    let printed = scratch.job(words![printer, "t.otf2"]).succeed();
    assert!(printed.stdout.contains("769  Region: \"work\" <258>"), "{printed}");
    let regions = import(&scratch, "t.otf2").table("regions");
    assert_eq!(lines(&regions, "rank region line calls inclusive_s"), ["- work 256 1 768"]);
}
