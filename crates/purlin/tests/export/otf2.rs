//! OTF2 exports, as OTF2's own library reads them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{
    Mpi, PURLIN, Row, Scratch, Table, compile, require_file, require_program, source,
};
use crate::words;

type Sum = BTreeMap<String, u64>;

const WHOLE: &[&str] = &["--trace", "--no-throttle"];
const CHUNK: u64 = 256 << 10;

/// What `read_otf2.py` adds up.
struct Sums(BTreeMap<String, Sum>);

impl Sums {
    /// Without the keys whose sum is 0.
    fn of(&self, name: &str) -> Sum {
        self.0.get(name).into_iter().flatten().filter(|(_, sum)| **sum > 0).map(own).collect()
    }

    fn get(&self, name: &str, key: &str) -> u64 {
        self.of(name).get(key).copied().unwrap_or(0)
    }

    fn keys(&self, name: &str) -> Vec<String> {
        self.of(name).into_keys().collect()
    }
}

fn own((key, sum): (&String, &u64)) -> (String, u64) {
    (key.clone(), *sum)
}

/// The sums of a table's column, by the cells of other columns.
fn sum(table: &Table, keys: &[&str], column: &str) -> Sum {
    let mut sums = Sum::new();
    for row in table.iter().filter(|row| row[column].as_u64().is_some_and(|value| value > 0)) {
        let cell = |key: &&str| row[key].as_str().map_or(row[key].to_string(), Into::into);
        let key = keys.iter().map(cell).collect::<Vec<_>>().join("|");
        *sums.entry(key).or_default() += row.int(column);
    }
    sums
}

fn print(scratch: &Scratch, options: &[&str], anchor: &Path) -> String {
    // It opens every location's file at once.
    let tool = require_program("otf2-print", "otf2-tools");
    let job = scratch.job(words!["prlimit", "--nofile=4096", tool, "-Werror"]);
    let output = job.args(options).args([anchor]).succeed();
    assert_eq!(output.stderr, "");
    output.stdout
}

/// Exports a run, which `otf2-print` must accept, and gives the anchor file.
fn export(scratch: &Scratch, run: impl AsRef<Path>) -> PathBuf {
    let folder = scratch.join(&run).with_extension("otf2");
    let few_files = scratch.job(["prlimit", "--nofile=64", PURLIN]);
    few_files.args(words!["export", run.as_ref(), "--format", "otf2", "-o", folder]).succeed();
    let anchor = folder.join("traces.otf2");
    print(scratch, &["--silent"], &anchor);
    anchor
}

/// Whether the anchor file says that all messages are there.
fn is_complete(scratch: &Scratch, run: impl AsRef<Path>) -> bool {
    let text =
        print(scratch, &["-I"], &scratch.join(run).with_extension("otf2").join("traces.otf2"));
    let mut lines = text.lines().skip_while(|line| !line.contains("MPI_COMMUNICATION_COMPLETE"));
    lines.nth(1).unwrap().ends_with("true")
}

fn read_back(scratch: &Scratch, run: impl AsRef<Path>) -> Sums {
    require_file("/usr/lib/python3/dist-packages/otf2", "python3-otf2");
    let anchor = export(scratch, run);
    // That is how it prints a reference or a rank that leads nowhere, without a warning.
    let text = print(scratch, &["-A"], &anchor);
    assert_eq!(text.lines().find(|line| line.contains("INVALID")), None);
    let command = words!["/usr/bin/python3", source("export/read_otf2.py"), anchor];
    Sums(serde_json::from_str(&scratch.job(command).succeed().stdout).unwrap())
}

fn assert_same_calls(scratch: &Scratch, run: impl AsRef<Path>, sums: &Sums) {
    let calls = sum(&scratch.table(run, "regions"), &["process", "thread", "region"], "calls");
    assert!(!calls.is_empty());
    assert_eq!(sums.of("calls"), calls);
}

