//! OTF 1, as `otfprint` and `otfprofile` read it.

use std::collections::BTreeMap;
use std::fs;

use crate::support::{Mpi, Scratch, Table, line_of, require_program, source};
use crate::words;

/// What `otfprint` shows of a trace.
pub struct Printed(String);

/// The number that follows a word in a record.
#[track_caller]
pub fn number(record: &str, word: &str) -> u64 {
    let rest = record.split_once(&format!(" {word} ")).unwrap_or_else(|| panic!("{record}")).1;
    rest.split([',', ' ']).next().unwrap().parse().unwrap()
}

impl Printed {
    /// Also checks that each thread's regions nest.
    #[track_caller]
    pub fn of(scratch: &Scratch, anchor: &str) -> Self {
        let output =
            scratch.job(words![require_program("otfprint", "otf-trace"), anchor]).succeed();
        assert!(output.stderr.is_empty() && !output.stdout.contains("Unknown"), "{output}");
        let mut stacks = BTreeMap::<_, Vec<_>>::new();
        for line in output.stdout.lines() {
            let is_enter = line.contains(" Enter: ");
            if is_enter || line.contains(" Leave: ") {
                let stack = stacks.entry(number(line, "process")).or_default();
                match is_enter {
                    true => stack.push(number(line, "function")),
                    false => assert_eq!(stack.pop(), Some(number(line, "function"))),
                }
            }
        }
        assert!(stacks.values().all(Vec::is_empty));
        Self(output.stdout)
    }

    pub fn records(&self, kind: &str) -> Vec<&str> {
        let is_it = |line: &&str| {
            line.split_once(':').is_some_and(|it| it.0.split_whitespace().last() == Some(kind))
        };
        self.0.lines().filter(is_it).collect()
    }

    /// The first quoted text of each record.
    pub fn texts(&self, kind: &str) -> Vec<&str> {
        self.records(kind).iter().map(|record| record.split('"').nth(1).unwrap()).collect()
    }

    /// The records of a kind whose `word` is the token that `definition` gives to `name`.
    #[track_caller]
    pub fn naming(&self, kind: &str, (definition, word): (&str, &str), name: &str) -> Vec<&str> {
        let index = self.texts(definition).iter().position(|it| *it == name);
        let index = index.unwrap_or_else(|| panic!("no {name} in {:?}", self.texts(definition)));
        let token = number(self.records(definition)[index], word);
        self.records(kind).into_iter().filter(|record| number(record, word) == token).collect()
    }

    #[track_caller]
    pub fn of_function(&self, kind: &str, name: &str) -> Vec<&str> {
        self.naming(kind, ("DefFunction", "function"), name)
    }

    pub fn sum(&self, kind: &str, word: &str) -> u64 {
        self.records(kind).iter().map(|record| number(record, word)).sum()
    }
}

fn export(scratch: &Scratch, run: impl AsRef<std::ffi::OsStr>) -> Printed {
    scratch.purlin(words!["export", run, "--format", "otf", "-o", "out"]).succeed();
    Printed::of(scratch, "out/traces.otf")
}

/// The lines of `otfprofile`'s CSV that start with `kind`, without it.
fn profile(scratch: &Scratch, options: &[&str], kind: &str) -> Vec<Vec<String>> {
    let program = require_program("otfprofile", "otf-trace");
    let job = scratch.job(words![program, "-i", "out/traces.otf", "--csv", "--notex"]);
    assert_eq!(job.args(options).succeed().stderr, "");
    let text = fs::read_to_string(scratch.join("result.csv")).unwrap();
    let lines = text.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix(';'));
    lines.skip(1).map(|line| line.split(';').map(Into::into).collect()).collect()
}

fn assert_functions(rows: Vec<Vec<String>>, regions: &Table) {
    assert_eq!(rows.len(), regions.len());
    for row in rows {
        let rank: u64 = row[0].strip_prefix("Process ").unwrap().parse().unwrap();
        let ours = regions.with("rank", rank).with("region", &*row[1]).only();
        assert_eq!(row[2], ours.int("calls").to_string());
        let [theirs, ours] = [row[3].parse().unwrap(), ours.real("exclusive_s")];
        assert!((theirs - ours).abs() < 2e-6 + ours * 1e-3, "{row:?}: {ours}");
    }
}

