//! `purlin roofline`: `purlin run`, with instructions, FLOPs and bytes counted too.

use std::ffi::{OsStr, OsString};

use anyhow::Result;
use clap::Args as _;
use purlin_analysis::roofs::Peaks;
use purlin_format::caches::{CacheSim, Geometry};

use super::run;
use crate::roofs::{PeakArgs, peak};

const EXAMPLES: &str = "\
Examples:
  purlin roofline -- ./app                                count, and judge by this machine's roofs
  purlin roofline -- mpirun -n 4 ./app                    each rank, with its MPI profile too
  srun -n 512 purlin roofline -- ./app                    then: purlin report app.purlin
  purlin roofline --peak-gflops 80 --peak-bw 20 -- ./app  judge by other roofs
  purlin roofline --caches L1=48K:12,L2=2M:16,L3=105M:15 -- ./app    with another CPU's caches

ArithInt's spellings -peak_gflops and -peak_bw work too, and also write ArithInt_<program>.out.";

/// Measure a command as `run` does, and count its instructions, FLOPs and bytes too
///
/// The summary says whether the program, its threads and its functions are bound by memory or by
/// arithmetic. It needs no hardware counters and no rebuild. If this CPU model's roofs are not
/// known yet, they are measured once, after the job has ended. A flag wins over its variable.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "purlin roofline [OPTIONS] -- <COMMAND>...")]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    run: run::Args,
    #[command(flatten)]
    peaks: PeakArgs,
    /// Which accesses the cache model sees: none, those of bursts, or all [default: sampled]
    /// [env: PURLIN_CACHE_SIM]
    #[arg(long, value_name = "off|sampled|full", value_parser = cache_sim)]
    cache_sim: Option<CacheSim>,
    /// The caches to model, as SIZE:WAYS, such as L1=32K:8,L2=512K:8,L3=32M:16,line=64
    /// [default: this machine's] [env: PURLIN_CACHES]
    #[arg(long, value_name = "LEVELS")]
    #[arg(value_parser = run::checked(Geometry::parse, Geometry::WANTED))]
    caches: Option<String>,
    #[arg(long = "peak_gflops", hide = true, value_name = "X", conflicts_with = "peak_gflops")]
    #[arg(value_parser = peak, allow_hyphen_values = true)]
    arithint_gflops: Option<f64>,
    #[arg(long = "peak_bw", hide = true, value_name = "Y", conflicts_with = "peak_bw")]
    #[arg(value_parser = peak, allow_hyphen_values = true)]
    arithint_bw: Option<f64>,
}

/// What `roofline` adds to a run.
#[derive(Clone, Copy, Default)]
pub struct Counting {
    pub peaks: Peaks,
    pub writes_arithint: bool,
}

pub fn execute(args: Args) -> Result<()> {
    let flags = PeakArgs {
        peak_gflops: args.peaks.peak_gflops.or(args.arithint_gflops),
        peak_bw: args.peaks.peak_bw.or(args.arithint_bw),
    };
    let writes_arithint = args.arithint_gflops.or(args.arithint_bw).is_some();
    let counting = Some(Counting { peaks: flags.peaks()?, writes_arithint });
    run::execute(run::Args { counting, cache_sim: args.cache_sim, caches: args.caches, ..args.run })
}

fn cache_sim(text: &str) -> Result<CacheSim, String> {
    CacheSim::parse(text).ok_or_else(|| format!("it must be {}", CacheSim::WANTED))
}

/// Gives ArithInt's options the second dash that the parser needs. The program's own arguments
/// stay as they are.
pub fn respell(mut words: Vec<OsString>) -> Vec<OsString> {
    if words.get(1).is_none_or(|word| word != "roofline") {
        return words;
    }
    let mut options = Args::augment_args(clap::Command::new("roofline"));
    options.build();
    let mut rest = words[2..].iter_mut();
    while let Some(word) = rest.next() {
        let text = word.to_string_lossy();
        if text == "--" || !text.starts_with('-') {
            break;
        }
        if matches!(text.split('=').next(), Some("-peak_gflops" | "-peak_bw")) {
            *word = format!("-{text}").into();
        }
        if awaits_value(&options, word) {
            rest.next();
        }
    }
    words
}

fn awaits_value(options: &clap::Command, word: &OsStr) -> bool {
    let word = word.to_string_lossy();
    let mut valued = options.get_arguments().filter(|option| option.get_action().takes_values());
    valued.any(|option| match word.strip_prefix("--") {
        Some(long) => option.get_long() == Some(long),
        // In `-qo` the value is the next word, and in `-oout` it is not.
        None => option.get_short().and_then(|short| word.find(short)) == Some(word.len() - 1),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_purlins_own_options_are_respelled() {
        for (line, respelled) in [
            (
                "roofline -peak_gflops 9 -peak_bw=3 -- a",
                "roofline --peak_gflops 9 --peak_bw=3 -- a",
            ),
            ("roofline -qo d --depth 2 -peak_bw 3 a", "roofline -qo d --depth 2 --peak_bw 3 a"),
            ("roofline -- a -peak_bw 3", "roofline -- a -peak_bw 3"),
            ("roofline -ofoo a -peak_bw 3", "roofline -ofoo a -peak_bw 3"),
            ("roofline --trace a -peak_bw 3", "roofline --trace a -peak_bw 3"),
            ("run -peak_bw 3", "run -peak_bw 3"),
        ] {
            let words = |line: &str| -> Vec<OsString> {
                ["purlin"].into_iter().chain(line.split(' ')).map(Into::into).collect()
            };
            assert_eq!(respell(words(line)), words(respelled));
        }
    }
}
