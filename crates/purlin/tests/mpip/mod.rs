//! Everything that a user of mpiP relies on.

mod api;
mod flags;
mod pcontrol;
mod report;

use std::fs;

use crate::support::{Job, Mpi, Scratch};
use crate::words;

const RUN: &str = "run.purlin";

/// A report, split as mpiP's users split it: at the `@--- title` lines.
struct Report(String);

impl Report {
    fn titles(&self) -> Vec<&str> {
        self.0
            .lines()
            .filter_map(|line| Some(line.strip_prefix("@--- ")?.trim_end_matches(['-', ' '])))
            .collect()
    }

    fn has(&self, title: &str) -> bool {
        self.titles().iter().any(|found| found.starts_with(title))
    }

    /// The lines of the section whose title starts so, from its column names on.
    #[track_caller]
    fn lines(&self, title: &str) -> Vec<&str> {
        let (_, rest) = self
            .0
            .split_once(&format!("@--- {title}"))
            .unwrap_or_else(|| panic!("no {title} in\n{}", self.0));
        rest.lines().skip(2).take_while(|line| !line.starts_with("-----")).collect()
    }

    /// The other words of the section's only row that starts with `first`.
    #[track_caller]
    fn row(&self, title: &str, first: &[&str]) -> Vec<&str> {
        let rows =
            self.lines(title).into_iter().map(|line| line.split_whitespace().collect::<Vec<_>>());
        let mut found: Vec<_> = rows.filter(|words| words.starts_with(first)).collect();
        assert_eq!(found.len(), 1, "rows {first:?} of {title} in\n{}", self.0);
        found.remove(0).split_off(first.len())
    }

    #[track_caller]
    fn numbers(&self, title: &str, first: &[&str]) -> Vec<f64> {
        self.row(title, first).iter().map(|word| word.parse().unwrap()).collect()
    }

    /// The Count of a call that has one site.
    #[track_caller]
    fn calls(&self, call: &str) -> f64 {
        self.numbers("Aggregate Time", &[call])[4]
    }
}

/// `purlin run -q` on two ranks of a program in `tests/programs/profile/`.
fn job(scratch: &Scratch, program: &str) -> Job {
    let mpi = Mpi::open_mpi();
    let program = mpi.compile(&format!("profile/{program}"), &[]);
    scratch.purlin(["run", "-q", "-o", RUN, "--"]).args(mpi.launch(2, program))
}

/// What `purlin report --format FORMAT` prints.
fn printed(scratch: &Scratch, format: &str) -> Report {
    Report(scratch.purlin(words!["report", RUN, "--format", format]).succeed().stdout)
}

/// The names of the report files in the scratch folder, in order.
fn file_names(scratch: &Scratch) -> Vec<String> {
    scratch.names().into_iter().filter(|name| name.ends_with(".mpiP")).collect()
}

fn files(scratch: &Scratch) -> Vec<Report> {
    file_names(scratch)
        .iter()
        .map(|name| Report(fs::read_to_string(scratch.join(name)).unwrap()))
        .collect()
}
