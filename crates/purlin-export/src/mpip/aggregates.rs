//! The "top twenty" sections.

use super::{Bytes, IO, RMA, Report, SENT, call_name, heading, percent};
use purlin_analysis::mpi::SizeClass;
use std::io::{Result, Write};

const TOP: usize = 20;

impl Report<'_> {
    pub(super) fn aggregates(&self, out: &mut dyn Write) -> Result<()> {
        self.top_times(out)?;
        if self.total_bytes(SENT) > 0.0 {
            self.top_bytes("Sent Message Size", "Sent%", SENT, out)?;
            if let Some(threshold) = self.flags.message_threshold {
                self.large_messages(threshold, out)?;
            }
            self.histograms(out)?;
        }
        for (title, bytes) in [("I/O Size", IO), ("RMA Origin Size", RMA)] {
            if self.total_bytes(bytes) > 0.0 {
                self.top_bytes(title, "I/O%", bytes, out)?;
            }
        }
        Ok(())
    }

    fn top_times(&self, out: &mut dyn Write) -> Result<()> {
        heading("Aggregate Time (top twenty, descending, milliseconds)", out)?;
        let last_column = if self.has_stacks() { "    COV" } else { "" };
        writeln!(
            out,
            "Call                 Site       Time    App%    MPI%      Count{last_column}"
        )?;
        for figures in self.descending(|total| total.time_s).into_iter().take(TOP) {
            let (call, site, total) =
                (call_name(&figures.site.call), figures.site.number, &figures.total);
            let time = self.figure(total.time_s * 1e3, 3);
            let (app, mpi) = (percent(total.time_s, self.app_s), percent(total.time_s, self.mpi_s));
            write!(out, "{call:<20} {site:4} {time:>10}  {app:6.2}  {mpi:6.2} {:10}", total.calls)?;
            if self.has_stacks() {
                let spread = self.profile.spread(figures, |rank| rank.time_s);
                write!(
                    out,
                    " {:6.2}",
                    spread.and_then(|spread| spread.variation()).unwrap_or(0.0)
                )?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    fn top_bytes(
        &self,
        title: &str,
        last_column: &str,
        bytes: Bytes,
        out: &mut dyn Write,
    ) -> Result<()> {
        heading(&format!("Aggregate {title} (top twenty, descending, bytes)"), out)?;
        writeln!(
            out,
            "Call                 Site      Count      Total       Avrg {last_column:>6}"
        )?;
        let all = self.total_bytes(bytes);
        for figures in self.descending(|total| bytes(total).total as f64).into_iter().take(TOP) {
            let (call, site, calls) =
                (call_name(&figures.site.call), figures.site.number, figures.total.calls);
            let moved = bytes(&figures.total).total as f64;
            let (total, mean) = (self.figure(moved, 3), self.figure(moved / calls as f64, 3));
            writeln!(
                out,
                "{call:<20} {site:4} {calls:10} {total:>10} {mean:>10} {:6.2}",
                percent(moved, all)
            )?;
        }
        Ok(())
    }

    /// mpiP's `-m`. Sizes are recorded as ranges, so calls in one that spans the threshold are
    /// counted apart.
    fn large_messages(&self, threshold: u64, out: &mut dyn Write) -> Result<()> {
        let sending = self
            .sites()
            .flat_map(|figures| &figures.by_rank)
            .filter(|(_, rank)| rank.sent.total > 0);
        let all = sending.fold(0u64, |sum, (_, rank)| sum.saturating_add(rank.calls));
        let (mut large, mut undecided) = (0u64, 0u64);
        for (&(least, most), &calls) in &self.profile.sent_sizes {
            if least >= threshold {
                large = large.saturating_add(calls);
            } else if most >= threshold {
                undecided = undecided.saturating_add(calls);
            }
        }
        let large = large.min(all);
        writeln!(
            out,
            "\nTotal send/collective operation calls >= {threshold} bytes : {large} of {all} operations"
        )?;
        if undecided > 0 {
            writeln!(
                out,
                "Not counted: {undecided} calls with sizes on both sides of it. A power of two is exact."
            )?;
        }
        Ok(())
    }

    fn histograms(&self, out: &mut dyn Write) -> Result<()> {
        if self.flags.collective_histogram {
            heading("Aggregate Collective Time (top twenty, descending)", out)?;
            let cells =
                self.profile.collectives.iter().filter(|(class, _)| *class.call != *"MPI_Scan");
            let shares = cells.map(|(class, calls)| (class, percent(calls.time_s, self.mpi_s)));
            self.histogram("MPI Time %", "collective", shares.collect(), out)?;
        }
        if self.flags.point_to_point_histogram {
            heading("Aggregate Point-To-Point Sent (top twenty, descending)", out)?;
            let all = self.total_bytes(SENT);
            let shares = self
                .profile
                .sends
                .iter()
                .map(|(class, calls)| (class, percent(calls.sent.total as f64, all)));
            self.histogram("MPI Sent %", "point to point", shares.collect(), out)?;
        }
        Ok(())
    }

    fn histogram(
        &self,
        column: &str,
        kind: &str,
        mut shares: Vec<(&SizeClass, f64)>,
        out: &mut dyn Write,
    ) -> Result<()> {
        shares.retain(|(_, share)| *share > 0.0);
        shares.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        if shares.is_empty() {
            return writeln!(out, "No {kind} operations to report");
        }
        writeln!(
            out,
            "Call                 {column:>10}             Comm Size             Data Size"
        )?;
        for (class, share) in shares.into_iter().take(TOP) {
            let (call, share) = (call_name(&class.call), self.figure(share, 3));
            writeln!(
                out,
                "{call:<20} {share:>10}  {:>20}  {:>20}",
                bin(class.rank_bits),
                bin(class.byte_bits)
            )?;
        }
        Ok(())
    }
}

/// The numbers that need this many bits; the first bin is 0 to 7.
fn bin(bits: u32) -> String {
    let least = if bits <= 3 { 0 } else { 1u128 << (bits - 1) };
    format!("{least:8} - {:8}", (1u128 << bits) - 1)
}
