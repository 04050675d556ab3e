//! mpiP's report, verbose and concise.
//!
//! Scripts parse it by title and column, so every width here is mpiP 3.5's.

mod aggregates;
mod callsites;
mod files;
mod header;
mod number;
mod statistics;
mod tasks;

pub use files::{due_reports, file_stem};

use purlin_analysis::Analysis;
use purlin_analysis::job::Job;
use purlin_analysis::mpi::{Moment, Profile, SiteProfile, Statistics, Volume, share};
use purlin_analysis::text::printable;
use purlin_format::mpip_flags::Flags;
use std::io::{Result, Write};

const RULE: usize = 75;

/// The two forms of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Rows for each rank.
    Verbose,
    /// Statistics over ranks.
    Concise,
}

/// One job's report, ready to be written.
pub struct Report<'a> {
    analysis: &'a Analysis,
    job: &'a Job,
    flags: &'a Flags,
    profile: Profile,
    /// mpiP's AppTime and MPITime over all ranks. Only calls that returned count.
    app_s: f64,
    mpi_s: f64,
}

/// Picks one kind of bytes.
type Bytes = fn(&Statistics) -> Volume;
const SENT: Bytes = |statistics| statistics.sent;
const IO: Bytes = |statistics| statistics.io;
const RMA: Bytes = |statistics| statistics.rma;

impl<'a> Report<'a> {
    /// `None` if no rank of the job started MPI and reached `moment`.
    pub fn new(
        analysis: &'a Analysis,
        job: &'a Job,
        moment: Moment,
        flags: &'a Flags,
    ) -> Option<Report<'a>> {
        let mut profile = Profile::new(analysis, job, moment);
        profile.sites.retain(|_, figures| figures.site.is_in_share());
        let app_s = profile.app_s()?;
        let mpi_s = profile.ranks.iter().map(|rank| rank.returned.time_s).sum();
        Some(Report { analysis, job, flags, profile, app_s, mpi_s })
    }

    /// Writes the whole report.
    pub fn write(&self, form: Form, out: &mut dyn Write) -> Result<()> {
        let detail = !self.flags.no_site_detail;
        self.header(form, out)?;
        match form {
            Form::Verbose => self.task_times(out)?,
            Form::Concise => self.task_statistics(out)?,
        }
        if detail && form == Form::Verbose {
            self.callsites(out)?;
        }
        self.aggregates(out)?;
        match form {
            Form::Verbose if detail => self.statistics_by_rank(out)?,
            Form::Concise if detail => {
                self.callsites(out)?;
                self.statistics_over_ranks(out)?;
            }
            _ => {}
        }
        heading("End of Report", out)
    }

    fn sites(&self) -> impl Iterator<Item = &SiteProfile> {
        self.profile.sites.values()
    }

    /// The sites that have some of a figure, most first.
    fn descending(&self, figure: impl Fn(&Statistics) -> f64) -> Vec<&SiteProfile> {
        let mut sites: Vec<_> =
            self.sites().filter(|figures| figure(&figures.total) > 0.0).collect();
        sites.sort_by(|a, b| figure(&b.total).total_cmp(&figure(&a.total)));
        sites
    }

    fn total_bytes(&self, bytes: Bytes) -> f64 {
        self.sites().map(|figures| bytes(&figures.total).total as f64).sum()
    }

    fn has_stacks(&self) -> bool {
        self.job.leader(&self.analysis.run).image.depth > 0
    }

    fn figure(&self, value: f64, precision: usize) -> String {
        number::figure(value, precision, self.flags.fixed_point)
    }
}

fn heading(title: &str, out: &mut dyn Write) -> Result<()> {
    let rule = "-".repeat(RULE);
    writeln!(out, "{rule}\n{:-<RULE$}\n{rule}", format!("@--- {title} "))
}

/// `Send` for `MPI_Send`.
fn call_name(call: &str) -> String {
    printable(call.strip_prefix("MPI_").unwrap_or(call)).into_owned()
}

/// The format has no way to say "none", and mpiP prints 0 for a share of nothing.
fn percent(part: f64, whole: f64) -> f64 {
    100.0 * share(part, whole).unwrap_or(0.0)
}