/// Runs an MPI program, whose trace must give the tables' calls, sites, messages and bytes.
fn whole_mpi_run(mpi: &Mpi, ranks: usize, name: &str, flags: &[&str]) -> (Sums, Table) {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--trace"], mpi.launch(ranks, mpi.compile(name, flags)));
    let (sums, sites) = (read_back(&scratch, &run.directory), run.table("mpi-sites"));
    assert_same_calls(&scratch, &run.directory, &sums);
    let placed = sites.filter(|row| !row["line"].is_null());
    assert_eq!(
        sums.of("sites"),
        sum(&placed, &["rank", "call", "function", "file", "line"], "calls")
    );
    for column in ["messages", "bytes"] {
        let expected = sum(&run.table("messages"), &["sender", "receiver"], column);
        assert_eq!(sums.of(&format!("{column} sent")), expected, "{name}");
    }
    assert_eq!(sums.of("sent"), sums.of("received"), "{name}");
    assert_eq!(sums.of("left open"), Sum::new(), "{name}");
    assert_eq!(sums.of("unfinished"), Sum::new(), "{name}");
    assert!(is_complete(&scratch, &run.directory), "{name}");
    (sums, sites)
}

fn annotated(scratch: &Scratch, name: &str, flags: &[&str]) -> PathBuf {
    let build = words!["vtcc", source(name), "-vt:inst", "manual", "-DVTRACE", "-o", "app"];
    scratch.purlin(build).args(flags).succeed();
    scratch.measure(WHOLE, ["./app"]).directory
}

#[test]
fn messages_keep_their_peers_bytes_and_requests() {
    let mpi = Mpi::mpich();
    let (sums, _) = whole_mpi_run(&mpi, 2, "point_to_point.c", &[]);
    for record in ["MpiSend", "MpiIsend", "MpiIrecv", "MpiRequestCancelled"] {
        assert!(sums.get("records", record) > 0, "{record}");
    }
    assert_eq!(sums.get("regions", "MPI_Send|MPI|MPI|POINT2POINT"), 1);
    assert_eq!(sums.keys("processes"), ["MPI Rank 0", "MPI Rank 1"]);
    whole_mpi_run(&mpi, 3, "communicators.c", &[]);
    whole_mpi_run(&mpi, 2, "polling.c", &[]);
}

#[test]
fn a_request_may_end_on_another_thread() {
    whole_mpi_run(&Mpi::open_mpi(), 2, "threads.c", &["-pthread"]);
}

#[test]
fn collectives_keep_their_kind_root_and_bytes() {
    let (sums, sites) = whole_mpi_run(&Mpi::mpich(), 3, "collectives.c", &[]);
    assert_eq!(sums.of("contributed"), sum(&sites, &["rank"], "bytes_sent"));
    let mut kinds = sums.keys("collectives");
    kinds.retain(|key| key.starts_with("0|") && !key.contains("HANDLE"));
    assert_eq!(kinds.len(), 17, "{kinds:?}");
    assert!(sums.get("records", "NonBlockingCollectiveComplete") >= 3 * 17);
}

#[test]
fn an_intercommunicator_names_ranks_of_the_other_group() {
    let (sums, sites) = whole_mpi_run(&Mpi::mpich(), 3, "intercommunicators.c", &[]);
    let sites = sites.filter(|row| row.text("call") != "MPI_Send");
    assert_eq!(sums.of("contributed"), sum(&sites, &["rank"], "bytes_sent"));
    let mut broadcasts = sums.keys("collectives");
    broadcasts.retain(|key| key.contains("BCAST"));
    let expected = ["0|BCAST|1", "0|BCAST|self", "1|BCAST|0", "1|BCAST|self", "2|BCAST|1"];
    assert_eq!(broadcasts, [&expected[..], &["2|BCAST|this group"]].concat());
}

