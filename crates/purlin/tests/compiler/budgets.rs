//! Bounds on the events, which leave the totals exact.

use purlin_format::event::GapReason;

use super::*;

const ALL_CALLS: &str = "main 1\n work 200001";

fn with_variables(scratch: &Scratch, variables: &[(&str, &str)], command: &[OsString]) -> Run {
    let directory = tempfile::tempdir_in(scratch.path()).unwrap().keep();
    let job = scratch.purlin(words!["run", "-q", "--trace", "--no-throttle", "-o", directory]);
    let job = variables.iter().fold(job, |job, (name, value)| job.env(name, value));
    Run { output: job.args(command).succeed(), directory }
}

fn bytes_of_events(run: &Run) -> u64 {
    let files = run.directory.join(purlin_format::directory::PROCESSES).read_dir().unwrap();
    let paths = files.map(|file| file.unwrap().path());
    let is_events =
        |path: &PathBuf| path.to_str().unwrap().ends_with(purlin_format::directory::EVENTS);
    paths.filter(is_events).map(|path| path.metadata().unwrap().len()).sum()
}

#[test]
fn max_size_ends_the_events_and_says_so() {
    let options = ["--trace", "--no-throttle", "--max-size", "200K"];
    let scratch = Scratch::new();
    let run = scratch.measure(&options, [optimised("descriptors.c")]);
    assert_tree(&run, ALL_CALLS);
    let bytes = bytes_of_events(&run);
    assert!((100 << 10..=200 << 10).contains(&bytes), "{bytes}");
    assert_eq!(Events::read(&run).only().gaps, [GapReason::Budget]);
    assert!(run.table("regions").with("region", "work").only().real("inclusive_s") > 0.0);
    let warnings = run.table("warnings");
    assert!(warnings.iter().any(|row| row.text("text").contains("--max-size")), "{warnings:?}");
}

#[test]
fn max_size_is_shared_by_a_processs_threads() {
    let options = ["--trace", "--no-throttle", "--max-size", "1M"];
    let scratch = Scratch::new();
    let run = scratch.measure(&options, [optimised("tiny.c")]);
    assert!((512 << 10..=1 << 20).contains(&bytes_of_events(&run)), "{}", bytes_of_events(&run));
    assert_eq!(run.table("regions").with("region", "tiny").sum("calls"), 600_002);
}

#[test]
fn a_full_buffer_ends_the_events_only_with_max_flushes() {
    let (scratch, command) = (Scratch::new(), words![optimised("descriptors.c")]);
    let small_buffer = ("VT_BUFFER_SIZE", "100K");
    Events::read(&with_variables(&scratch, &[small_buffer], &command)).assert_whole();

    let run = with_variables(&scratch, &[small_buffer, ("VT_MAX_FLUSHES", "2")], &command);
    assert_tree(&run, ALL_CALLS);
    assert_eq!(Events::read(&run).only().gaps, [GapReason::Budget]);
    assert!((150 << 10..=300 << 10).contains(&bytes_of_events(&run)), "{}", bytes_of_events(&run));
}

#[test]
fn only_the_chosen_ranks_have_events() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--ranks", "0,2"], solver_on(3));
    assert_eq!(run.table("regions").with("region", "add").sum("calls"), 3 * 22);
    let (mut with_events, without): (Vec<_>, Vec<_>) =
        Events::read(&run).0.into_iter().partition(|replay| replay.enters() > 0);
    let rank_of = |replay: &events::Replay| replay.process.rank.as_ref().unwrap().rank;
    with_events.sort_by_key(rank_of);
    assert_eq!(with_events.iter().map(rank_of).collect::<Vec<_>>(), [0, 2]);
    assert_eq!(without.len(), 1);
    Events(with_events).assert_whole();
}

#[test]
fn only_the_window_has_events() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--window", "0.95:1.95"], [optimised("phases.c")]);
    assert_tree(&run, "main 1\n early 1\n middle 1\n late 1");
    let events = Events::read(&run);
    let replay = events.only();
    // Nodes are numbered in the order of their first calls: main, early, middle, late.
    let entered = replay.process.calls.keys().map(|node| replay.entered.contains_key(node));
    assert_eq!(entered.collect::<Vec<_>>(), [false, false, true, false]);
    assert_eq!(replay.gaps.last(), Some(&GapReason::Window));
}

#[test]
fn max_stack_depth_leaves_out_what_is_deeper() {
    let variables = [("VT_MAX_STACK_DEPTH", "3")];
    let scratch = Scratch::new();
    let run = with_variables(&scratch, &variables, &words![optimised("recursion.c"), "50"]);
    assert_tree(&run, "main 1\n descend 1\n  descend 1\n after 1");
    Events::read(&run).assert_whole();
}
