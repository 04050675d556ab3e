//! Input that is damaged or foreign, and output that cannot be written.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use purlin_analysis::Analysis;
use purlin_analysis::tables::{mpi_sites, warnings};
use purlin_analysis::timeline::Timeline;
use purlin_format::read::Run;
use purlin_import::Trace;

use super::{import, lines, written};
use crate::support::{PURLIN, Scratch, rounds};
use crate::words;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files = Vec::from_iter(
        paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }),
    );
    files.sort();
    files
}

#[track_caller]
fn assert_refused(scratch: &Scratch, trace: &str, directory: &str, cause: &str) {
    let before = scratch.names();
    let output = scratch.purlin(["import", trace, "-o", directory]).run().expect_code(1);
    assert!(output.stderr.contains(cause) && output.stderr.lines().count() == 1, "{output}");
    assert_eq!(scratch.names(), before);
}

#[test]
fn what_cannot_be_imported_gets_one_message_and_leaves_nothing() {
    let scratch = Scratch::new();
    let trace = written(&scratch, "whole");
    fs::write(scratch.join("old.otf"), "1:1\n").unwrap();
    fs::create_dir(scratch.join("empty")).unwrap();
    assert_refused(&scratch, "absent.otf2", "run", "No such file");
    assert_refused(&scratch, "old.otf", "run", "it is OTF 1");
    assert_refused(&scratch, "whole/traces.def", "run", "not the anchor file");
    assert_refused(&scratch, "empty", "run", "holds no anchor file");
    assert_refused(&scratch, "whole", "empty", "exists already");
    assert_refused(&scratch, "whole", "old.otf", "exists already");
    assert_eq!(fs::read(scratch.join("old.otf")).unwrap(), b"1:1\n");

    let before = scratch.names();
    let limited = "trap '' XFSZ; ulimit -f 1; exec \"$0\" import whole -o run";
    let output = scratch.job(words!["sh", "-c", limited, PURLIN]).run().expect_code(1);
    assert!(output.stderr.contains("File too large"), "{output}");
    assert_eq!(scratch.names(), before);

    fs::remove_dir_all(trace.join("traces")).unwrap();
    assert_refused(
        &scratch,
        "whole",
        "run",
        "none of its events can be read: traces/1.evt is missing",
    );
    let cut = |name, length| {
        fs::File::options().write(true).open(trace.join(name)).unwrap().set_len(length).unwrap()
    };
    cut("traces.def", 500);
    assert_refused(&scratch, "whole", "run", "traces.def is cut short");
    cut("traces.otf2", 30);
    assert_refused(&scratch, "whole", "run", "damaged or cut short");
}

#[test]
fn a_location_with_a_missing_or_wrong_file_is_reported() {
    let scratch = Scratch::new();
    let trace = written(&scratch, "whole");
    fs::remove_file(trace.join("traces/2.def")).unwrap();
    let run = import(&scratch, &trace);
    assert_eq!(
        lines(&run.table("warnings").with("kind", "damage"), "rank text"),
        ["0 traces/2.def is missing, so the figures lack thread 1's later events"]
    );
    assert!(run.output.stderr.contains("traces/2.def is missing"), "{}", run.output);
    assert_eq!(run.table("regions").with("thread", 1).len(), 0);

    // A valid file, but another location's.
    fs::copy(trace.join("traces/2.evt"), trace.join("traces/0.evt")).unwrap();
    let run = import(&scratch, &trace);
    assert!(run.output.stderr.contains("traces/0.evt holds only 14 of its"), "{}", run.output);
}

#[test]
fn a_file_with_a_terabyte_of_zeros_at_its_end_is_not_read_through() {
    let scratch = Scratch::new();
    for path in files_in(&written(&scratch, "whole")) {
        let file = fs::File::options().write(true).open(&path).unwrap();
        let length = file.metadata().unwrap().len();
        file.set_len(1 << 40).unwrap();
        let limited = "rm -rf run; ulimit -v 2000000; exec \"$0\" import whole -o run";
        let output = scratch.job(words!["sh", "-c", limited, PURLIN]).run();
        let is_answered = matches!(output.status.code(), Some(0 | 1));
        assert!(is_answered && !output.stderr.contains("a bug"), "{path:?}: {output}");
        file.set_len(length).unwrap();
    }
}

/// Whatever the input, the result is a message, or a run whose own files are whole.
#[test]
fn no_damage_causes_a_panic_and_no_cut_goes_unnoticed() {
    let scratch = Scratch::new();
    let (trace, output) = (written(&scratch, "whole"), scratch.join("run"));
    let files = files_in(&trace);
    let convert = || -> Option<Vec<warnings::WarningRow>> {
        _ = fs::remove_dir_all(&output);
        fs::create_dir(&output).unwrap();
        Trace::open(&trace).ok()?.write(&output, |_, _| {}).ok()?;
        let analysis = Analysis::new(Run::open(&output).unwrap(), Box::new(|_, _, _| {}));
        assert_eq!(analysis.run.damage, [""; 0]);
        for (number, process) in analysis.processes() {
            assert_eq!(process.damage, [""; 0]);
            for mut steps in Timeline::of(&analysis).threads(number) {
                steps.by_ref().for_each(drop);
                assert_eq!(steps.lost_chunks(), 0);
            }
        }
        _ = (analysis.trees().count(), mpi_sites::rows(&analysis));
        Some(warnings::rows(&analysis))
    };
    let byte = prop_oneof![any::<u8>(), 0u8..9, Just(0xff)];
    // The longer ones are giant numbers: a length, and then that many bytes.
    let bytes = prop_oneof![
        6 => byte.prop_map(|byte| vec![byte]),
        1 => Just(vec![4, 0xfe, 0xff, 0xff, 0xff]),
        1 => Just(vec![8, 0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff]),
    ];
    let changes = prop::collection::vec((any::<Index>(), bytes), 0..4);
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(5),
        cases: rounds(400) as u32,
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let strategy = (any::<Index>(), any::<Index>(), changes);
    let outcome = TestRunner::new(config).run(&strategy, |(file, cut, changes)| {
        let path = file.get(&files);
        let whole = fs::read(path).unwrap();
        let mut bytes = whole.clone();
        for (at, new) in &changes {
            bytes[at.index(whole.len())..].iter_mut().zip(new).for_each(|(old, new)| *old = *new);
        }
        if changes.is_empty() {
            // The last bytes, and in the anchor some more, say nothing that is needed.
            bytes.truncate(cut.index(whole.len() - 12));
        }
        fs::write(path, bytes).unwrap();
        let doubts = std::panic::catch_unwind(std::panic::AssertUnwindSafe(&convert));
        fs::write(path, whole).unwrap();
        let doubts = doubts.map_err(|_| TestCaseError::fail(path.display().to_string()))?;
        let is_noticed = doubts.is_none_or(|all| all.iter().any(|row| row.kind == "damage"));
        prop_assert!(is_noticed || !changes.is_empty(), "{}", path.display());
        Ok(())
    });
    outcome.unwrap();
}
