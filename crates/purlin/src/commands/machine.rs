//! `purlin machine`: measures the roofs, caches them, and prints them.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use purlin_analysis::text::printable;
use purlin_analysis::units::counted;
use purlin_roofs::{DEFAULT_DURATION, Machine, Roof};

use crate::{machine, output};

const MORE: &str = "\
The roofs are the highest rates of arithmetic (GFLOP/s) and of traffic to each cache and to memory \
(GB/s), from one thread up to all CPUs that this command may use. `purlin roofline` judges \
programs against them. They are cached for each model of CPU, in $PURLIN_CACHE or ~/.cache/purlin.

Run it on an idle machine of the kind that runs your jobs.

Examples:
  purlin machine                                measure here
  srun --exclusive -N 1 -n 1 purlin machine     measure a whole compute node
  taskset -c 0-7 purlin machine                 use only these CPUs";

/// Measure this machine's peak FLOP rates and bandwidths
#[derive(clap::Args)]
#[command(after_help = MORE)]
pub struct Args {
    /// About how long to measure; longer gives a disturbed machine more chances
    #[arg(
        long,
        value_name = "N",
        default_value_t = DEFAULT_DURATION.as_secs(),
        value_parser = clap::value_parser!(u64).range(1..=3600),
        allow_negative_numbers = true
    )]
    seconds: u64,
}

pub fn execute(args: Args) -> Result<()> {
    let measured = machine::measure(Duration::from_secs(args.seconds))?;
    output::write(None, |out| {
        print_table(out, &measured.fresh)?;
        let Some(file) = &measured.file else { return Ok(()) };
        writeln!(out, "\nSaved in {}", printable(&file.to_string_lossy()))?;
        let teams = measured.merged.conditions.iter();
        let kept = teams.filter(|team| !measured.fresh.conditions.contains(team));
        let kept: Vec<_> = kept.map(|team| counted(team.threads as u64, "thread")).collect();
        if !kept.is_empty() {
            let kept = kept.join(", ");
            writeln!(out, "It keeps the roofs of an earlier, wider or quieter run for {kept}.")?;
        }
        Ok(())
    })
}

/// A row for each roof, and a column for each number of threads.
fn print_table(out: &mut dyn Write, machine: &Machine) -> io::Result<()> {
    writeln!(out, "Roofs of {}\n", printable(&machine.cpu_model))?;
    write!(out, "{:>22}", "threads:")?;
    for team in &machine.conditions {
        write!(out, " {:>7}", team.threads)?;
    }
    writeln!(out)?;
    let mut rows: Vec<&Roof> = Vec::new();
    for roof in &machine.roofs {
        if rows.iter().all(|row| row.name != roof.name) {
            rows.push(roof);
        }
    }
    for Roof { name, unit, .. } in rows {
        let indent = if name.contains('-') { "  " } else { "" };
        write!(out, "{:15}{unit:7}", format!("{indent}{name}"))?;
        for team in &machine.conditions {
            match machine.roof(name, team.threads).map(|roof| roof.value) {
                Some(value) => write!(out, " {value:7.*}", usize::from(value < 1000.0))?,
                None => write!(out, " {:>7}", "-")?,
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
