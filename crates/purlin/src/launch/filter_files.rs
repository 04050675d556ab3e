//! Checks the filter file and the group file while a mistake in them still costs nothing.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::{fs, io};

use purlin_analysis::text;
use purlin_format::filter::{BadLine, Filter, Groups, MAX_BAD_LINES};
use purlin_format::options::Options;
use purlin_format::system;

use crate::failure::Failure;
use crate::runs;

/// The wrong file altogether has nothing but bad lines.
const MOST_LINES: usize = 10;

pub fn check(options: &Options) -> Result<(), Failure> {
    check_file("filter", options.filter.as_deref(), |file| Filter::parse(file).1)?;
    check_file("group", options.groups.as_deref(), |file| Groups::parse(file).1)
}

fn check_file(
    kind: &str,
    path: Option<&[u8]>,
    bad_lines_of: fn(&[u8]) -> Vec<BadLine>,
) -> Result<(), Failure> {
    let Some(path) = path.map(|path| Path::new(OsStr::from_bytes(path))) else { return Ok(()) };
    let name = text::from_path(runs::shortened(path));
    let message = match read(path).map(|file| bad_lines_of(&file)).as_deref() {
        Ok([]) => return Ok(()),
        Ok([only]) => format!("the {kind} file {name}, {only}. The program was not started."),
        Ok(bad_lines) => {
            let count = bad_lines.len();
            let more = if count == MAX_BAD_LINES { " or more" } else { "" };
            let list: String =
                bad_lines.iter().take(MOST_LINES).map(|line| format!("\n  {line}")).collect();
            format!(
                "the {kind} file {name} has {count}{more} bad lines. The program was not started.{list}"
            )
        }
        Err(error) => {
            format!("cannot read the {kind} file {name}: {error}. The program was not started.")
        }
    };
    Err(Failure { code: 2, message })
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    if fs::metadata(path)?.file_type().is_fifo() {
        return Err(io::Error::other("it is a pipe, and each process must read it"));
    }
    Ok(system::read(path.as_os_str().as_bytes())?)
}