/// Builds `./app` with `vtcc`.
pub fn build(scratch: &Scratch, program: &str, flags: &[&str]) {
    let command = words!["vtcc", "-DVTRACE", "-pthread", "-o", "app", source(program)];
    scratch.purlin(command).args(flags).succeed();
}

#[test]
fn otfprofile_finds_the_tables_figures_in_events_and_in_summaries() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let run = scratch.measure(&["--trace"], mpi.launch(3, mpi.compile("ring.c", &[])));
    let trace = export(&scratch, &run.directory);
    assert_eq!(trace.texts("DefProcess"), ["Process 0", "Process 1", "Process 2"]);
    assert!(trace.texts("DefProcessGroup").contains(&"MPI_COMM_WORLD"));
    for kind in ["SendMessage", "ReceiveMessage"] {
        let messages = trace.records(kind);
        assert_eq!(messages.len(), 30);
        for message in messages {
            assert_eq!(number(message, "sender") % 3 + 1, number(message, "receiver"));
            assert_eq!([number(message, "type"), number(message, "length")], [7, 800]);
        }
    }
    let site = number(trace.of_function("Enter", "MPI_Send")[0], "source");
    let source = trace.records("DefScl").into_iter().find(|it| number(it, "source") == site);
    assert_eq!(number(source.unwrap(), "line"), line_of("ring.c", "MPI_Send"));
    assert_eq!(trace.sum("BeginCollective", "sent"), 30 * 32);
    assert_eq!(trace.sum("StatCollOp", "bytessent"), 30 * 32);

    for options in [&["-M"][..], &["-M", "--stat"]] {
        assert_functions(profile(&scratch, options, "FUNCTION"), &run.table("regions"));
        let bytes = profile(&scratch, options, "P2PCMS");
        let bytes = Vec::from_iter(bytes.iter().map(|row| row[1..4].join(" ")));
        assert_eq!(bytes, ["0 8000 0", "0 0 8000", "8000 0 0"]);
    }
    let messages = profile(&scratch, &[], "P2P");
    assert_eq!(messages.len(), 3);
    messages.iter().for_each(|row| assert_eq!(row[1..5], ["10", "10", "8000", "8000"]));
}

#[test]
fn requests_end_collectives_and_mpi_files_have_operations() {
    let (scratch, mpi) = (Scratch::new(), Mpi::mpich());
    let run = scratch.measure(&["--trace"], mpi.launch(2, mpi.compile("export/overtaking.c", &[])));
    let trace = export(&scratch, &run.directory);
    let time = |record: &&str| record.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap();
    let times = |kind| {
        let records = trace.records(kind);
        Vec::from_iter(records.iter().filter(|it| number(it, "process") == 1).map(time))
    };
    let (begins, ends) = (times("BeginCollective"), times("EndCollective"));
    assert!(begins.len() == 2 && ends.len() == 2 && begins[1] < ends[0], "{begins:?} {ends:?}");
    assert_eq!(trace.sum("EndFileOperation", "bytes"), 96);
    assert_eq!(trace.sum("ReceiveMessage", "length"), run.table("messages").sum("bytes"));
    assert_functions(profile(&scratch, &[], "FUNCTION"), &run.table("regions"));
}

#[test]
fn one_sided_transfers_have_their_bytes_and_their_ends() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let run = scratch.measure(&["--trace"], mpi.launch(2, mpi.compile("one_sided.c", &[])));
    let trace = export(&scratch, &run.directory);
    let bytes = ["RMAPut", "RMAPutRemoteEnd", "RMAGet"].map(|kind| trace.sum(kind, "bytes"));
    assert_eq!(bytes, [2 * 108, 2 * 48, 2 * 60]);
    assert_eq!(bytes.iter().sum::<u64>(), run.table("mpi-sites").sum("rma_bytes"));
    let key = |record, who| [who, "communicator", "tag"].map(|word| number(record, word));
    let position = |record: &str| record.as_ptr();
    let ends = trace.records("RMAEnd");
    for (kind, who) in [("RMAPut", "origin"), ("RMAGet", "origin"), ("RMAPutRemoteEnd", "target")] {
        for begun in trace.records(kind) {
            let mut later = ends.iter().filter(|end| position(end) > position(begun));
            assert!(later.any(|end| key(end, "process") == key(begun, who)), "{begun}");
        }
    }
}

