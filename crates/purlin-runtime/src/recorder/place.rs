//! Reading the options, and claiming a run directory, in a process that `purlin run` did not start.

use super::joined_directory;
use crate::arch::weak_address;
use crate::guest::environment;
use crate::guest::message::{printable, say};
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use purlin_format::job::Launched;
use purlin_format::options::{self, Options, vampirtrace};
use purlin_format::{Errno, directory, system};

static CLAIMANT: AtomicU32 = AtomicU32::new(0);

/// Whether this process claimed the directory, and so no ancestor sees to the run's end.
pub fn is_claimant() -> bool {
    CLAIMANT.load(Relaxed) == system::pid()
}

fn wanted_directory() -> Option<Vec<u8>> {
    environment::get(options::OUTPUT).filter(|wanted| !wanted.is_empty())
}

/// The options, and complaints about them.
pub fn read_options() -> (Options, Vec<String>) {
    Options::read(&|name: &str| {
        let implied = name == options::VAMPIRTRACE && is_linked_for_vampirtrace();
        environment::get(name).or_else(|| implied.then(|| b"1".into()))
    })
}

/// In a run that was begun above it, a program follows that run. A plain link may be for mpiP's
/// sake, or be steered by Purlin's own variables. The symbols are those of [`vampirtrace`].
fn is_linked_for_vampirtrace() -> bool {
    let is_steered = wanted_directory().or_else(|| environment::get(options::MPIP)).is_some();
    joined_directory().is_none()
        && (weak_address!("purlin_built_by_vtcc") != 0
            || weak_address!("purlin_linked") != 0 && !is_steered)
}

/// Claims the directory, and says once for the job what is amiss with its variables.
/// A failure comes with the path that was wanted.
pub fn claim(
    options: &Options,
    launched: Option<&Launched>,
    complaints: &[String],
) -> Result<Vec<u8>, (Vec<u8>, Errno)> {
    let (program, naming) = (environment::program(), &options.naming);
    let (claimed, wanted, may_differ) = match wanted_directory() {
        Some(wanted) => (directory::claim(&wanted, launched), wanted, false),
        None => (naming.claim(program, launched), naming.directory(program), naming.is_counted()),
    };
    let claimed = claimed.map_err(|error| (wanted.clone(), error))?;
    CLAIMANT.store(system::pid(), Relaxed);
    if launched.is_some_and(|launched| launched.rank != 0) {
        return Ok(claimed);
    }
    let first = directory::candidates(&wanted).ok().and_then(|mut all| all.next());
    if !options.quiet && !may_differ && first.as_ref() != Some(&claimed) {
        let (wanted, claimed) = (printable(&wanted), printable(&claimed));
        say(format_args!("{wanted} holds an earlier run; recording in {claimed}"));
    }
    complaints.iter().for_each(|text| say(format_args!("{text}; using the default")));
    let variables = environment::entries().filter_map(|entry| {
        let (name, value) =
            entry.to_bytes().split_at(entry.to_bytes().iter().position(|&byte| byte == b'=')?);
        Some((name, &value[1..]))
    });
    vampirtrace::unsupported(variables)
        .iter()
        .for_each(|text| say(format_args!("warning: {text}")));
    Ok(claimed)
}
