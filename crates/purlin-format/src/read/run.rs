//! A run directory as a whole: its processes, their order, and their common time.

use super::hosts::{HostClocks, set_common_time};
use super::live_file::{self, Loaded};
use super::process::{Process, ThreadInfo};
use super::spread;
use crate::VERSION;
use crate::directory::{EVENTS, HEARTBEAT, LIVE, MANIFEST, PROCESSES, clock_key};
use crate::live::{Ending, checked_value};
use crate::records::{MarkKind, Region, Role};
use crate::system::{self, Task};
use crate::write::is_in_scratch;
use std::collections::{BTreeSet, HashMap};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

/// Why a directory cannot be read at all.
#[derive(Debug)]
pub enum OpenError {
    /// It cannot be listed.
    Unreadable(PathBuf, io::Error),
    /// Purlin did not write it.
    NotARun(PathBuf),
    /// A later Purlin wrote it, in this format version.
    Newer(PathBuf, u64),
}

impl fmt::Display for OpenError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreadable(path, error) => write!(out, "cannot read {}: {error}", path.display()),
            Self::NotARun(path) => {
                write!(out, "{} is not a run directory: it has no {MANIFEST} file", path.display())
            }
            Self::Newer(path, version) => write!(
                out,
                "{} has format version {version}, and this purlin reads up to {VERSION}: use a newer purlin",
                path.display()
            ),
        }
    }
}

impl std::error::Error for OpenError {}

/// A run directory's definitions and totals.
#[derive(Clone, Debug)]
pub struct Run {
    /// The directory.
    pub path: PathBuf,
    /// By job, rank (those without one last) and start: the index is the number that users see.
    /// Launchers write no files, so they are not among them.
    pub processes: Vec<Process>,
    /// Sentences on files that could not be read. Each process has its own as well.
    pub damage: Vec<String>,
    /// A sentence, if some processes' files are still on other hosts.
    pub uncollected: Option<String>,
    /// How its hosts came by a common time.
    pub host_clocks: HostClocks,
}

impl Run {
    /// Whether `path` looks like a run directory.
    pub fn is_at(path: &Path) -> bool {
        path.join(MANIFEST).is_file()
    }

    /// Reads a run.
    pub fn open(path: &Path) -> Result<Self, OpenError> {
        Self::open_with(path, HostClocks::Aligned, |_, _| {})
    }

    /// Reads a run, and tells `progress` how many of how many processes are done.
    pub fn open_with(
        path: &Path,
        host_clocks: HostClocks,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Self, OpenError> {
        fs::read_dir(path).map_err(|error| OpenError::Unreadable(path.into(), error))?;
        let mut damage = Vec::new();
        let mut files = live_files(path, &mut damage)?;
        match manifest_version(path) {
            Some(version) if version > VERSION.into() => {
                return Err(OpenError::Newer(path.into(), version));
            }
            Some(_) => {}
            None if files.is_empty() && !Self::is_at(path) => {
                return Err(OpenError::NotARun(path.into()));
            }
            None => damage.push(format!("the {MANIFEST} file is damaged or missing")),
        }

        let uncollected = set_aside_uncollected(&mut files);
        let mut loaded = Vec::new();
        let tell = |done, _: &_| {
            progress(done, files.len());
            true
        };
        for (file, outcome) in
            files.iter().zip(spread(files.iter(), |it| live_file::load(it), tell))
        {
            match outcome {
                Ok(process) => loaded.extend(process),
                Err(why) => damage.push(format!("{} is left out: {why}", name_in(path, file))),
            }
        }
        set_common_time(&mut loaded, host_clocks);
        loaded.sort_by(|a, b| a.process.clock.start_s.total_cmp(&b.process.clock.start_s));
        settle_endings(path, &mut loaded);
        let mut processes: Vec<_> = loaded.into_iter().map(close).collect();
        number_jobs(&mut processes);
        processes.sort_by_key(|process| {
            (process.job, process.rank.as_ref().map_or(u32::MAX, |rank| rank.rank))
        });
        link_parents(&mut processes);
        Ok(Self { path: path.into(), processes, damage, uncollected, host_clocks })
    }
}

fn name_in(directory: &Path, file: &Path) -> String {
    file.strip_prefix(directory).unwrap_or(file).display().to_string()
}

fn small_file(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() < 1 << 20)?;
    fs::read(path).ok()
}

