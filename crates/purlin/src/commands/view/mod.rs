//! `purlin view`: the web page of a run, with detail on demand.

mod access;
mod answers;
mod server;

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueHint;

use super::page::{PageArgs, Prepared};
use crate::roofs::PeakArgs;
use crate::{output, reading, runs, terminal};
use access::Token;
use answers::Site;

const EXAMPLES: &str = "\
Examples:
  purlin view                             the newest run here
  purlin view app.purlin --port 8700      for a tunnel: ssh -L 8700:127.0.0.1:8700 HOST";

/// Serve a run's web page, with a timeline down to single events
///
/// It listens on loopback only, and prints a URL with a random token. Ctrl-C ends it.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The run directory [default: the newest run in the current folder]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    /// The port [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    peaks: PeakArgs,
}

pub fn execute(args: Args) -> Result<()> {
    let (peaks, directory) = (args.peaks.peaks()?, runs::named_or_newest(args.directory)?);
    // Before the long work, so that a port which is taken costs nothing.
    let wanted = args.port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted))
        .with_context(|| format!("cannot listen on port {wanted}"))?;
    let Prepared { page, index } =
        args.page.prepare(&reading::open_with(&directory, peaks)?, true)?;
    let mut document = Vec::new();
    page.write(index.as_ref(), &mut document)?;
    drop(page);

    let (token, port) = (Token::new()?, listener.local_addr()?.port());
    output::write(None, |out| Ok(writeln!(out, "http://127.0.0.1:{port}/{token}/")?))?;
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    terminal::note(format_args!(
        "open that in a browser. From another machine, first run: ssh -N -L {port}:127.0.0.1:{port} {host}"
    ));
    terminal::note("Ctrl-C ends it");
    server::run(listener, Site { token, document: document.into(), index })
}
