//! Many hosts, their clocks, node-local scratch, mixed jobs, and the analysis as an MPI job.

mod clocks;
mod hosts;
mod mixed;
mod scale;
mod scratch;
mod skew;
mod team;

use std::path::Path;

use purlin_analysis::Analysis;
use purlin_analysis::waits::{Delivery, Kind, Location, Witness};

use crate::support::Table;

fn seconds(rows: &Table) -> f64 {
    rows.iter().map(|row| row.real("time_s")).sum()
}

fn is_root_or_skips() -> bool {
    let is_root = rustix::process::geteuid().is_root();
    if !is_root {
        eprintln!("skipped: making namespaces needs root");
    }
    is_root
}

/// How many messages the timeline has, and how many of them arrive before they were sent.
fn messages_and_reversed(directory: &Path) -> [u64; 2] {
    struct Count([u64; 2]);
    impl Witness for Count {
        fn waited(&mut self, _: Location, _: Kind, _: std::ops::Range<u64>, _: Option<Location>) {}
        fn hopped(&mut self, _: Location, _: u64, _: Option<Location>) {}
        fn finished(&mut self, _: Location, _: u64) {}
        fn delivered(&mut self, message: Delivery) {
            self.0 = [self.0[0] + 1, self.0[1] + u64::from(message.received < message.sent)];
        }
    }
    let (run, mut count) = (purlin_format::read::Run::open(directory).unwrap(), Count([0; 2]));
    Analysis::new(run, Box::new(|_, _, _| {})).witness_waits(&mut count);
    count.0
}
