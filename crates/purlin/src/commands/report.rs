//! `purlin report`, and the summary that follows a run.

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{ValueEnum, ValueHint};
use purlin_analysis::job::Job;
use purlin_analysis::mpi::Moment;
use purlin_analysis::{Analysis, text};
use purlin_export::mpip::{Form, Report};
use purlin_format::mpip_flags::Flags;
use purlin_format::options::MPIP;
use purlin_report::Tables;
use purlin_report::text::{Length, Style, render};

use super::arithint;
use super::page::PageArgs;
use crate::failure::Failure;
use crate::roofs::PeakArgs;
use crate::{output, reading, runs, terminal};

/// For files and pipes.
pub const PLAIN: Style = Style { width: 100, colour: false };

const EXAMPLES: &str = "\
Examples:
  purlin report                                        the newest run here
  purlin report app.purlin --format summary            the one screen that `purlin run` prints
  purlin report app.purlin -o app.html                 one file for a browser, with a timeline
  purlin report app.purlin --format svg -o app.svg     the roofline as a plot
  purlin report app.purlin --format mpip -o app.mpiP   for scripts that read mpiP's report
  MPIP='-n -t 5' purlin report --format mpip           with mpiP's flags";

/// Report on a run, as text, as a web page, as a plot, or in mpiP's or ArithInt's format
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run directory [default: the newest run in the current folder]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// The kind of report [default: html or svg if FILE ends in that, else text]
    #[arg(long)]
    format: Option<Format>,
    /// Write to FILE, not to standard output
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// mpiP's formats: only this job of the table `jobs` [default: each in turn]
    #[arg(long, value_name = "N")]
    job: Option<u32>,
    /// mpiP's formats: the figures at the Nth MPI_Pcontrol(3) or (4), from 1
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    snapshot: Option<u32>,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    peaks: PeakArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Ranks, call sites, messages, regions, the call tree, counted work and processes
    Text,
    /// One screen
    Summary,
    /// One web page that needs no other file
    Html,
    /// The roofline as a plot, for a run of `purlin roofline`
    Svg,
    /// mpiP's verbose report
    Mpip,
    /// mpiP's concise report
    MpipConcise,
    /// ArithInt's report, for a run of `purlin roofline`
    Arithint,
}

pub fn execute(args: Args) -> Result<()> {
    let named = || match args.output.as_ref()?.extension()?.to_str()? {
        "html" | "htm" => Some(Format::Html),
        "svg" => Some(Format::Svg),
        _ => None,
    };
    match args.format.or_else(named).unwrap_or(Format::Text) {
        Format::Html => write_html(&args),
        Format::Text => write_text(&args, Length::Full),
        Format::Summary => write_text(&args, Length::Summary),
        Format::Svg => write_svg(&args),
        Format::Mpip => write_mpip(&args, Form::Verbose),
        Format::MpipConcise => write_mpip(&args, Form::Concise),
        Format::Arithint => write_arithint(&args),
    }
}

/// Prints the one-screen summary on standard error.
pub fn print_summary(analysis: &Analysis) {
    let text = text_of(analysis, Length::Summary, style_of(&io::stderr()));
    // The blank line sets it off from the program's own output.
    let _ = io::stderr().write_all(format!("\n{text}").as_bytes());
}

/// Prints the one-screen summary on standard output.
pub fn write_summary(analysis: &Analysis) -> Result<()> {
    let text = text_of(analysis, Length::Summary, style_of(&io::stdout()));
    output::write(None, |out| Ok(out.write_all(text.as_bytes())?))
}

/// For the formats that cover a whole run.
fn open_whole(args: &Args) -> Result<Analysis> {
    if args.job.is_some() || args.snapshot.is_some() {
        bail!(Failure {
            code: 2,
            message: "--job and --snapshot need --format mpip or mpip-concise".into()
        });
    }
    let peaks = args.peaks.peaks()?;
    reading::open_with(&runs::named_or_newest(args.directory.clone())?, peaks)
}

fn write_arithint(args: &Args) -> Result<()> {
    let analysis = open_whole(args)?;
    reading::print_doubts(&analysis);
    arithint::write(&analysis, args.output.as_deref())
}

