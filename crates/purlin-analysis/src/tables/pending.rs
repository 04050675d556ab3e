//! The table `pending`.

use crate::Analysis;
use crate::job::rank_of;
use crate::table::row;
use purlin_format::live::{Ending, Endpoint};
use purlin_format::read::Awaited;
use std::sync::Arc;

row! {
    /// An MPI call that has not returned.
    pub struct PendingRow {
        /// The world rank.
        pub rank: Option<u32>,
        /// The thread.
        pub thread: usize,
        /// The MPI function.
        pub call: Arc<str>,
        /// The caller's source file.
        pub file: Option<Arc<str>>,
        /// Its line.
        pub line: Option<u32>,
        /// The world rank that it waits for, if that is one.
        pub peer: Option<u32>,
        /// The tag that it waits for, if that is one.
        pub tag: Option<u32>,
        /// How long it has waited, or had when the process died.
        pub since_s: f64,
        /// The caller.
        pub function: Option<Arc<str>>,
        /// Its executable or library, where it has no line.
        pub module: Option<Arc<str>>,
        /// The process.
        pub process: usize,
        /// Its job.
        pub job: u32,
        /// Whether `since_s` ends at the last sign of life, since the time of death is not known.
        pub at_least: bool,
    }
}

/// In order of process and thread.
pub fn rows(analysis: &Analysis) -> Vec<PendingRow> {
    let mut rows = Vec::new();
    for (number, process) in analysis.processes() {
        for (thread, info) in process.threads.iter().enumerate() {
            let Some(pending) = &info.pending else {
                continue;
            };
            let Some(site) = analysis.sites.of(number, pending.node) else {
                continue;
            };
            let awaited = endpoint(&site.call, &pending.awaited);
            rows.push(PendingRow {
                rank: rank_of(process),
                thread,
                call: site.call.clone(),
                file: site.file(),
                line: site.line(),
                peer: awaited.rank,
                tag: awaited.tag,
                since_s: process.clock.seconds(process.end.saturating_sub(pending.entered)),
                function: site.function(),
                module: site.module(&analysis.stacks),
                process: number,
                job: process.job,
                at_least: process.ending == Ending::Unknown,
            });
        }
    }
    rows
}

/// What all awaited messages have in common. Any one of several may have arrived already, so
/// naming it could blame the wrong rank. A send-receive is given by its receiving half.
fn endpoint(call: &str, awaited: &Awaited) -> Endpoint {
    let Awaited::Peers { endpoints, complete: true } = awaited else {
        return Endpoint::default();
    };
    let considered = if call.starts_with("MPI_Sendrecv") { 1 } else { endpoints.len() };
    let common = |a: Endpoint, b: Endpoint| Endpoint {
        rank: a.rank.filter(|_| a.rank == b.rank),
        tag: a.tag.filter(|_| a.tag == b.tag),
        is_send: a.is_send && b.is_send,
    };
    endpoints.iter().copied().take(considered).reduce(common).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_certain_is_named() {
        let endpoints = vec![
            Endpoint { rank: Some(1), tag: Some(5), is_send: false },
            Endpoint { rank: Some(2), tag: Some(5), is_send: false },
        ];
        let peers = |complete| Awaited::Peers { endpoints: endpoints.clone(), complete };
        assert_eq!(
            endpoint("MPI_Waitall", &peers(true)),
            Endpoint { rank: None, tag: Some(5), is_send: false }
        );
        assert_eq!(endpoint("MPI_Waitall", &peers(false)), Endpoint::default());
        assert_eq!(endpoint("MPI_Sendrecv", &peers(true)), endpoints[0]);
    }
}