fn manifest_version(directory: &Path) -> Option<u64> {
    let text = small_file(&directory.join(MANIFEST))?;
    let line = text.split(|&byte| byte == b'\n').next()?;
    system::number(line.strip_prefix(MANIFEST.as_bytes())?)
}

fn live_files(directory: &Path, damage: &mut Vec<String>) -> Result<Vec<PathBuf>, OpenError> {
    let folder = directory.join(PROCESSES);
    let mut files: Vec<_> = match fs::read_dir(&folder) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(OpenError::Unreadable(folder, error)),
    };
    files.sort();
    let has = |file: &Path, extension: &str| {
        file.extension().is_some_and(|found| found == &extension[1..])
    };
    for file in files.iter().filter(|file| has(file, EVENTS)) {
        if files.binary_search(&file.with_extension(&LIVE[1..])).is_err() {
            damage.push(format!(
                "{} is left out: its live file is missing",
                name_in(directory, file)
            ));
        }
    }
    files.retain(|file| has(file, LIVE));
    Ok(files)
}

/// Takes out the live files that lie in the scratch directories of other hosts, and tells of them.
fn set_aside_uncollected(files: &mut Vec<PathBuf>) -> Option<String> {
    const MOST_HOSTS: usize = 4;
    let is_away = |file: &Path| is_in_scratch(file.as_os_str().as_bytes()) && !file.exists();
    let away = Vec::from_iter(files.extract_if(.., |file| is_away(file)));
    let hosts = away.iter().filter_map(|file| file.file_name()?.to_str()?.split('.').next());
    let hosts = BTreeSet::from_iter(hosts);
    let mut names = Vec::from_iter(hosts.iter().copied().take(MOST_HOSTS)).join(", ");
    if let more @ 1.. = hosts.len().saturating_sub(MOST_HOSTS) {
        names += &format!(" and {more} more");
    }
    (!away.is_empty()).then(|| {
        format!(
            "data is left out that lies in the scratch directory of {names}: once the job has \
             ended, run `purlin collect` there"
        )
    })
}

type Identity = (Vec<u8>, Vec<u8>, u32, u64);

fn identity(process: &Process, pid: u32, started: u64) -> Identity {
    (process.image.boot_id.to_vec(), process.image.host.to_vec(), pid, started)
}

/// Names a rank's job among those whose times compare with its own: on its host, and on all
/// hosts if it has started MPI.
fn job_keys(process: &Process) -> impl Iterator<Item = [Vec<u8>; 2]> {
    let has_started = process.first_mark(MarkKind::MpiStarted).is_some();
    let places = [Some(process.image.host.to_vec()), has_started.then(Vec::new)];
    places.into_iter().filter_map(|place| Some([place?, process.rank.as_ref()?.job.to_vec()]))
}

/// The seconds at which a rank of each job first aborted or failed. A launcher then kills the
/// others, while the heartbeat goes on for as long as the script around it does.
fn first_failures(loaded: &[Loaded]) -> HashMap<[Vec<u8>; 2], f64> {
    let mut failures = HashMap::new();
    for Loaded { process, .. } in loaded {
        let mut pending = process.threads.iter().filter_map(|thread| thread.pending.as_ref());
        let abort = pending.find(|call| {
            process.region_of(call.node).is_some_and(|region| *region.name == *b"MPI_Abort")
        });
        let failed = matches!(process.ending, Ending::Signal(_) | Ending::Exit(1..));
        let Some(ticks) = abort.map(|call| call.entered).or(failed.then_some(process.end)) else {
            continue;
        };
        for job in job_keys(process) {
            let first = failures.entry(job).or_insert(f64::MAX);
            *first = process.clock.time_s(ticks).min(*first);
        }
    }
    failures
}

/// When the image was replaced by one that writes no files, such as a launcher or a static
/// program. An ending that the parent noted is that one's.
fn unreturned_exec(process: &Process) -> Option<u64> {
    let open = || process.calls.iter().filter(|(_, calls)| calls.open);
    let is_exec = |region: &Region| region.role == Role::Exec;
    open().find(|(node, _)| process.region_of(**node).is_some_and(is_exec))?;
    let entered = open().filter_map(|(_, calls)| calls.open_since());
    entered.chain(process.clock.readings().last().map(|reading| reading.ticks)).max()
}

