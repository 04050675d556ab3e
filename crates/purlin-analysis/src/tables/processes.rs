//! The table `processes`.

use crate::job::{command_of, rank_of};
use crate::table::row;
use crate::{Analysis, text};

row! {
    /// One process image: a process from its start, or from an `exec`.
    pub struct ProcessRow {
        /// Its number.
        pub process: usize,
        /// The image that started it or that it replaced, if that was recorded.
        pub parent: Option<usize>,
        /// Its job.
        pub job: u32,
        /// Its host.
        pub host: String,
        /// Its process id.
        pub pid: Option<u32>,
        /// Its world rank.
        pub rank: Option<u32>,
        /// Its command line.
        pub command: String,
        /// The CPUs that it could run on.
        pub cpus: Option<String>,
        /// Its peak resident size.
        pub peak_rss_bytes: Option<u64>,
        /// Its lifetime.
        pub wall_s: f64,
        /// How it ended.
        pub ending: String,
    }
}

/// In order of process.
pub fn rows(analysis: &Analysis) -> Vec<ProcessRow> {
    let rows = analysis.processes().map(|(number, process)| ProcessRow {
        process: number,
        parent: process.parent,
        job: process.job,
        host: text::from_bytes(&process.image.host),
        pid: process.pid(),
        rank: rank_of(process),
        command: command_of(process),
        cpus: (!process.cpus.is_empty()).then(|| text::number_list(process.cpus.iter().copied())),
        peak_rss_bytes: process.peak_rss_bytes,
        wall_s: process.clock.seconds(process.end.saturating_sub(process.start())),
        ending: process.ending.to_string(),
    });
    rows.collect()
}
