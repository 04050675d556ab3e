//! `<prefix>.otf`: a job's trace, with the processes that it started.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, iter, thread};

use anyhow::{Context, Result};
use purlin_analysis::{Analysis, text};
use purlin_export::otf::{self, Selection};
use purlin_format::live::Ending;
use purlin_format::options::naming::TRACE;
use purlin_format::read::{Process, Run};
use purlin_format::system::Task;

use super::files::{prefix_of, with_ending};
use crate::staging::{self, Archive};
use crate::{library, output, reading, terminal};

/// Snapshots that `otfaux` added to an earlier trace go with it.
const ARCHIVE: Archive = Archive { has_part: otf::has_part, ..staging::OTF };

#[derive(Clone, Copy)]
pub struct Style {
    /// Whether to write events, and not only summaries.
    pub events: bool,
    pub progress: bool,
}

/// At a job's end the terminal is the program's.
const UNASKED: Style = Style { events: true, progress: false };

/// The job whose trace a process is in. A rank without a launcher hands no job on to its children.
pub fn job_of(run: &Run, process: &Process) -> u32 {
    let parent = |process: &&Process| run.processes.get(process.parent?);
    let mut line = iter::successors(Some(process), parent);
    let rank = line.find(|one| one.rank.is_some()).filter(|_| process.image.job.is_empty());
    rank.unwrap_or(process).job
}

fn members(run: &Run, program: &Process) -> Vec<usize> {
    let numbers = 0..run.processes.len();
    numbers.filter(|&number| job_of(run, &run.processes[number]) == program.job).collect()
}

/// Writes the trace of a program's job in place of an earlier one, and gives its anchor file.
pub fn write(
    analysis: &Analysis,
    program: &Process,
    prefix: &Path,
    style: Style,
) -> Result<PathBuf> {
    let name =
        prefix.file_name().with_context(|| format!("{} names no trace", prefix.display()))?;
    let (folder, name) = (output::parent(prefix), text::from_bytes(name.as_bytes()));
    let selection = Selection { processes: &members(&analysis.run, program), events: style.events };
    let anchor = with_ending(&prefix.with_file_name(&name), TRACE);
    let fill = |fresh: &Path| otf::write_as(analysis, selection, fresh, &name);
    let written = set_other_trace_aside(folder, &name).and_then(|()| {
        ARCHIVE.write(folder, &name, |fresh| {
            reading::watch_events(analysis, style.progress, || fill(fresh))
        })
    });
    written.with_context(|| format!("cannot write {}", anchor.display()))?;
    Ok(anchor)
}

/// Purlin's traces can be made again from their runs. VampirTrace's own cannot.
fn set_other_trace_aside(folder: &Path, name: &str) -> Result<()> {
    let definitions = fs::File::open(folder.join(format!("{name}{}", ARCHIVE.signed)));
    if definitions.is_ok_and(otf::is_ours) {
        return Ok(());
    }
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut parts = Vec::from_iter(files.filter_map(|file| file.file_name().into_string().ok()));
    parts.retain(|file| file.strip_prefix(name).is_some_and(otf::has_part));
    if parts.is_empty() {
        return Ok(());
    }
    let mut places = (1..).map(|number| folder.join(format!("{name}.earlier.{number}")));
    let aside = places.find(|place| place.symlink_metadata().is_err()).unwrap_or_default();
    fs::create_dir(&aside)?;
    parts.iter().try_for_each(|part| fs::rename(folder.join(part), aside.join(part)))?;
    terminal::note(format_args!("moved another tool's {name}{TRACE} to {}", aside.display()));
    Ok(())
}

/// At the job's end. A failure is only a warning: the run has the data.
pub fn write_due(analysis: &Analysis, program: &Process) {
    let run = &analysis.run;
    if let Err(error) = write(analysis, program, prefix_of(program), UNASKED) {
        let directory = text::from_path(&run.path);
        let directory = text::shell_word(&directory);
        terminal::warning(format_args!("{error:#}; later, run: vtunify -o PREFIX {directory}"));
    } else if orphans(run, program).next().is_some()
        && let Err(error) = start_follower(run, program)
    {
        terminal::warning(format_args!(
            "children are still running, and cannot be waited for: {error:#}; run vtunify later"
        ));
    }
}

/// The job's processes that outlive their parents.
fn orphans<'a>(run: &'a Run, program: &Process) -> impl Iterator<Item = &'a Process> {
    let is_running = |number: usize| run.processes[number].ending == Ending::Running;
    let members = members(run, program).into_iter().filter(move |&number| is_running(number));
    let running = members.map(|number| &run.processes[number]);
    running.filter(move |process| process.parent.is_some_and(|parent| !is_running(parent)))
}

/// The program must not wait for them: they may be waiting for its end.
fn start_follower(run: &Run, program: &Process) -> Result<()> {
    let mut command = Command::new(library::own_executable()?);
    command.arg0("purlin").args(["finish", "--follow"]).args([&program.path, &run.path]);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command.process_group(0).spawn().map(drop)?)
}

/// Writes the trace of the program with this live file again, once its job's orphans have ended,
/// unless a later run has replaced it.
pub fn follow(directory: &Path, live_file: &Path) -> Result<()> {
    let find = |run: &Run| {
        let mut paths = run.processes.iter().map(|process| process.path.file_name());
        paths
            .position(|name| name == live_file.file_name())
            .context("the program is not in the run")
    };
    let mut run = Run::open(directory)?;
    let anchor = with_ending(prefix_of(&run.processes[find(&run)?]), TRACE);
    let written = || fs::metadata(&anchor).and_then(|file| file.modified()).ok();
    let (first, mut pause) = (written(), Duration::from_millis(10));
    loop {
        let orphan = orphans(&run, &run.processes[find(&run)?]).next();
        let Some((pid, started)) = orphan.map(|it| (it.image.pid, it.image.started)) else { break };
        while Task::of(pid).is_some_and(|task| task.started == started && !task.ended) {
            if written() != first {
                return Ok(());
            }
            thread::sleep(pause);
            pause = (pause * 5 / 4).min(Duration::from_secs(1));
        }
        run = Run::open(directory)?;
    }
    let analysis = reading::open(directory)?;
    let program = &analysis.run.processes[find(&analysis.run)?];
    if written() == first {
        write(&analysis, program, prefix_of(program), UNASKED)?;
    }
    Ok(())
}
