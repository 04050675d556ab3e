//! The table `messages`.

use crate::Analysis;
use crate::job::rank_of;
use crate::mpi::Interval;
use crate::table::row;
use std::collections::BTreeMap;

row! {
    /// What one rank sent to another, point to point.
    pub struct MessageRow {
        /// The sender's world rank.
        pub sender: u32,
        /// The receiver's.
        pub receiver: u32,
        /// How many messages.
        pub messages: u64,
        /// Their bytes.
        pub bytes: u64,
        /// Their job.
        pub job: u32,
    }
}

/// In order of job, sender and receiver.
pub fn rows(analysis: &Analysis) -> Vec<MessageRow> {
    let mut pairs = BTreeMap::new();
    for (_, process) in analysis.processes() {
        let Some(sender) = rank_of(process) else {
            continue;
        };
        let epochs = Interval::whole(process).epochs;
        for (peer, traffic) in
            process.traffic.iter().filter(|(peer, _)| epochs.contains(&peer.epoch))
        {
            let (job, receiver) = (process.job, peer.rank);
            let row = pairs.entry((job, sender, receiver)).or_insert(MessageRow {
                sender,
                receiver,
                messages: 0,
                bytes: 0,
                job,
            });
            row.messages = row.messages.saturating_add(traffic.messages);
            row.bytes = row.bytes.saturating_add(traffic.bytes);
        }
    }
    pairs.into_values().collect()
}
