//! The workload that needs nothing: `demo/heat.rs` on `demo/standin.rs`, with us as its launcher.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process;

use anyhow::{Context, Result, ensure};

use crate::commands::run::Run;
use crate::output;

const PROGRAM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/heat"));
const STAND_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libstandin.so"));

/// Unpacks the workload into `folder`, measures it, and returns the run directory.
pub fn measure(folder: &Path, wanted: &Path) -> Result<PathBuf> {
    let program = folder.join("heat");
    output::replace_file(&program, 0o755, PROGRAM)?;
    output::replace_file(&folder.join("libstandin.so"), 0o755, STAND_IN)?;

    let args = super::run_args(wanted, vec![program.into()]);
    let run = Run::prepare(&args)?;
    let mut ranks = Vec::new();
    // If one rank ends early, the other finds the socket closed and ends too.
    for (rank, socket) in <[_; 2]>::from(UnixStream::pair()?).into_iter().enumerate() {
        let mut command = run.command(&args)?;
        command
            .stdin(OwnedFd::from(socket))
            .env("PMI_RANK", rank.to_string())
            .env("PMI_SIZE", "2")
            .env("PMI_JOBID", format!("demo-{}", process::id()));
        ranks.push(command.spawn().context("cannot start the workload")?);
    }
    for mut rank in ranks {
        let status = rank.wait()?;
        ensure!(status.success(), "the workload failed ({status})");
    }
    Ok(run.directory)
}
