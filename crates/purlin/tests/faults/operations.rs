//! What a run says about the operations of `faults/operation.h`, and what the program knows.

use std::ffi::OsString;
use std::fs;

use purlin_analysis::Analysis;
use purlin_analysis::tables::warnings::{self, WarningRow};
use purlin_analysis::tables::{heap, io, regions, work};
use purlin_format::event::Event;
use purlin_format::read;
use purlin_format::work::PARTIAL;

use super::modes::Mode;
use crate::support::{Run, Scratch, compile};
use crate::words;

/// The operations of `two_halves.c` before its fault, and in all.
pub const FIRST_HALF: u64 = 1000;
pub const ALL: u64 = 7100;
/// Its exit status.
pub const STATUS: i32 = 7;

pub fn two_halves(fault: &str) -> Vec<OsString> {
    words![compile("faults/two_halves.c", &[]), fault]
}

pub fn create_ledger(scratch: &Scratch) {
    fs::write(scratch.join("ledger"), [0; 24]).unwrap();
}

/// The program's pid once it operates, and the operations that each of two threads has completed.
pub fn read_ledger(scratch: &Scratch) -> [u64; 3] {
    purlin_format::live::words_of(&fs::read(scratch.join("ledger")).unwrap()).unwrap()
}

/// A run, read in this process because that is fast.
pub struct Recorded {
    pub analysis: Analysis,
    /// The number of operations, by each witness that the mode has.
    pub counts: Vec<(&'static str, u64)>,
    pub warnings: Vec<WarningRow>,
}

impl Recorded {
    #[track_caller]
    pub fn read(mode: Mode, run: &Run) -> Self {
        let opened = read::Run::open(&run.directory);
        let opened = opened.unwrap_or_else(|why| panic!("{why}: {}", run.output));
        let analysis = Analysis::new(opened, Box::new(|_, _, _| {}));
        let mut counts = vec![("totals", calls(&analysis, "wait"))];
        if mode.has("--trace") {
            counts.push(("events", enters(&analysis, "wait")));
        }
        if mode.has("--heap") {
            let stacks = heap::rows(&analysis).into_iter();
            let own = stacks.filter(|row| row.bytes == 4321 * row.allocations);
            counts.push(("heap", own.map(|row| row.allocations).sum()));
            counts.push(("io", writes(&analysis, "/dev/null")));
        }
        if mode.has("--functions") {
            counts.push(("functions", calls(&analysis, "operation")));
        }
        if mode.has("roofline") {
            let functions = work::rows(&analysis).into_iter();
            let own = functions.filter(|row| &*row.function == "operation");
            counts.push(("flops", own.map(|row| row.flops as u64).sum()));
        }
        Self { counts, warnings: warnings::rows(&analysis), analysis }
    }

    /// Whether a warning says that this witness lacks something.
    pub fn admits_loss_of(&self, witness: &str) -> bool {
        self.warnings.iter().any(|row| match &*row.kind {
            "damage" | "recording-stopped" | "missing-child" => true,
            "lost-events" => witness == "events",
            PARTIAL => witness == "flops",
            purlin_format::functions::MISSED => witness == "functions",
            _ => false,
        })
    }

    /// Each witness has all operations of `two_halves.c`, or at least `kept` and a warning.
    /// Says whether any were lost.
    #[track_caller]
    pub fn assert_whole_or_admitted(&self, kept: u64, run: &Run) -> bool {
        for &(witness, count) in &self.counts {
            let is_admitted = (kept..ALL).contains(&count) && self.admits_loss_of(witness);
            let (warnings, output) = (&self.warnings, &run.output);
            assert!(count == ALL || is_admitted, "{witness}: {count}, {warnings:?}\n{output}");
        }
        self.counts.iter().any(|&(_, count)| count < ALL)
    }
}

pub fn calls(analysis: &Analysis, region: &str) -> u64 {
    let mut sum = 0;
    regions::rows(analysis).for_each(|row| sum += row.calls * u64::from(&*row.region == region));
    sum
}

pub fn writes(analysis: &Analysis, path: &str) -> u64 {
    io::rows(analysis).into_iter().filter(|row| row.path == path).map(|row| row.writes).sum()
}

pub fn enters(analysis: &Analysis, region: &str) -> u64 {
    let mut count = 0;
    for process in &analysis.run.processes {
        let is_it = |node| process.region_of(node).is_some_and(|it| *it.name == *region.as_bytes());
        for thread in process.trace().threads {
            thread.for_each(|_, event| {
                count += u64::from(matches!(event, Event::Enter(node) if is_it(node)));
            });
        }
    }
    count
}
