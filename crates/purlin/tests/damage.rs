//! Damaged, incomplete and newer run directories: a clear message, and whatever is intact.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use purlin_analysis::mpi::Moment;
use purlin_analysis::{Analysis, table, tables};
use purlin_export::mpip::{Form, Report};
use purlin_report::text::{Length, Style, render};

use crate::support::{Mpi, Run, Scratch};
use crate::words;

const READERS: [&[&str]; 5] = [
    &["report"],
    &["report", "--format", "mpip"],
    &["table", "mpi-sites"],
    &["table", "regions"],
    &["analyze"],
];

fn traced_ring(scratch: &Scratch) -> Run {
    let mpi = Mpi::open_mpi();
    scratch.measure(
        &["--trace"],
        [mpi.launch(2, mpi.compile("ring.c", &[])), words!["20000"]].concat(),
    )
}

/// A rank's file with this extension.
fn file_of(run: &Run, rank: u32, extension: &str) -> PathBuf {
    let pid = run.table("processes").with("rank", rank).only().int("pid");
    let files =
        run.directory.join("processes").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut own =
        files.filter(|file| file.to_str().unwrap().ends_with(&format!(".{pid}.0.{extension}")));
    own.next().unwrap()
}

fn change(file: &Path, edit: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(file).unwrap();
    edit(&mut bytes);
    fs::write(file, bytes).unwrap();
}

fn sends(run: &Run, rank: u32) -> u64 {
    run.table("mpi-sites").with("rank", rank).with("call", "MPI_Send").sum("calls")
}

#[track_caller]
fn assert_every_reader_says(scratch: &Scratch, code: i32, text: &str) {
    for command in READERS {
        let output = scratch.purlin(command).run().expect_code(code);
        assert!(output.stdout.contains(text) || output.stderr.contains(text), "{output}");
    }
}

#[test]
fn a_newer_version_is_refused_and_left_untouched() {
    let scratch = Scratch::new();
    let run = traced_ring(&scratch);
    fs::write(run.directory.join("purlin-run"), "purlin-run 99\n").unwrap();
    assert_every_reader_says(&scratch, 1, "format version 99");
    assert!(!run.directory.join("symbols").exists());
}

#[test]
fn what_is_no_run_is_named_as_such() {
    let scratch = Scratch::new();
    assert_every_reader_says(&scratch, 1, "no run in the current folder");
    for (path, expected) in [(".", "is not a run directory"), ("missing", "cannot read missing")] {
        let output = scratch.purlin(["report", path]).run().expect_code(1);
        assert!(output.stderr.contains(expected) && output.stderr.lines().count() == 1, "{output}");
    }
}

#[test]
fn a_missing_rank_is_named_and_the_other_is_read() {
    let scratch = Scratch::new();
    let run = traced_ring(&scratch);
    for file in ["live", "events"].map(|extension| file_of(&run, 0, extension)) {
        fs::remove_file(file).unwrap();
    }
    assert_every_reader_says(&scratch, 0, "no data from 1 of 2 ranks (0)");
    assert_eq!(sends(&run, 1), 20_000);
}

#[test]
fn a_truncated_live_file_is_reported_and_the_other_rank_is_read() {
    let scratch = Scratch::new();
    let run = traced_ring(&scratch);
    let file = file_of(&run, 1, "live");
    for length in [4096, 700, 10, 0] {
        change(&file, |bytes| bytes.truncate(length));
        assert_every_reader_says(&scratch, 0, file.file_name().unwrap().to_str().unwrap());
        assert!(!run.table("warnings").with("kind", "damage").is_empty());
        assert_eq!(sends(&run, 0), 20_000);
    }
}

#[test]
fn damaged_events_are_reported_and_the_totals_stay_exact() {
    let scratch = Scratch::new();
    let run = traced_ring(&scratch);
    let events = |rank| run.table("traces").with("rank", rank).only().int("events");
    let before = [events(0), events(1)];
    change(&file_of(&run, 0, "events"), |bytes| bytes[1000] ^= 1);
    change(&file_of(&run, 1, "events"), |bytes| bytes.truncate(bytes.len() / 2));
    assert_eq!(run.table("warnings").with("kind", "lost-events").len(), 2);
    for rank in [0, 1] {
        assert!((1..before[rank as usize]).contains(&events(rank)));
        assert_eq!(sends(&run, rank), 20_000);
    }
}

#[test]
fn damaged_stored_symbols_are_looked_up_again() {
    let scratch = Scratch::new();
    let run = traced_ring(&scratch);
    let before = run.table("mpi-sites");
    let stored = run.directory.join("symbols");
    fs::write(&stored, fs::read_to_string(&stored).unwrap().replace("main", "mein")).unwrap();
    assert_eq!(run.table("mpi-sites"), before);
    assert!(run.table("warnings").is_empty(), "the file is whole again");
}

/// Every table and report, in this process because that is fast. Gives the calls at all sites,
/// and whether anything was doubted.
fn read_everything(directory: &Path) -> (u64, bool) {
    let analysis =
        Analysis::new(purlin_format::read::Run::open(directory).unwrap(), Box::new(|_, _, _| {}));
    for listing in tables::ALL {
        table::write_json(&*(listing.build)(&analysis), &mut std::io::sink()).unwrap();
    }
    render(
        &purlin_report::Tables::of(&analysis),
        "run",
        Length::Full,
        Style { width: 80, colour: false },
    );
    let flags = purlin_format::mpip_flags::Flags::parse(b"-y -p -m 1").0;
    for report in
        analysis.jobs.iter().filter_map(|job| Report::new(&analysis, job, Moment::End, &flags))
    {
        for form in [Form::Verbose, Form::Concise] {
            report.write(form, &mut std::io::sink()).unwrap();
        }
    }
    let calls = tables::mpi_sites::rows(&analysis).iter().map(|row| row.calls).sum();
    (calls, !tables::warnings::rows(&analysis).is_empty())
}

#[test]
fn no_damage_changes_a_count_without_a_warning() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let run = scratch.measure(&[], mpi.launch(2, mpi.compile("profile/sections.c", &[])));
    let file = file_of(&run, 0, "live");
    let whole = fs::read(&file).unwrap();
    let used: Vec<_> = (0..whole.len()).filter(|&index| whole[index] != 0).collect();
    let (calls, doubted) = read_everything(&run.directory);
    assert!(calls > 0 && !doubted);

    let mut runner = TestRunner::new(Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let damage =
        (any::<Index>(), prop::collection::vec(any::<u8>(), 1..12), prop::bool::weighted(0.1));
    let outcome = runner.run(&damage, |(place, garbage, cut)| {
        let (mut bytes, start) = (whole.clone(), *place.get(&used));
        bytes[start..].iter_mut().zip(garbage).for_each(|(byte, garbage)| *byte = garbage);
        bytes.truncate(if cut { start } else { whole.len() });
        fs::write(&file, bytes).unwrap();
        let (found, doubted) = read_everything(&run.directory);
        prop_assert!(
            found == calls || (found < calls && doubted),
            "{found} of {calls} calls, damage at {start}"
        );
        Ok(())
    });
    outcome.unwrap();
}
