//! The "Callsite … statistics" sections.

use super::{Bytes, IO, RMA, Report, SENT, call_name, heading, percent};
use purlin_analysis::mpi::{SiteProfile, Statistics};
use std::io::{Result, Write};

impl Report<'_> {
    /// The verbose report's: figures per call, for each rank.
    pub(super) fn statistics_by_rank(&self, out: &mut dyn Write) -> Result<()> {
        let mut sites: Vec<_> = self.sites().collect();
        sites.sort_by_key(|figures| (&figures.site.call, figures.site.number));
        self.times_by_rank(&sites, out)?;
        self.bytes_by_rank("Message Sent statistics (all, sent bytes)", SENT, &sites, out)?;
        self.bytes_by_rank("I/O statistics (all, I/O bytes)", IO, &sites, out)?;
        self.bytes_by_rank("RMA statistics (all, origin bytes)", RMA, &sites, out)
    }

    /// The concise report's: figures over the ranks' totals.
    pub(super) fn statistics_over_ranks(&self, out: &mut dyn Write) -> Result<()> {
        self.over_ranks(
            "Time statistics (all callsites, milliseconds)",
            |rank| rank.time_s * 1e3,
            out,
        )?;
        let sent = match self.flags.collective_report {
            true => "Message Sent statistics (all callsites, bytes sent)",
            false => "Message Sent statistics (all callsites, sent bytes)",
        };
        let (io, rma) = (
            "I/O statistics (all callsites, bytes)",
            "RMA Target statistics (all callsites, bytes)",
        );
        for (title, bytes) in [(sent, SENT), (io, IO), (rma, RMA)] {
            if self.total_bytes(bytes) > 0.0 {
                self.over_ranks(title, |rank| bytes(rank).total as f64, out)?;
            }
        }
        Ok(())
    }

    fn times_by_rank(&self, sites: &[&SiteProfile], out: &mut dyn Write) -> Result<()> {
        let pairs: usize = sites.iter().map(|figures| figures.by_rank.len()).sum();
        heading(&format!("Callsite Time statistics (all, milliseconds): {pairs}"), out)?;
        writeln!(
            out,
            "Name              Site Rank  Count      Max     Mean      Min   App%   MPI%"
        )?;
        for (index, figures) in sites.iter().enumerate() {
            if index > 0 {
                writeln!(out)?;
            }
            let mut row = |rank: &str, calls: &Statistics, app_s: f64, mpi_s: f64| {
                let times = [calls.max_s, Some(calls.time_s / calls.calls as f64), calls.min_s];
                let [max, mean, min] =
                    times.map(|time_s| self.figure(time_s.unwrap_or(f64::NAN) * 1e3, 3));
                let (app, mpi) = (percent(calls.time_s, app_s), percent(calls.time_s, mpi_s));
                writeln!(
                    out,
                    "{} {rank:>4} {:6} {max:>8} {mean:>8} {min:>8} {app:6.2} {mpi:6.2}",
                    label(figures),
                    calls.calls
                )
            };
            for (rank, calls) in &figures.by_rank {
                let rank = &self.profile.ranks[*rank];
                if percent(calls.time_s, rank.returned.time_s) >= self.flags.print_threshold {
                    row(
                        &rank.rank.to_string(),
                        calls,
                        rank.app_s.unwrap_or(0.0),
                        rank.returned.time_s,
                    )?;
                }
            }
            row("*", &figures.total, self.app_s, self.mpi_s)?;
        }
        Ok(())
    }

    fn bytes_by_rank(
        &self,
        title: &str,
        bytes: Bytes,
        sites: &[&SiteProfile],
        out: &mut dyn Write,
    ) -> Result<()> {
        for (index, figures) in
            sites.iter().filter(|figures| bytes(&figures.total).total > 0).enumerate()
        {
            if index == 0 {
                heading(&format!("Callsite {title}"), out)?;
                write!(
                    out,
                    "Name              Site Rank   Count       Max      Mean       Min       Sum"
                )?;
            }
            writeln!(out)?;
            let mut row = |rank: &str, calls: &Statistics| {
                let moved = bytes(calls);
                let sizes = [
                    moved.max as f64,
                    moved.total as f64 / calls.calls as f64,
                    moved.min as f64,
                    moved.total as f64,
                ];
                let [max, mean, min, sum] = sizes.map(|size| self.figure(size, 4));
                writeln!(
                    out,
                    "{} {rank:>4} {:7} {max:>9} {mean:>9} {min:>9} {sum:>9}",
                    label(figures),
                    calls.calls
                )
            };
            // The `*` row sums the rows above it, which leaves out ranks that moved nothing.
            let mut total = Statistics::default();
            for (rank, calls) in figures.by_rank.iter().filter(|(_, calls)| bytes(calls).total > 0)
            {
                row(&self.profile.ranks[*rank].rank.to_string(), calls)?;
                total.add(calls);
            }
            row("*", &total)?;
        }
        Ok(())
    }

    fn over_ranks(
        &self,
        title: &str,
        figure: impl Fn(&Statistics) -> f64,
        out: &mut dyn Write,
    ) -> Result<()> {
        let sites = self.descending(&figure);
        heading(&format!("Callsite {title}: {}", sites.len()), out)?;
        writeln!(
            out,
            "Name              Site   Tasks       Max      Mean       Min MaxRnk MinRnk"
        )?;
        for figures in sites {
            let Some(spread) = self.profile.spread(figures, &figure) else {
                continue;
            };
            let [max, mean, min] =
                [spread.max, spread.mean, spread.min].map(|value| self.figure(value, 4));
            let (tasks, max_rank, min_rank) = (spread.ranks, spread.max_rank, spread.min_rank);
            writeln!(
                out,
                "{} {tasks:7} {max:>9} {mean:>9} {min:>9} {max_rank:6} {min_rank:6}",
                label(figures)
            )?;
        }
        Ok(())
    }
}

/// The columns Name and Site.
fn label(figures: &SiteProfile) -> String {
    format!("{:<17} {:4}", call_name(&figures.site.call), figures.site.number)
}
