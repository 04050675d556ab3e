//! The workload for the roofline: `demo/kernels.rs`, which needs nothing.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Result, ensure};
use purlin_format::caches::CacheSim;

use crate::commands::roofline::Counting;
use crate::commands::run::{Args, Run};
use crate::output;

const PROGRAM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels"));

/// Unpacks the workload into `folder`, counts it, and returns the run directory.
pub fn measure(folder: &Path, wanted: &Path) -> Result<PathBuf> {
    let program = folder.join("kernels");
    output::replace_file(&program, 0o755, PROGRAM)?;
    let counting = Some(Counting::default());
    let cache_sim = Some(CacheSim::Sampled);
    let args =
        Args { counting, cache_sim, trace: false, ..super::run_args(wanted, vec![program.into()]) };
    let run = Run::prepare(&args)?;
    let mut command = run.command(&args)?;
    command.stdin(Stdio::null());
    let status = run.wait(&mut run.start(command)?)?;
    ensure!(status.success(), "the workload failed ({status})");
    Ok(run.directory)
}
