//! `purlin locate` (hidden): the lookup behind `mpiP_find_src_loc`.

use std::num::ParseIntError;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use purlin_analysis::symbols::{self, Frame};
use purlin_analysis::text::printable;

use crate::output;

/// Print the function, file and line of an address, each on a line
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    /// An executable or shared library
    module: PathBuf,
    /// An address in that file, in hexadecimal
    #[arg(value_parser = hexadecimal)]
    address: u64,
}

fn hexadecimal(text: &str) -> Result<u64, ParseIntError> {
    u64::from_str_radix(text.strip_prefix("0x").unwrap_or(text), 16)
}

pub fn execute(Args { module, address }: Args) -> Result<()> {
    let frames = symbols::locate(&module, address)
        .with_context(|| format!("cannot read {}", module.display()))?;
    let Some(Frame { function: Some(function), file, line, .. }) = frames.first() else {
        bail!("no function in {} covers {address:#x}", module.display());
    };
    // mpiP's spelling of a position that is not known.
    let (file, line) = (file.as_deref().unwrap_or("[unknown]"), line.unwrap_or(0));
    output::write(None, |out| {
        Ok(writeln!(out, "{}\n{}\n{line}", printable(function), printable(file))?)
    })
}
