//! Perfetto's format, decoded by Google's protobuf library with the published schema.

use std::collections::BTreeMap;
use std::ffi::OsStr;

use serde_json::{Value, json};

use super::otf::build;
use crate::support::{Mpi, Scratch, line_of, source};
use crate::words;

/// Slices, instants and counter values, in order of time.
struct Trace(Vec<Value>);

impl Trace {
    fn of(scratch: &Scratch, run: impl AsRef<OsStr>) -> Self {
        let python = source("../../target/pypi/perfetto/bin/python");
        assert!(python.exists(), "PyPI's perfetto is missing: tests/install-pypi.sh");
        scratch.purlin(words!["export", run, "--format", "perfetto", "-o", "trace"]).succeed();
        let output = scratch.job(words![python, source("export/read_perfetto.py"), "trace"]);
        Self(serde_json::from_str(&output.succeed().stdout).unwrap())
    }

    /// The rows that have all of these fields.
    fn with(&self, fields: Value) -> Vec<&Value> {
        let fields = fields.as_object().unwrap();
        self.0.iter().filter(|row| fields.iter().all(|(key, value)| row[key] == *value)).collect()
    }

    #[track_caller]
    fn only(&self, fields: Value) -> &Value {
        let found = self.with(fields.clone());
        assert_eq!(found.len(), 1, "{fields}: {found:?}");
        found[0]
    }

    /// Each arrow's send and receive.
    fn arrows(&self) -> Vec<[&Value; 2]> {
        let mut sends = BTreeMap::new();
        let mut arrows = Vec::new();
        for row in &self.0 {
            if let Some(id) = row["flows"][0].as_u64() {
                assert_eq!(sends.insert(id, row), None);
            }
            if let Some(id) = row["flow_ends"][0].as_u64() {
                arrows.push([sends.remove(&id).expect("an earlier send"), row]);
            }
        }
        arrows
    }
}

#[test]
fn slices_match_the_tables_and_carry_sites_bytes_and_peers() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let run = scratch.measure(&["--trace"], mpi.launch(3, mpi.compile("ring.c", &[])));
    let trace = Trace::of(&scratch, &run.directory);
    for row in run.table("regions").iter() {
        let process = format!("rank {}", row.int("rank"));
        let slices =
            trace.with(json!({"process": process, "thread": "thread 0", "name": row["region"]}));
        assert_eq!(slices.len() as u64, row.int("calls"));
        let time_s = slices.iter().map(|it| it["duration"].as_f64().unwrap() / 1e9).sum::<f64>();
        assert!((time_s - row.real("inclusive_s")).abs() < 2e-6 + time_s * 1e-3, "{row:?}");
    }
    let line = line_of("ring.c", "MPI_Send");
    assert_eq!(trace.with(json!({"name": "MPI_Send", "function": "main", "line": line})).len(), 30);
    assert_eq!(trace.with(json!({"name": "MPI_Allreduce", "bytes_sent": 32})).len(), 30);
    assert_eq!(trace.arrows().len(), 30);
    for [send, receive] in trace.arrows() {
        assert_eq!([&send["within"], &receive["within"]], ["MPI_Send", "MPI_Recv"]);
        assert_eq!(receive["process"], format!("rank {}", send["peer"]));
        assert_eq!([&send["bytes"], &send["tag"]], [800, 7]);
    }
}

#[test]
fn arrows_find_receives_that_complete_out_of_order_in_each_of_two_jobs() {
    let (scratch, mpi) = (Scratch::new(), Mpi::mpich());
    let job = mpi.launch(2, mpi.compile("export/overtaking.c", &[]));
    let run =
        scratch.measure(&["--trace"], [words!["sh", "-c", "\"$@\"; \"$@\"", "sh"], job].concat());
    let trace = Trace::of(&scratch, &run.directory);
    assert_eq!(trace.arrows().len(), 80);
    for [send, receive] in trace.arrows() {
        assert_eq!(send["bytes"], receive["bytes"]);
        assert_eq!(
            receive["process"],
            send["process"].as_str().unwrap().replace("rank 0", "rank 1")
        );
    }
}

#[test]
fn the_user_api_gives_counter_tracks_markers_and_arrows() {
    let scratch = Scratch::new();
    build(&scratch, "user/api.c", &["-vt:inst", "manual"]);
    scratch.job(["./app"]).succeed();
    let trace = Trace::of(&scratch, "app.purlin");
    trace.only(json!({"name": "signed", "unit": "m", "value": i64::MIN, "thread": "thread 0"}));
    trace.only(json!({"name": "unsigned", "value": u64::MAX as f64}));
    trace.only(json!({"name": "float", "value": 1.5}));
    trace.only(json!({"name": "double", "value": 0.1}));
    trace.only(json!({"name": "diverged", "kind": "warning", "text": "100%s %n"}));
    assert_eq!(
        trace.with(json!({"category": "marker"})).len(),
        scratch.table("app.purlin", "markers").len()
    );
    let [[send, receive]] = trace.arrows()[..] else { panic!("not one arrow") };
    assert_eq!([&send["process"], &receive["process"]], ["process 0 (app)", "process 1 (app)"]);
}

#[test]
fn a_killed_run_keeps_threads_files_awkward_names_and_muted_calls() {
    let scratch = Scratch::new();
    build(&scratch, "export/family.c", &[]);
    scratch.job(["./app", "killed"]).env("VT_IOTRACE", "yes").run();
    let trace = Trace::of(&scratch, "app.purlin");
    trace.only(json!({"name": "last", "within": "main", "unfinished": true}));
    trace.only(json!({"name": "worker", "thread": "thread 1", "unfinished": null}));
    trace.only(json!({"name": "in_child", "process": "process 1 (app)"}));
    trace.only(json!({"name": "=a\"b\nE1,\\xff"}));
    trace.only(json!({"name": "write", "bytes": 5, "path": scratch.join("data")}));
    trace.only(json!({"name": "open", "failed": true}));
    let muted = 150_000 - trace.with(json!({"name": "tiny"})).len();
    trace.only(
        json!({"text": format!("{muted} calls of tiny were only counted, and have no events")}),
    );
}