#[test]
fn one_sided_and_file_operations_keep_their_bytes() {
    let mpi = Mpi::mpich();
    let (sums, sites) = whole_mpi_run(&mpi, 2, "one_sided.c", &[]);
    for (rank, bytes) in sum(&sites, &["rank"], "rma_bytes") {
        let target = if rank == "0" { 1 } else { 0 };
        assert_eq!(sums.get("one-sided", &format!("{rank}|{target}")), bytes);
    }
    assert!(sums.get("records", "RmaRequestLock") > 0);
    assert_eq!(sums.get("records", "RmaRequestLock"), sums.get("records", "RmaReleaseLock"));

    let (sums, sites) = whole_mpi_run(&mpi, 2, "file_io.c", &[]);
    for (mode, word) in [("READ bytes", "read"), ("WRITE bytes", "write")] {
        let bytes = sites.filter(|row| row.text("call").contains(word)).with("rank", 1);
        assert_eq!(sums.get(mode, "1|MPI"), bytes.sum("io_bytes"));
    }
}

#[test]
fn posix_operations_add_up_to_the_table_io() {
    let scratch = Scratch::new();
    let options = [WHOLE, &["--io"]].concat();
    let shell =
        words!["sh", "-c", "for i in 1 2 3; do echo $i >> log; done; cat < log; ls /none; true"];
    for command in [words![compile("io/families.c", &[])], shell] {
        let run = scratch.measure(&options, command);
        let (sums, io) = (read_back(&scratch, &run.directory), run.table("io"));
        let columns = ["reads", "bytes_read", "writes", "bytes_written"];
        for (name, column) in ["READ", "READ bytes", "WRITE", "WRITE bytes"].iter().zip(columns) {
            let mut both = [sums.of(name), sum(&io, &["process", "path"], column)];
            // What inlined code moves is no call, and has no event if `fflush(NULL)` or `exit` finds it.
            let is_inlined = |key: &str| key.ends_with("characters") || key.ends_with("unclosed");
            let is_alike = |key: &String| column == "bytes_read" || !is_inlined(key);
            both.iter_mut().for_each(|sums| sums.retain(|key, _| is_alike(key)));
            assert_eq!(both[0], both[1], "{column}");
        }
        assert!(io.sum("bytes_written") > 0);
    }
}

#[test]
fn annotations_keep_their_types_and_texts() {
    let scratch = Scratch::new();
    let run = annotated(&scratch, "export/otf2_annotations.c", &["-pthread"]);
    let sums = read_back(&scratch, &run);
    assert_same_calls(&scratch, &run, &sums);
    assert_eq!(sums.get("calls", "0|0|=a,\"b\"\n\\xff"), 1);
    let values = ["double|m|0.1", "float|s|2.5", "signed|K|-1", "unsigned|B|18446744073709551615"];
    assert_eq!(sums.keys("values"), values.map(|value| format!("0|0|{value}")));
    assert_eq!(sums.keys("switches"), ["0|0|OFF", "0|0|ON"]);
    for side in ["user sent", "user received"] {
        assert_eq!(sums.keys(side), ["queue|0|0|0|1|7|100", "queue|0|1|0|0|8|200"]);
    }
    for record in ["ThreadCreate", "ThreadBegin", "ThreadEnd", "ThreadWait"] {
        assert_eq!(sums.keys(record), ["0|1"]);
    }

    let anchor = export(&scratch, &run);
    assert!(print(&scratch, &["-G"], &anchor).contains("purlin::messages_without_peer"));
    let markers = scratch.job(words!["otf2-marker", anchor]).succeed().stdout;
    for text in ["diverged", "HIGH", "at \"step\" 3", "=1+1, \\xff"] {
        assert!(markers.contains(text), "{text}: {markers}");
    }
}

