//! ArithInt's report, on request and as the file that its own options leave behind.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};
use purlin_analysis::tables::roofline;
use purlin_analysis::{Analysis, text};
use purlin_export::arithint;
use purlin_format::directory;
use purlin_format::job::Launched;
use purlin_format::system::base_name;

use crate::{output, terminal};

/// Writes the report to `file`, or to standard output.
pub fn write(analysis: &Analysis, file: Option<&Path>) -> Result<()> {
    let (process, basis) =
        roofline::busiest_process(analysis).zip(roofline::basis(analysis)).with_context(|| {
            format!(
                "no work was counted in {}, so there is no ArithInt report. Measure with \
                 `purlin roofline -- COMMAND`.",
                analysis.run.path.display()
            )
        })?;
    let program = text::from_bytes(base_name(process.arguments().next().unwrap_or_default()));
    crate::reading::print_missing_roofs(analysis);
    let rows = roofline::rows(analysis);
    output::write(file, |out| Ok(arithint::write(&program, &rows, &basis, out)?))
}

/// Writes `ArithInt_<program>.out` in the current folder, for all ranks together.
pub fn store(analysis: &Analysis, program: &OsStr) -> Result<()> {
    let name = arithint::file_name(OsStr::from_bytes(base_name(program.as_bytes())));
    write(analysis, Some(Path::new(&name)))?;
    terminal::note(format_args!("wrote {}", name.display()));
    Ok(())
}

/// Marks this rank as ended. True for one rank only, once all have.
pub fn is_last_rank(directory: &Path, launched: &Launched) -> bool {
    let directory = directory.as_os_str().as_bytes();
    let key = [&launched.key[..], b"/arithint"].concat();
    let all_done = |size| directory::mark_done(directory, &key, launched.rank, size) == Ok(true);
    launched.size.is_some_and(all_done) && directory::take_reports(directory, &key) != Ok(false)
}
