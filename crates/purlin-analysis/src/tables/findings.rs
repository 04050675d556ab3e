//! The table `findings`.

use crate::table::row;
use crate::text::number_list;
use crate::{Analysis, findings};
use std::sync::Arc;

row! {
    /// One fault, and what mending it could save.
    pub struct FindingRow {
        /// Such as `imbalance`.
        pub kind: &'static str,
        /// The rank that causes it; of several, the worst.
        pub rank: Option<u32>,
        /// The function that causes it.
        pub function: Option<Arc<str>>,
        /// Its source file.
        pub file: Option<Arc<str>>,
        /// The line there.
        pub line: Option<u32>,
        /// An estimate of how much shorter the job would be without it.
        pub gain_s: f64,
        /// What is wrong.
        pub text: String,
        /// The measurements behind it, one on each line.
        pub evidence: String,
        /// What to do about it.
        pub next_step: String,
        /// All the ranks that cause it, such as `0,4-7`.
        pub ranks: Option<String>,
        /// The job.
        pub job: u32,
    }
}

/// The greatest gain first.
pub fn rows(analysis: &Analysis) -> Vec<FindingRow> {
    let rows = findings::all(analysis).into_iter().map(|finding| FindingRow {
        kind: finding.kind,
        rank: finding.rank,
        function: finding.source.function,
        file: finding.source.file,
        line: finding.source.line,
        gain_s: finding.gain_s,
        text: finding.text,
        evidence: finding.evidence.join("\n"),
        next_step: finding.next_step,
        ranks: (!finding.ranks.is_empty()).then(|| number_list(finding.ranks)),
        job: finding.job,
    });
    rows.collect()
}