#[test]
fn every_file_may_have_several_chunks() {
    let scratch = Scratch::new();
    let run = annotated(&scratch, "export/otf2_many.c", &["-fopenmp"]);
    let anchor = export(&scratch, &run);
    for part in ["traces.def", "traces.marker", "traces/0.evt"] {
        assert!(anchor.with_file_name(part).metadata().unwrap().len() > CHUNK, "{part}");
    }
    let markers = scratch.job(words!["otf2-marker", anchor]).succeed().stdout;
    assert_eq!(markers.matches("region 0").count(), 3000);
    let sums = read_back(&scratch, &run);
    assert_same_calls(&scratch, &run, &sums);
    assert_eq!(sums.get("records", "ThreadReleaseLock"), 12_000);
}

#[test]
fn teams_have_their_members_also_when_killed() {
    let (scratch, program) = (Scratch::new(), compile("export/otf2_teams.c", &["-fopenmp"]));
    let run = scratch.measure(WHOLE, [&program]);
    let sums = read_back(&scratch, &run.directory);
    assert_same_calls(&scratch, &run.directory, &sums);
    let teams = [
        ("0|0|0,1", 5),
        ("0|0|0,1,2", 2),
        ("0|1|0,1", 5),
        ("0|1|0,1,2", 2),
        ("0|1|1,3", 1),
        ("0|2|0,1,2", 2),
        ("0|3|1,3", 1),
    ];
    assert_eq!(sums.of("teams"), teams.map(|(key, count)| (key.into(), count)).into());
    assert_eq!(sums.of("unfinished"), Sum::new());

    scratch.purlin(words!["run", "-q", "--trace", "-o", "killed", "--", program, "die"]).run();
    let sums = read_back(&scratch, "killed");
    assert_eq!(sums.get("unfinished", "0|1|ThreadTeamEnd"), 2);
    assert_eq!(sums.get("unfinished", "0|1|ThreadJoin"), 1);
    assert_eq!(sums.get("unfinished", "0|0|ProgramEnd"), 1);
    assert_eq!(sums.get("properties", "0|purlin::ending|signal 9"), 1);

    let (sums, _) = whole_mpi_run(&Mpi::open_mpi(), 2, "threads/hybrid.c", &["-fopenmp"]);
    assert_eq!(sums.get("teams", "1|1|0,1"), 5);
}

#[test]
fn thousands_of_threads_are_each_a_location() {
    let scratch = Scratch::new();
    let run =
        scratch.measure(WHOLE, words![compile("threads/crowd.c", &["-pthread"]), "100", "1900"]);
    let anchor = export(&scratch, &run.directory);
    let text = print(&scratch, &["-A"], &anchor);
    let count = |start: &str| text.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!([count("LOCATION "), count("THREAD_BEGIN ")], [2001, 2000]);
    assert_eq!(count("THREAD_WAIT "), 2000);
}

#[test]
fn children_coroutines_and_muted_calls_give_the_tables_times() {
    let scratch = Scratch::new();
    let run = scratch.measure(WHOLE, [compile("threads/processes.c", &[])]);
    let sums = read_back(&scratch, &run.directory);
    assert_same_calls(&scratch, &run.directory, &sums);
    assert_eq!(sums.keys("processes").len(), run.table("processes").len());
    assert_eq!(sums.get("records", "ProgramEnd"), run.table("processes").len() as u64);
    let is_wait = |row: &Row| row.text("region").starts_with("wait");
    for row in run.table("regions").filter(is_wait).iter() {
        let key = format!("{}|{}|{}", row["process"], row["thread"], row.text("region"));
        let (read, expected) =
            (sums.get("nanoseconds", &key) as f64 / 1e9, row.real("inclusive_s"));
        assert!((read - expected).abs() < 1e-6 + 0.01 * expected, "{key}: {read}, {expected}");
    }

    let instrumented = |name| compile(name, &["-finstrument-functions", "-pthread"]);
    let run = scratch.measure(WHOLE, words![instrumented("compiler/coroutines.c"), "3", "heap"]);
    assert_same_calls(&scratch, &run.directory, &read_back(&scratch, &run.directory));

    let run = scratch.measure(&["--trace"], [instrumented("compiler/tiny.c")]);
    let muted = run.table("regions").with("muted", true);
    let text = print(&scratch, &["-G"], &export(&scratch, &run.directory));
    let property = text.lines().find(|line| line.contains("Name: \"purlin::muted\"")).unwrap();
    assert!(property.contains(muted[0].text("region")), "{property}");
}

