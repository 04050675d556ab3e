//! `purlin roofline`: `purlin run`, with instructions, FLOPs and bytes counted too.

use std::ffi::{OsStr, OsString};

use anyhow::{Result, bail};
use clap::Args as _;
use purlin_analysis::roofs::Peaks;

use super::run;
use crate::failure::Failure;
use crate::launch::environment::variable;
use crate::roofs::{PeakArgs, peak};

const CACHE_SIM: &str = "PURLIN_CACHE_SIM";

const EXAMPLES: &str = "\
Examples:
  purlin roofline -- ./app                                count, and judge by this machine's roofs
  purlin roofline -- mpirun -n 4 ./app                    each rank, with its MPI profile too
  srun -n 512 purlin roofline -- ./app                    then: purlin report app.purlin
  purlin roofline --peak-gflops 80 --peak-bw 20 -- ./app  judge by other roofs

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
    /// The cache model; this version has none [default: off] [env: PURLIN_CACHE_SIM]
    #[arg(long, value_name = "off", value_parser = cache_sim)]
    cache_sim: Option<()>,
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
    let model = variable(CACHE_SIM).filter(|text| args.cache_sim.is_none() && !text.is_empty());
    if let Some(Err(why)) = model.map(|text| cache_sim(&String::from_utf8_lossy(&text))) {
        bail!(Failure { code: 2, message: format!("{CACHE_SIM}: {why}") });
    }
    let flags = PeakArgs {
        peak_gflops: args.peaks.peak_gflops.or(args.arithint_gflops),
        peak_bw: args.peaks.peak_bw.or(args.arithint_bw),
    };
    let writes_arithint = args.arithint_gflops.or(args.arithint_bw).is_some();
    let counting = Some(Counting { peaks: flags.peaks()?, writes_arithint });
    run::execute(run::Args { counting, ..args.run })
}

fn cache_sim(text: &str) -> Result<(), &'static str> {
    match text {
        "off" => Ok(()),
        "sampled" | "full" => Err("this version has no cache model, so only `off` works"),
        _ => Err("must be `off`"),
    }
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
