//! A generated run reads like a real one.

use purlin_analysis::Analysis;
use purlin_analysis::tables::{findings, traces, warnings};
use purlin_format::read::Run;
use std::process::Command;
use tempfile::TempDir;

fn generate(scratch: &TempDir, ranks: &str, events: &str) -> Run {
    let directory = scratch.path().join("run");
    let mut generate = Command::new(env!("CARGO_BIN_EXE_purlin-generate"));
    assert!(generate.arg(&directory).args([ranks, events]).status().unwrap().success());
    Run::open(&directory).unwrap()
}

#[test]
fn a_narrow_reader_gives_the_same_events() {
    let scratch = TempDir::new().unwrap();
    let trace = generate(&scratch, "1", "160000").processes[0].trace().threads.remove(0);
    let mut narrow = trace.events();
    narrow.narrow();
    assert!(trace.chunks.len() > 2 && narrow.by_ref().eq(trace.events()));
    assert_eq!(narrow.lost_chunks, 0);
}

#[test]
fn all_messages_match_and_the_slowest_rank_is_found() {
    let scratch = TempDir::new().unwrap();
    let analysis = Analysis::new(generate(&scratch, "6", "480000"), Box::new(|_, _, _| {}));
    assert_eq!(warnings::rows(&analysis), []);
    assert!(traces::rows(&analysis).iter().all(|row| (80_000..80_010).contains(&row.events)));
    assert_eq!(analysis.waits().jobs[0].messages, 6 * 5000);
    assert_eq!(findings::rows(&analysis)[0].rank, Some(2));
}