#[test]
fn pauses_untraced_ranks_and_other_jobs_give_valid_files() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let paused = [mpi.launch(2, mpi.compile("paused.c", &[])), words!["1"]].concat();
    let run = scratch.measure(WHOLE, &paused);
    assert_eq!(read_back(&scratch, &run.directory).keys("switches"), ["1|0|OFF", "1|0|ON"]);
    assert!(!is_complete(&scratch, &run.directory));

    let run = scratch.measure(&["--trace", "--ranks", "0"], &paused);
    let sums = read_back(&scratch, &run.directory);
    assert!(sums.keys("calls").iter().all(|key| key.starts_with("0|")));
    assert_eq!(sums.get("switches", "1|0|OFF"), 1);

    // Open MPI's shared memory does not reach across jobs.
    let mut mpi = mpi;
    *mpi.launcher.iter_mut().find(|word| *word == "self,vader").unwrap() = "self,tcp".into();
    mpi.launcher.extend(words!["--mca", "btl_tcp_if_include", "lo"]);
    let run = scratch.measure(WHOLE, mpi.launch(1, mpi.compile("spawner.c", &[])));
    let sums = read_back(&scratch, &run.directory);
    assert_same_calls(&scratch, &run.directory, &sums);
    assert_eq!(sums.keys("processes"), ["MPI Rank 0 of job 0", "MPI Rank 0 of job 1"]);
}

#[test]
fn cut_and_damaged_traces_give_valid_files() {
    let (scratch, mpi) = (Scratch::new(), Mpi::mpich());
    let command = mpi.launch(2, mpi.compile("long_trace.c", &[]));
    let run = scratch.measure(&["--trace", "--max-size", "100K"], &command);
    assert_eq!(read_back(&scratch, &run.directory).keys("switches"), ["0|0|OFF", "1|0|OFF"]);

    let run = scratch.measure(&["--trace"], &command).directory;
    let processes = purlin_format::read::Run::open(&run).unwrap().processes;
    let events = processes[0].path.with_extension("events");
    let mut bytes = fs::read(&events).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..middle + 100].fill(0x55);
    fs::write(events, bytes).unwrap();
    fs::remove_file(&processes[1].path).unwrap();
    let definitions = print(&scratch, &["-G"], &export(&scratch, &run));
    for text in ["purlin::lost_chunks", "MPI Rank 1 (not recorded)"] {
        assert!(definitions.contains(text), "{text}: {definitions}");
    }
}

#[test]
fn a_window_has_only_its_calls() {
    let scratch = Scratch::new();
    let script = "for i in $(seq 12); do sleep 0.05; done";
    let run = scratch.measure(&["--trace", "--window", "0.1:0.5"], ["bash", "-c", script]);
    let sums = read_back(&scratch, &run.directory);
    let all = run.table("regions").with("process", 0).with("region", "fork").sum("calls");
    assert!((1..all).contains(&sums.get("calls", "0|0|fork")), "{:?}", sums.of("calls"));
    assert_eq!(sums.get("switches", "0|0|OFF"), 1);
    assert!(!is_complete(&scratch, &run.directory));
}

#[test]
fn a_killed_job_has_its_open_calls_closed_and_marked() {
    let scratch = Scratch::new();
    let script = "(sleep 0.2; kill -9 $$) & wait";
    scratch.purlin(["run", "-q", "--trace", "-o", "killed", "--", "bash", "-c", script]).run();
    let sums = read_back(&scratch, "killed");
    assert_same_calls(&scratch, "killed", &sums);
    assert_eq!(sums.get("unfinished", "0|0|waitpid"), 1);
    assert!(sums.get("nanoseconds", "0|0|waitpid") > 100_000_000);
}
