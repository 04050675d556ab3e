//! Findings, on programs whose faults are planted and which time them themselves.

mod examples;
mod gpu;
mod node;
mod situations;

use std::ffi::OsString;
use std::path::PathBuf;

use crate::support::{Mpi, Row, Scratch, Table, line_of};
use crate::words;

/// What other load on the machine, or more ranks than cores, can rightly cause.
const OF_THE_MACHINE: [&str; 2] = ["shared-core", "descheduled"];

/// The name by which the harness finds a program of `examples/`.
fn example(name: &str) -> String {
    format!("../../examples/{name}.c")
}

fn launch(source: &str, ranks: usize, flags: &[&str], arguments: &[&str]) -> Vec<OsString> {
    let mpi = Mpi::open_mpi();
    let mut command = mpi.launch(ranks, mpi.compile(source, flags));
    command.extend(arguments.iter().map(OsString::from));
    command
}

/// A run that had the machine to itself.
struct Measured {
    scratch: Scratch,
    directory: PathBuf,
    /// What the program printed.
    stdout: String,
    summary: String,
}

impl Measured {
    /// `how` is `run` or `roofline`, with its options.
    fn new(how: &[&str], command: Vec<OsString>) -> Measured {
        let scratch = Scratch::new();
        let directory = scratch.join("run.purlin");
        let job = scratch.purlin(how).args(words!["-o", directory, "--"]).args(command);
        let output = job.alone().succeed();
        Measured { scratch, directory, stdout: output.stdout, summary: output.stderr }
    }

    fn findings(&self) -> Table {
        let all = Table::read(&self.directory, "findings");
        all.filter(|row| !OF_THE_MACHINE.contains(&row.text("kind")))
    }

    fn was_disturbed(&self) -> bool {
        Table::read(&self.directory, "findings").len() > self.findings().len()
    }

    /// The only finding, which must be of this kind and as large as the program says.
    #[track_caller]
    fn finding(&self, kind: &str) -> Row {
        self.finding_less(kind, 0.0)
    }

    /// The same where up to `recording_s` of the program's figure is Purlin's, and so no gain.
    #[track_caller]
    fn finding_less(&self, kind: &str, recording_s: f64) -> Row {
        let finding = self.findings().only();
        assert_eq!(finding.text("kind"), kind, "{finding:?}");
        let cost = self.stdout.split_whitespace().skip_while(|&word| word != "cost:").nth(1);
        let cost_s: f64 = cost.unwrap().parse().unwrap();
        let gain_s = finding.real("gain_s");
        let expected = 0.9 * (cost_s - recording_s)..1.1 * cost_s;
        assert!(expected.contains(&gain_s), "it cost {cost_s} s: {finding:?}");
        finding
    }
}

#[track_caller]
fn assert_at(finding: &Row, source: &str, function: &str, code: &str) {
    assert_eq!(finding.text("function"), function, "{finding:?}");
    assert!(finding.text("file").ends_with(source.rsplit('/').next().unwrap()), "{finding:?}");
    assert_eq!(finding.int("line"), line_of(source, code), "{finding:?}");
}

#[track_caller]
fn assert_says(finding: &Row, phrase: &str) {
    let said = ["text", "evidence", "next_step"].map(|column| finding.text(column)).join("\n");
    assert!(said.contains(phrase), "no {phrase:?} in {finding:?}");
}
