//! `purlin diff`: what changed between two runs, and limits on that for CI.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Result, bail, ensure};
use clap::{ValueEnum, ValueHint};
use purlin_analysis::diff::{Diff, Limit, Side};
use purlin_analysis::{Analysis, table, text};
use purlin_report::text::{excess_sentence, render_diff};

use super::page::{PageArgs, Prepared};
use super::report;
use crate::failure::Failure;
use crate::{interrupt, output, reading, terminal};

const OVER_A_LIMIT: u8 = 3;

const EXAMPLES: &str = "\
Examples:
  purlin diff before.purlin after.purlin            what a change to the program did
  purlin diff 4.purlin 64.purlin                    how it scales, and what does not
  purlin diff main.purlin pr.purlin -o diff.html    the same for a browser
  purlin diff main.purlin pr.purlin -o diff.csv     every figure, for scripts
  purlin diff main.purlin pr.purlin --fail-over time=10 --fail-over messages=0";

/// Say what changed between two runs, by function and call site
///
/// The runs may be of different builds, and on different numbers of ranks or threads. Exits with 3
/// if a limit is exceeded, and with 1 if one cannot be checked.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run directory to compare with: the earlier run, or the one on fewer ranks
    #[arg(value_name = "A", value_hint = ValueHint::DirPath)]
    a: PathBuf,
    /// The run directory to judge
    #[arg(value_name = "B", value_hint = ValueHint::DirPath)]
    b: PathBuf,
    /// Exit with 3 if B exceeds A by more than PERCENT; repeatable. METRIC is time, messages or
    /// bytes_sent; with `purlin roofline`, flops, instructions or system_instructions; with --heap,
    /// allocations
    #[arg(long, value_name = "METRIC=PERCENT")]
    fail_over: Vec<Limit>,
    /// The format [default: the one that FILE ends in, else text]
    #[arg(long)]
    format: Option<Format>,
    /// Write to FILE, not to standard output
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    #[command(flatten)]
    page: PageArgs,
}

impl Args {
    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    fn format(&self) -> Format {
        let named = || Format::from_str(self.file()?.extension()?.to_str()?, true).ok();
        self.format.or_else(named).unwrap_or(Format::Text)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// The largest changes, on about one screen
    Text,
    /// B's web page, with the changes first
    Html,
    /// Every figure
    Csv,
    /// Every figure
    Json,
}

pub fn execute(args: Args) -> Result<()> {
    interrupt::clean_up_on_signals();
    let is_page = args.format() == Format::Html;
    if is_page {
        output::refuse_terminal(args.file(), "a web page")?;
    }
    let a = side(&open(&args.a)?, &args.a);
    let b = open(&args.b)?;
    let prepared = is_page.then(|| args.page.prepare(&b, false)).transpose()?;
    let diff = Diff::of([a, side(&b, &args.b)], &args.fail_over);
    if fs::canonicalize(&args.a)? == fs::canonicalize(&args.b)? {
        terminal::warning("A and B are the same run");
    }
    let written = match prepared {
        Some(Prepared { page, index }) => {
            Prepared { page: page.with_changes(&diff), index }.write(args.file())
        }
        None => write(&diff, &args),
    };
    // A reader that has left, such as `head`, must not turn a verdict into a success.
    let judged = judge(&diff);
    if let (Err(error), Err(_)) = (&written, &judged) {
        crate::failure::report(error);
    }
    judged.and(written)
}

fn open(directory: &Path) -> Result<Analysis> {
    let analysis = reading::open(directory)?;
    ensure!(
        !analysis.run.processes.is_empty(),
        "no process was recorded in {}",
        directory.display()
    );
    Ok(analysis)
}

fn side(analysis: &Analysis, directory: &Path) -> Side {
    Side::of(analysis, &text::shell_word(&text::from_path(directory)))
}

fn write(diff: &Diff, args: &Args) -> Result<()> {
    let file = args.file();
    let write = match args.format() {
        Format::Csv => table::write_csv,
        Format::Json => table::write_json,
        Format::Text | Format::Html => {
            let style =
                if file.is_some() { report::PLAIN } else { report::style_of(&io::stdout()) };
            return output::write(file, |out| {
                Ok(out.write_all(render_diff(diff, style).as_bytes())?)
            });
        }
    };
    diff.doubts.iter().for_each(|doubt| terminal::warning(&doubt.text));
    output::write(file, |out| Ok(write(&diff.rows(), out)?))
}

fn judge(diff: &Diff) -> Result<()> {
    let (mut unchecked, mut exceeded) = (Vec::new(), Vec::new());
    for verdict in &diff.verdicts {
        match &verdict.outcome {
            Ok(row) => exceeded.extend(excess_sentence(row)),
            Err(why) => {
                unchecked.push(format!("cannot check {}: {why}", verdict.limit.metric.name()))
            }
        }
    }
    let code = if unchecked.is_empty() { OVER_A_LIMIT } else { 1 };
    let sentences = [unchecked, exceeded].concat();
    if !sentences.is_empty() {
        bail!(Failure { code, message: sentences.join(";\n  ") });
    }
    Ok(())
}