#[test]
fn the_user_api_leaves_typed_counters_markers_comments_and_paired_messages() {
    let scratch = Scratch::new();
    build(&scratch, "user/api.c", &["-vt:inst", "manual"]);
    scratch.job(["./app"]).succeed();
    let trace = export(&scratch, "app.purlin");
    for (name, kind, value) in [
        ("signed", "/SIGNED8", "-9223372036854775808"),
        ("unsigned", "/UNSIGNED8", "18446744073709551615"),
        ("float", "/FLOAT", "1.500000"),
        ("double", "/DOUBLE", "0.100000"),
    ] {
        let of = |kind| trace.naming(kind, ("DefCounter", "counter"), name)[0];
        assert!(of("DefCounter").contains(&format!("ABS/NEXT{kind}")), "{}", of("DefCounter"));
        assert_eq!(of("Counter").split_whitespace().last(), Some(value));
    }
    assert!(trace.records("DefMarker")[0].contains("\"diverged\", type WARNING"));
    assert_eq!(trace.texts("Marker"), ["100%s %n"]);
    assert!(trace.texts("DefComment").contains(&"about the run"));
    let comments = trace.texts("EventComment");
    assert_eq!(
        [comments[0], comments[comments.len() - 1]],
        ["unpaired receive of 16 bytes, tag 8", "the end"]
    );
    for kind in ["SendMessage", "ReceiveMessage"] {
        let messages = trace.naming(kind, ("DefProcessGroup", "group"), "pipeline");
        let fields = ["sender", "receiver", "type", "length"].map(|it| number(messages[0], it));
        assert_eq!((messages.len(), fields), (1, [1, 2, 7, 1024]));
    }
}

#[test]
fn a_killed_run_keeps_threads_files_awkward_names_and_muted_calls() {
    let scratch = Scratch::new();
    build(&scratch, "export/family.c", &[]);
    scratch.job(["./app", "killed"]).env("VT_IOTRACE", "yes").run();
    let trace = export(&scratch, "app.purlin");
    assert_eq!(trace.texts("DefProcess"), ["Process 0", "Thread 0:1", "Process 1"]);
    assert_eq!(number(trace.of_function("Enter", "worker")[0], "process"), (1 << 20) + 1);
    assert!(trace.of_function("Leave", "last")[0].ends_with("KeyValue: 2:1"));
    assert!(!trace.of_function("Leave", "worker")[0].contains("KeyValue"));

    let name = r"=a\x22b\nE1,\xff";
    assert_eq!(
        (trace.of_function("Enter", name).len(), trace.texts("EventComment")),
        (1, vec![name])
    );

    let muted = 150_000 - trace.of_function("Enter", "tiny").len();
    let remark = format!("Purlin: {muted} calls of tiny were only counted, and have no events");
    assert!(trace.texts("DefComment").contains(&&*remark), "{:?}", trace.texts("DefComment"));
    assert_eq!(number(trace.of_function("StatFunction", "tiny")[0], "invocations"), 150_000);

    let ends = trace.records("EndFileOperation");
    assert_eq!(trace.records("BeginFileOperation").len(), ends.len());
    let expected =
        ["OPEN, flags EMPTY", "WRITE, flags EMPTY, bytes 5,", "CLOSE", "OPEN, flags IOFAILED"];
    assert!(
        ends.len() == 4 && ends.iter().zip(expected).all(|(end, it)| end.contains(it)),
        "{ends:#?}"
    );
    let file = format!("/data, stream 0, token {},", number(ends[1], "file ID"));
    assert!(trace.records("DefFile").iter().any(|it| it.contains(&file)));
}

#[test]
fn ranks_without_events_or_without_files_stay_peers() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let run = scratch.measure(&["--ranks", "1"], mpi.launch(3, mpi.compile("ring.c", &[])));
    let mut processes = purlin_format::read::Run::open(&run.directory).unwrap().processes;
    fs::remove_file(processes.remove(0).path).unwrap();
    let trace = export(&scratch, &run.directory);
    assert_eq!(trace.texts("DefProcess"), ["Process 0 (not recorded)", "Process 1", "Process 2"]);
    assert_eq!(
        [trace.sum("ReceiveMessage", "sender"), trace.sum("SendMessage", "receiver")],
        [10, 30]
    );
    assert!(profile(&scratch, &[], "FUNCTION").iter().all(|row| row[0] == "Process 1"));
}
