//! The sections on each rank's application time and MPI time.

use super::{Report, heading, percent};
use purlin_analysis::mpi::Spread;
use std::io::{Result, Write};

impl Report<'_> {
    /// Rank, AppTime and MPITime. A rank that died while starting MPI has none.
    fn tasks(&self) -> impl Iterator<Item = (u32, f64, f64)> {
        self.profile
            .ranks
            .iter()
            .filter_map(|rank| Some((rank.rank, rank.app_s?, rank.returned.time_s)))
    }

    pub(super) fn task_times(&self, out: &mut dyn Write) -> Result<()> {
        heading("MPI Time (seconds)", out)?;
        writeln!(out, "Task    AppTime    MPITime     MPI%")?;
        let ranks = self.tasks().map(|(rank, app_s, mpi_s)| (rank.to_string(), app_s, mpi_s));
        for (task, app_s, mpi_s) in ranks.chain([("*".into(), self.app_s, self.mpi_s)]) {
            let (app, mpi) = (self.figure(app_s, 3), self.figure(mpi_s, 3));
            writeln!(out, "{task:>4} {app:>10} {mpi:>10}    {:5.2}", percent(mpi_s, app_s))?;
        }
        Ok(())
    }

    pub(super) fn task_statistics(&self, out: &mut dyn Write) -> Result<()> {
        heading("Task Time Statistics (seconds)", out)?;
        writeln!(
            out,
            "                     AppTime           MPITime   MPI%   App Task   MPI Task"
        )?;
        let app = Spread::of(self.tasks().map(|(rank, app_s, _)| (rank, app_s)));
        let mpi = Spread::of(self.tasks().map(|(rank, _, mpi_s)| (rank, mpi_s)));
        let (Some(app), Some(mpi)) = (app, mpi) else {
            return Ok(());
        };
        let ranks = |app_rank: u32, mpi_rank: u32| format!(" {:6} {app_rank:10} {mpi_rank:10}", "");
        for (name, app_s, mpi_s, rest) in [
            ("Max", app.max, mpi.max, ranks(app.max_rank, mpi.max_rank)),
            ("Mean", app.mean, mpi.mean, String::new()),
            ("Min", app.min, mpi.min, ranks(app.min_rank, mpi.min_rank)),
            ("Stddev", app.deviation, mpi.deviation, String::new()),
            ("Aggregate", app.total, mpi.total, format!(" {:6.2}", percent(mpi.total, app.total))),
        ] {
            writeln!(out, "{name:<10} {app_s:17.6} {mpi_s:17.6}{rest}")?;
        }
        Ok(())
    }
}
