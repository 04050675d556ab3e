//! `purlin status`: where each rank is, and why a job hangs.

use std::io;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use clap::ValueHint;
use purlin_analysis::Analysis;
use purlin_analysis::status::{Glance, SECOND_LOOK, Standing, Status};
use purlin_analysis::tables::{jobs, warnings};
use purlin_report::text::{StatusPage, warning_sentences};

use super::report;
use crate::{output, reading, runs};

const EXAMPLES: &str = "\
Examples:
  purlin status                      the newest run here, while it runs or after it was killed
  purlin status app.purlin --all     every group of ranks, even if that takes more than a screen
  purlin table app.purlin pending    each pending call, for scripts";

/// Show where each rank is now, or was when it died, and why a job hangs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run directory [default: the newest run in the current folder]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// This job of the table `jobs` [default: the latest that runs, or else that failed]
    #[arg(long, value_name = "N")]
    job: Option<u32>,
    /// Show every cause and group of ranks, not just what fits on a screen
    #[arg(long)]
    all: bool,
}

pub fn execute(args: Args) -> Result<()> {
    let directory = runs::named_or_newest(args.directory)?;
    let mut run = reading::read(&directory)?;
    let earlier = Glance::at(&run);
    if earlier.is_some() {
        drop(run);
        std::thread::sleep(SECOND_LOOK);
        run = reading::read(&directory)?;
    }
    let analysis = Analysis::new(run, reading::progress());
    let of_job = |job| Status::of(&analysis, job, earlier.as_ref());
    let mut statuses = Vec::from_iter(analysis.jobs.iter().map(of_job));
    // Such as a script that has become a launcher, whose ranks have yet to start.
    statuses.retain(|status| !status.groups.is_empty());

    let urgency = |status: &&Status| {
        let is_live = matches!(status.standing, Standing::Running | Standing::Unseen);
        (status.is_mpi, is_live, status.standing == Standing::Failed, status.job)
    };
    let name = directory.display();
    let status = match args.job {
        Some(number) => statuses.iter().find(|status| status.job == number).with_context(|| {
            format!("{name} has no job {number}; the table `jobs` lists those that it has")
        })?,
        None => statuses.iter().max_by_key(urgency).with_context(|| {
            format!(
                "{name} holds no process: its job has not started one yet, or none was recorded"
            )
        })?,
    };
    let mut doubts = warnings::about_totals(&analysis);
    doubts.retain(|row| {
        ["damage", "recording-stopped", "uncollected", "stale-binary"].contains(&&*row.kind)
    });
    reading::print_sentences(warning_sentences(&doubts));

    // The script around a job that has ended may be about to start the next.
    let is_notable = |other: &Status| {
        other.is_mpi || other.standing == Standing::Running && status.standing != Standing::Running
    };
    let jobs = jobs::rows(&analysis);
    let page = StatusPage {
        job: jobs.iter().find(|job| job.job == status.job).context("the job has no row")?,
        status,
        others: &Vec::from_iter(
            statuses.iter().filter(|it| is_notable(it) && it.job != status.job),
        ),
        now: SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64(),
        is_whole: args.all,
    };
    let text = page.render(report::style_of(&io::stdout()));
    output::write(None, |out| Ok(out.write_all(text.as_bytes())?))
}
