//! The table `mpi-ranks`.

use crate::mpi::share;
use crate::table::row;
use crate::{Analysis, text};
use std::collections::BTreeMap;

/// Ranks whose shares differ by less than this are alike.
const ALIKE: f64 = 0.05;

row! {
    /// One rank's time in MPI. Starting and ending MPI are no part of it.
    pub struct RankRow {
        /// The job.
        pub job: u32,
        /// The world rank.
        pub rank: u32,
        /// The process.
        pub process: usize,
        /// Its host.
        pub host: String,
        /// From the end of `MPI_Init`, or the last reset, to the start of `MPI_Finalize`, less pauses.
        pub app_s: Option<f64>,
        /// Those pauses.
        pub paused_s: Option<f64>,
        /// Its time in MPI calls, summed over threads.
        pub mpi_s: Option<f64>,
        /// The part of that in calls that have not returned.
        pub pending_s: Option<f64>,
        /// `mpi_s / app_s`.
        pub mpi_share: Option<f64>,
        /// Its threads that called MPI.
        pub threads: usize,
        /// Its calls that returned.
        pub calls: u64,
        /// Bytes sent, or contributed to a collective.
        pub bytes_sent: u64,
    }
}

/// In order of job and rank.
pub fn rows(analysis: &Analysis) -> Vec<RankRow> {
    let ranks = analysis.profiles().iter().flat_map(|profile| &profile.ranks);
    let rows = ranks.map(|rank| {
        let process = &analysis.run.processes[rank.process];
        RankRow {
            job: process.job,
            rank: rank.rank,
            process: rank.process,
            host: text::from_bytes(&process.image.host),
            app_s: rank.app_s,
            paused_s: rank.app_s.map(|_| process.clock.seconds(rank.interval.paused)),
            mpi_s: rank.app_s.map(|_| rank.mpi_s()),
            pending_s: rank.app_s.map(|_| rank.pending_s),
            mpi_share: rank.app_s.and_then(|app_s| share(rank.mpi_s(), app_s)),
            threads: rank.threads,
            calls: rank.returned.calls,
            bytes_sent: rank.returned.bytes_sent(),
        }
    });
    rows.collect()
}

/// Ranks with a like share of MPI.
#[derive(Clone, Debug, PartialEq)]
pub struct RankGroup {
    /// Ascending.
    pub ranks: Vec<u32>,
    /// Their least, mean and greatest share; none for the ranks that have no share.
    pub shares: Option<[f64; 3]>,
}

/// Sorts ranks into at most `bands` equal bands of share, lowest first, so that outliers stand
/// alone. Ranks without a share make one more group.
pub fn grouped(rows: &[&RankRow], bands: usize) -> Vec<RankGroup> {
    let shares = || rows.iter().filter_map(|row| row.mpi_share);
    let (least, most) = (shares().fold(f64::INFINITY, f64::min), shares().fold(0.0, f64::max));
    let width = ((most - least) / bands as f64).max(ALIKE);
    let mut by_band: BTreeMap<usize, Vec<&RankRow>> = BTreeMap::new();
    for row in rows {
        let band = row
            .mpi_share
            .map_or(bands, |share| (((share - least) / width) as usize).min(bands - 1));
        by_band.entry(band).or_default().push(row);
    }
    let groups = by_band.into_values().map(|members| {
        let spread = crate::mpi::Spread::of(
            members.iter().filter_map(|row| Some((row.rank, row.mpi_share?))),
        );
        RankGroup {
            ranks: members.iter().map(|row| row.rank).collect(),
            shares: spread.map(|spread| [spread.min, spread.mean, spread.max]),
        }
    });
    groups.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_stands_alone_among_a_thousand() {
        let row = |rank| RankRow {
            job: 0,
            rank,
            process: 0,
            host: String::new(),
            app_s: None,
            paused_s: None,
            mpi_s: None,
            pending_s: None,
            mpi_share: match rank {
                7 => None,
                500 => Some(0.02),
                _ => Some(0.6 + f64::from(rank % 3) / 100.0),
            },
            threads: 1,
            calls: 0,
            bytes_sent: 0,
        };
        let rows: Vec<_> = (0..1000).map(row).collect();
        let groups = grouped(&rows.iter().collect::<Vec<_>>(), 5);
        let lists: Vec<_> =
            groups.iter().map(|group| text::number_list(group.ranks.clone())).collect();
        assert_eq!(lists, ["500", "0-6,8-499,501-999", "7"]);
        assert_eq!((groups[0].shares, groups[2].shares), (Some([0.02; 3]), None));
    }
}