fn write_html(args: &Args) -> Result<()> {
    output::refuse_terminal(args.output.as_deref(), "a web page")?;
    args.page.prepare(&open_whole(args)?, false)?.write(args.output.as_deref())
}

fn write_svg(args: &Args) -> Result<()> {
    let analysis = open_whole(args)?;
    let directory = analysis.run.path.display();
    ensure!(
        !analysis.work().threads.is_empty(),
        "no work was counted in {directory}, so there is no plot. Measure with `purlin roofline \
         -- COMMAND`."
    );
    let Some(svg) = purlin_report::plot::svg(&Tables::of_roofline(&analysis)) else {
        bail!("the program in {directory} did no floating-point arithmetic, so there is no plot");
    };
    reading::print_doubts(&analysis);
    reading::print_missing_roofs(&analysis);
    output::write(args.output.as_deref(), |out| Ok(out.write_all(svg.as_bytes())?))
}

fn write_text(args: &Args, length: Length) -> Result<()> {
    // Freeing a large run piece by piece would take a twentieth of the time.
    let analysis = std::mem::ManuallyDrop::new(open_whole(args)?);
    let file = args.output.as_deref().filter(|path| *path != Path::new("-"));
    let text =
        text_of(&analysis, length, if file.is_some() { PLAIN } else { style_of(&io::stdout()) });
    output::write(file, |out| Ok(out.write_all(text.as_bytes())?))
}

fn text_of(analysis: &Analysis, length: Length, style: Style) -> String {
    render(&Tables::of(analysis), &word_for(analysis), length, style)
}

/// The run's directory, as the user would type it.
pub fn word_for(analysis: &Analysis) -> String {
    text::shell_word(&text::from_path(runs::shortened(&analysis.run.path))).into_owned()
}

pub fn style_of(stream: &(impl IsTerminal + AsFd)) -> Style {
    let columns = rustix::termios::tcgetwinsize(stream).ok().map(|size| usize::from(size.ws_col));
    let width = columns
        .filter(|&columns| columns > 0)
        .map_or(PLAIN.width, |columns| columns.clamp(40, 160));
    Style { width, colour: terminal::wants_colour(stream) }
}

fn write_mpip(args: &Args, form: Form) -> Result<()> {
    let directory = runs::named_or_newest(args.directory.clone())?;
    let analysis = reading::open(&directory)?;
    reading::print_doubts(&analysis);
    let asked = std::env::var_os(MPIP).map(|text| Flags::parse(text.as_bytes()));
    asked.iter().flat_map(|(_, mistakes)| mistakes).for_each(terminal::warning);
    let flags_of = |job: &Job| match (&asked, job.mpip(&analysis.run)) {
        (Some((flags, _)), _) => flags.clone(),
        (None, Some(recorded)) => Flags::parse(recorded).0,
        (None, None) => {
            Flags { collective_histogram: true, point_to_point_histogram: true, ..Flags::default() }
        }
    };
    let wanted =
        analysis.jobs.iter().filter(|job| args.job.is_none_or(|number| job.number == number));
    let jobs: Vec<_> = wanted.map(|job| (job, flags_of(job))).collect();
    let directory = directory.display();
    if let (Some(number), []) = (args.job, &jobs[..]) {
        bail!("{directory} has no job {number}; the table `jobs` lists those that it has");
    }

    let moment = args.snapshot.map_or(Moment::End, |number| Moment::Snapshot(number as usize - 1));
    let reports: Vec<_> =
        jobs.iter().filter_map(|(job, flags)| Report::new(&analysis, job, moment, flags)).collect();
    if let (Some(number), []) = (args.snapshot, &reports[..]) {
        bail!(
            "{directory} has no snapshot {number}; each call of MPI_Pcontrol(3) or (4) makes one"
        );
    }
    ensure!(
        !reports.is_empty(),
        "no process in {directory} started MPI, so there is no mpiP report"
    );
    output::write(args.output.as_deref(), |out| {
        Ok(reports.iter().try_for_each(|report| report.write(form, out))?)
    })
}