/// Finds out what became of images that left no word. `loaded` is in order of start.
fn settle_endings(directory: &Path, loaded: &mut [Loaded]) {
    let (boot_id, host) = (system::boot_id(), system::host());
    let heartbeat =
        small_file(&directory.join(HEARTBEAT)).and_then(|bytes| checked_value::<3>(&bytes));
    let failures = first_failures(loaded);
    let mut successors = HashMap::new();
    for Loaded { process, last_seen, .. } in loaded.iter_mut().rev() {
        let image = &process.image;
        let first = process.clock.first();
        let successor =
            successors.insert(identity(process, image.pid, image.started), first.monotonic);
        if successor.is_none()
            && let Some(ticks) = unreturned_exec(process)
        {
            (process.ending, process.end) = (Ending::Exec, ticks);
            continue;
        }
        let here = *image.boot_id == *boot_id && *image.host == *host;
        let alive =
            || Task::of(image.pid).is_some_and(|task| task.started == image.started && !task.ended);
        let failure =
            job_keys(process).filter_map(|job| failures.get(&job).copied()).reduce(f64::min);
        let failure = failure.map(|time_s| process.clock.monotonic_after(time_s));
        let beat = heartbeat.filter(|[clock, ..]| *clock == clock_key(&image.boot_id, &image.host));
        let last_alive = failure.or(*last_seen).or(beat.map(|[_, monotonic, _]| monotonic));
        let (ending, monotonic) = match (successor, process.ending, last_alive) {
            (Some(monotonic), ..) => (Ending::Exec, monotonic),
            (_, Ending::Unknown, _) if here && alive() => (Ending::Running, system::monotonic()),
            (_, Ending::Unknown, Some(monotonic)) => (Ending::Unknown, monotonic),
            _ => continue,
        };
        process.ending = ending;
        process.end = process.end.max(process.clock.ticks_at(monotonic));
    }
}

fn close(Loaded { mut process, half_written, .. }: Loaded) -> Process {
    let open_pause = process.paused_since.map_or(0, |since| process.end.saturating_sub(since));
    process.paused_ticks = process.paused_ticks.saturating_add(open_pause);
    let idle_since = |thread: &ThreadInfo| Some((thread.record.id, thread.idle_since?));
    let idle: HashMap<_, _> = process.threads.iter().filter_map(idle_since).collect();
    // Nothing is known of the calls that were open when recording stopped.
    let end = process.profile_failure.map_or(process.end, |failure| failure.ticks.min(process.end));
    for (node, calls) in process.calls.iter_mut().filter(|(_, calls)| calls.open) {
        let idle_since = process.nodes.get(node).and_then(|node| idle.get(&node.thread));
        calls.close(idle_since.map_or(end, |&since| end.min(since)));
        calls.open = idle_since.is_none();
    }
    // A thread that is stopped within a call may have been changing one cell.
    let explained = process.threads.iter().filter(|thread| thread.pending.is_some()).count();
    // So may any other thread that was using a file.
    let others = if process.files.is_empty() { 0 } else { process.threads.len().saturating_sub(1) };
    let cut_off = !matches!(process.ending, Ending::Exit(_) | Ending::Exec);
    if process.ending != Ending::Running
        && half_written > explained.max(others + usize::from(cut_off))
    {
        process
            .damage
            .push(format!("{half_written} of its totals are damaged, and may be too low"));
    }
    process
}

/// Numbers jobs in order of start. `processes` is in that order.
fn number_jobs(processes: &mut [Process]) {
    let key = |process: &Process| {
        process.rank.as_ref().map_or(&process.image.job, |rank| &rank.job).to_vec()
    };
    let mut jobs = HashMap::new();
    for keyless in [false, true] {
        for process in processes.iter_mut().filter(|process| key(process).is_empty() == keyless) {
            let next = jobs.len() as u32;
            process.job = *jobs.entry(key(process)).or_insert(next);
        }
    }
}

fn link_parents(processes: &mut [Process]) {
    let mut by_start: Vec<usize> = (0..processes.len()).collect();
    by_start.sort_by(|&a, &b| processes[a].clock.start_s.total_cmp(&processes[b].clock.start_s));
    let mut newest = HashMap::new();
    for index in by_start {
        let process = &processes[index];
        let image = &process.image;
        let parent =
            newest.get(&identity(process, image.parent_pid, image.parent_started)).copied();
        let replaced = newest.insert(identity(process, image.pid, image.started), index);
        processes[index].parent = replaced.or(parent);
    }
}
