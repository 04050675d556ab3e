//! `purlin export`: a run in another tool's format.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueHint;
use clap::builder::{PossibleValue, PossibleValuesParser};
use purlin_analysis::Analysis;

use crate::staging::{self, Archive};
use crate::{interrupt, output, reading, runs, terminal};

/// What the files in an export's folder are named after.
const STEM: &str = "traces";
const FOLDED_CPU: &str = "folded-cpu";

struct Format {
    name: &'static str,
    help: &'static str,
    /// Whether it is made from events, and binary or else too long for a terminal.
    is_trace: bool,
    /// `None` for one file.
    archive: Option<Archive>,
    write: fn(&Analysis, &Path) -> io::Result<()>,
}

/// An archive is `Some(staging::OTF2)` or `Some(staging::OTF)`.
const FORMATS: &[Format] = &[
    Format {
        name: "otf2",
        help: "PATH/traces.otf2, for Vampir, Scalasca and ViTE",
        is_trace: true,
        archive: Some(staging::OTF2),
        write: purlin_export::otf2::write,
    },
    Format {
        name: "folded",
        help: "the file PATH, for flame-graph tools; needs no --trace",
        is_trace: false,
        archive: None,
        write: purlin_export::folded::write,
    },
    Format {
        name: FOLDED_CPU,
        help: "like folded, but of the CPU samples alone, also where there are regions",
        is_trace: false,
        archive: None,
        write: purlin_export::folded::write_samples,
    },
    Format {
        name: "otf",
        help: "PATH/traces.otf, VampirTrace's OTF 1, for Vampir, ViTE and otfprofile",
        is_trace: true,
        archive: Some(staging::OTF),
        write: purlin_export::otf::write,
    },
    Format {
        name: "perfetto",
        help: "the file PATH, for Perfetto's viewer and trace processor",
        is_trace: true,
        archive: None,
        write: purlin_export::perfetto::write,
    },
];

const EXAMPLES: &str = "\
Examples:
  purlin run --trace -- mpirun -n 4 ./app                     keep the events
  purlin export app.purlin --format otf2 -o app-otf2          then open app-otf2/traces.otf2
  purlin export --format perfetto -o app.pftrace              the newest run here
  purlin export --format folded -o - | flamegraph.pl > a.svg  a flame graph
  purlin table app.purlin events -o events.parquet            for DuckDB, pandas or Spark";

/// Write a run for a trace viewer or a flame-graph tool
///
/// The export appears whole or not at all. In a folder it replaces only an earlier export.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run directory [default: the newest run in the current folder]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// The format
    #[arg(long, value_parser = names())]
    format: String,
    /// The file or folder to write; for a file, - is standard output
    #[arg(short, long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    output: PathBuf,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(FORMATS.iter().map(|it| PossibleValue::new(it.name).help(it.help)))
}

pub fn execute(args: Args) -> Result<()> {
    interrupt::clean_up_on_signals();
    let format = FORMATS.iter().find(|it| it.name == args.format).context("no such format")?;
    let path = args.output.as_path();
    ensure!(
        format.archive.is_none() || path != Path::new("-"),
        "{} is several files: name a folder for them with -o",
        format.name
    );
    if format.is_trace {
        output::refuse_terminal(Some(path), format.name)?;
    }
    let directory = runs::named_or_newest(args.directory)?;
    let analysis = reading::open(&directory)?;
    check_contents(&analysis, format, &directory)?;
    reading::print_doubts_about_calls(&analysis);

    let fill =
        |path: &Path| reading::watch_events(&analysis, true, || (format.write)(&analysis, path));
    let written = match &format.archive {
        Some(archive) => {
            archive.write(path, STEM, fill).map(|()| path.join(format!("{STEM}{}", archive.anchor)))
        }
        None => staging::write_file(path, fill).map(|()| path.to_owned()),
    };
    let written = written.with_context(|| format!("cannot export to {}", path.display()))?;
    if written != Path::new("-") {
        terminal::note(format_args!("wrote {}", written.display()));
    }
    Ok(())
}

fn check_contents(analysis: &Analysis, format: &Format, directory: &Path) -> Result<()> {
    let (processes, directory) = (&analysis.run.processes, directory.display());
    ensure!(!processes.is_empty(), "no process was recorded in {directory}");
    if format.is_trace {
        ensure!(
            processes.iter().any(|process| process.image.trace),
            "{directory} has no events: record them with `purlin run --trace`. Tables and \
             `--format folded` need none."
        );
    } else if analysis.samples().threads.is_empty() {
        ensure!(
            format.name != FOLDED_CPU,
            "{directory} has no CPU samples: the program computed for only a moment, or ran with \
             --no-sample"
        );
        ensure!(
            analysis.trees().next().is_some(),
            "{directory} has no CPU samples, no MPI calls and no regions; name functions with \
             `purlin run --functions GLOB`, or compile with -finstrument-functions"
        );
    }
    Ok(())
}
