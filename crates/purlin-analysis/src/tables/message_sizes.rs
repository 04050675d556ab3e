//! The table `message-sizes`.

use crate::Analysis;
use crate::mpi::Statistics;
use crate::table::row;
use std::collections::BTreeMap;

/// The profile does not tell smaller sizes apart.
const LEAST_BITS: u32 = 3;

row! {
    /// The sending calls of one kind whose sizes lie within a factor of two.
    pub struct SizeRow {
        /// The job.
        pub job: u32,
        /// `point-to-point` or `collective`.
        pub kind: &'static str,
        /// The fewest bytes that a call in this row may have sent.
        pub min_bytes: u64,
        /// The most.
        pub max_bytes: u64,
        /// The calls of all ranks.
        pub calls: u64,
        /// Their bytes.
        pub bytes_sent: u64,
        /// Their time; none if no call was timed.
        pub time_s: Option<f64>,
    }
}

/// In order of job, kind and size.
pub fn rows(analysis: &Analysis) -> Vec<SizeRow> {
    let mut rows = Vec::new();
    for profile in analysis.profiles() {
        for (kind, classes) in
            [("point-to-point", &profile.sends), ("collective", &profile.collectives)]
        {
            let mut by_bits = BTreeMap::<u32, Statistics>::new();
            for (class, statistics) in classes {
                by_bits.entry(class.byte_bits.clamp(LEAST_BITS, 64)).or_default().add(statistics);
            }
            rows.extend(by_bits.into_iter().map(|(bits, sum)| SizeRow {
                job: profile.job,
                kind,
                min_bytes: if bits == LEAST_BITS { 0 } else { 1 << (bits - 1) },
                max_bytes: u64::MAX >> (64 - bits),
                calls: sum.calls,
                bytes_sent: sum.sent.total,
                time_s: sum.min_s.map(|_| sum.time_s),
            }));
        }
    }
    rows
}
