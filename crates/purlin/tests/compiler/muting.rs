//! Tiny hot functions stop being timed and traced, and are still counted.

use super::*;

const TREE: &str = "
    main 1
      worker 1
        tiny_caller 300000
          tiny 300000
          rare 1
        seldom 300
        tiny 1
    worker 1
      tiny_caller 300000
        tiny 300000
        rare 1
      seldom 300
      tiny 1";

#[test]
fn muted_functions_are_counted_exactly_and_what_they_call_is_timed() {
    let scratch = Scratch::new();
    let run = traced(&scratch, &[], &words![optimised("tiny.c")]);
    assert_tree(&run, TREE);
    let regions = run.table("regions");
    assert_eq!(regions.with("region", "tiny").with("muted", true).len(), 2, "{regions:?}");
    for row in regions.iter() {
        let is_muted = row["muted"] == true;
        assert!(!is_muted || row.text("region").starts_with("tiny"), "{row:?}");
        assert_eq!(row["inclusive_s"].is_null(), is_muted, "{row:?}");
    }
    assert!(regions.with("region", "rare").iter().all(|row| row.real("inclusive_s") > 0.000_99));

    let events = Events::read(&run);
    assert!(events.only().enters() < 800_000 && events.only().open == 0);
    let report = scratch.purlin(words!["report", run.directory]).succeed().stdout;
    assert!(report.to_lowercase().contains("muted") && report.contains("tiny"), "{report}");
}

#[test]
fn no_throttle_times_and_traces_every_call() {
    let scratch = Scratch::new();
    let run = traced(&scratch, &["--no-throttle"], &words![optimised("tiny.c")]);
    assert_tree(&run, TREE);
    assert_eq!(run.table("regions").with("muted", true).len(), 0);
    assert!(Events::read(&run).only().enters() > 1_200_000);
}
