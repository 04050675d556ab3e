//! A generated run reads like a real one.

use purlin_analysis::Analysis;
use purlin_analysis::tables::{findings, traces, warnings};
use purlin_format::read::Run;
use std::process::Command;

#[test]
fn all_messages_match_and_the_slowest_rank_is_found() {
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path().join("run");
    let mut generate = Command::new(env!("CARGO_BIN_EXE_purlin-generate"));
    assert!(generate.arg(&directory).args(["6", "480000"]).status().unwrap().success());
    let analysis = Analysis::new(Run::open(&directory).unwrap(), Box::new(|_, _, _| {}));
    assert_eq!(warnings::rows(&analysis), []);
    assert!(traces::rows(&analysis).iter().all(|row| (80_000..80_010).contains(&row.events)));
    assert_eq!(analysis.waits().jobs[0].messages, 6 * 5000);
    assert_eq!(findings::rows(&analysis)[0].rank, Some(2));
}
