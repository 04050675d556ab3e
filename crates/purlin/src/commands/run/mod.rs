//! `purlin run`: measures a command, and exits as it did.

mod flags;

pub use flags::{Args, checked};

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, panic, thread};

use anyhow::Result;
use purlin_analysis::text;
use purlin_analysis::work::UNCOUNTED;
use purlin_format::job::Launched;
use purlin_format::live::Ending;
use purlin_format::options::{self, Options};
use purlin_format::read::Process;
use purlin_format::{directory, write};

use super::roofline::Counting;
use super::{arithint, collect, finish, report};
use crate::failure::Failure;
use crate::launch::child::{self, Child};
use crate::launch::environment::{self, variable};
use crate::launch::executable::{self, Obstacle};
use crate::launch::unmeasured::{self, CannotRecord, OtherRank};
use crate::launch::{Heartbeat, command_line, filter_files};
use crate::library::{self, Library};
use crate::{output, reading, roofs, runs, terminal};

pub fn execute(args: Args) -> Result<()> {
    let run = Run::prepare(&args).map_err(|error| unmeasured::fall_back(error, &args.command))?;
    let mut child = run.start(run.command(&args)?)?;
    if !run.options.flat_profile {
        child::leave_streams();
    }
    let status = run.wait(&mut child)?;
    drop(child);
    // Nothing that goes wrong from here on may change the exit status.
    let _ = panic::catch_unwind(|| run.conclude(status));
    child::exit_as(status)
}

/// What this `purlin` is to the job.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It started the whole job, and outlives it.
    Whole,
    /// A launcher started it as rank 0. Other ranks may outlive it.
    FirstRank,
    /// Another rank, or another `purlin run` above it, speaks for the job.
    Silent,
}

/// A run whose directory is claimed.
pub struct Run {
    pub directory: PathBuf,
    role: Role,
    options: Options,
    library: Library,
    obstacle: Option<Obstacle>,
    program: OsString,
    launched: Option<Launched>,
    counting: Option<Counting>,
}

impl Run {
    /// Checks all that can be checked before the program starts, and claims the directory.
    pub fn prepare(args: &Args) -> Result<Self> {
        let find = executable::find_for_launcher;
        let target = command_line::target(&args.command, |word| find(word).is_some());
        // A shell inside an allocation may have a rank's variables and still start a job.
        let launched = Launched::detect(&variable).filter(|_| !target.is_launched);
        let run = Self::prepare_for(args, target.program, launched.as_ref());
        match launched {
            Some(Launched { rank: rank @ 1.., .. }) => run.map_err(|error| {
                // Rank 0 most likely has the same error, and the launcher ends us once it has
                // said so. An error of this host alone must still be heard.
                if !error.is::<CannotRecord>() {
                    thread::sleep(Duration::from_secs(3));
                }
                error.context(OtherRank(rank))
            }),
            _ => run,
        }
    }

    fn prepare_for(args: &Args, program: &OsStr, launched: Option<&Launched>) -> Result<Self> {
        let (options, warnings) = args.options()?;
        filter_files::check(&options)?;
        if executable::find(&args.command[0]).is_none() {
            return Err(executable::not_found(&args.command[0]).into());
        }
        let library = Library::provide().map_err(unmeasured::lacking_library)?;

        let flag = args.output.clone().map(|path| path.into_os_string().into_vec());
        let wanted = flag.or_else(|| variable(options::OUTPUT)).filter(|path| !path.is_empty());
        let (directory, role) = match wanted {
            Some(claimed) if variable(options::RUN).as_ref() == Some(&claimed) => {
                (claimed, Role::Silent)
            }
            _ => {
                let role = match launched.map(|launched| launched.rank) {
                    None => Role::Whole,
                    Some(0) => Role::FirstRank,
                    Some(_) => Role::Silent,
                };
                (claim(wanted, &options, program, launched)?, role)
            }
        };

        warnings.iter().filter(|_| role != Role::Silent).for_each(terminal::warning);
        // Only a warning: it may be a wrapper whose children can be measured.
        let obstacle = executable::find_for_launcher(program).and_then(|file| Obstacle::of(&file));
        if let Some(obstacle) = obstacle.filter(|_| role != Role::Silent) {
            terminal::warning(format_args!("{} {}", program.display(), obstacle.advice()));
        }
        let directory = OsString::from_vec(directory).into();
        let run = Self {
            directory,
            role,
            library,
            obstacle,
            program: program.into(),
            launched: launched.cloned(),
            counting: options.counting.then(|| args.counting.unwrap_or_default()),
            options,
        };
        if let Err(error) = run.note_counting() {
            terminal::warning(format_args!("cannot write to the run directory: {error:#}"));
        }
        Ok(run)
    }

    /// Stores what later reports need and the runtime cannot know.
    fn note_counting(&self) -> Result<()> {
        let Some(counting) = self.counting.filter(|_| self.role != Role::Silent) else {
            return Ok(());
        };
        if let Some(obstacle) = self.obstacle {
            let text = format!("{} {}\n", self.program.display(), obstacle.advice());
            output::replace_file(&self.directory.join(UNCOUNTED), 0o666, text.as_bytes())?;
        }
        roofs::store_peaks(&self.directory, counting.peaks)
    }

    /// The user's command, with the variables that load and instruct the runtime.
    pub fn command(&self, args: &Args) -> Result<Command> {
        let mut command = Command::new(&args.command[0]);
        command
            .args(&args.command[1..])
            .envs(args.variables())
            .envs(self.options.paths().map(|(name, path)| (name, OsStr::from_bytes(path))))
            .env(options::OUTPUT, &self.directory)
            .env(options::RUN, &self.directory)
            .env(options::EXE, library::own_executable()?);
        environment::preload(&mut command, &self.library.path(), &args.preloads);
        environment::offer_python_module(&mut command, &self.library.python_directory());
        if self.counting.is_some() || !self.options.functions.is_empty() {
            environment::forgo_rseq(&mut command);
        }
        Ok(command)
    }

    pub fn start(&self, command: Command) -> Result<Child, Failure> {
        let program = command.get_program().to_owned();
        Child::start(command).map_err(|error| {
            let _ = self.release_directory();
            executable::not_started(&program, &error)
        })
    }

    /// Undoes the claim, so that an empty run does not pass for the newest.
    fn release_directory(&self) -> io::Result<()> {
        // Other ranks may be using it.
        if self.role != Role::Whole {
            return Ok(());
        }
        fs::remove_dir(self.directory.join(directory::PROCESSES))?;
        for name in [directory::HEARTBEAT, roofs::PEAKS_FILE, UNCOUNTED] {
            let _ = fs::remove_file(self.directory.join(name));
        }
        fs::remove_file(self.directory.join(directory::MANIFEST))?;
        // One with another name may be the user's own.
        if self.directory.as_os_str().as_bytes().ends_with(directory::EXTENSION.as_bytes()) {
            fs::remove_dir(&self.directory)?;
        }
        Ok(())
    }

    /// Waits for the program, and notes how it ended.
    pub fn wait(&self, child: &mut Child) -> Result<ExitStatus> {
        let directory = self.directory.as_os_str().as_bytes();
        let _heartbeat = (self.role != Role::Silent).then(|| Heartbeat::start(directory.into()));
        let status = child.wait()?;
        let ending = match status.signal() {
            Some(signal) => Ending::Signal(signal as u8),
            None => Ending::Exit(status.code().unwrap_or_default() as u8),
        };
        write::note_ending(directory, child.id(), ending);
        if self.role != Role::Silent {
            // A short job may have done all its work since the last beat.
            let _ = directory::heartbeat(directory);
        }
        Ok(status)
    }

    fn conclude(&self, status: ExitStatus) {
        let is_last = |launched| arithint::is_last_rank(&self.directory, launched);
        if self.owes_arithint() && self.launched.as_ref().is_some_and(is_last) {
            let analysis = reading::open(&self.directory);
            if let Err(error) = analysis.and_then(|run| arithint::store(&run, &self.program)) {
                terminal::warning(format_args!("{error:#}"));
            }
        }
        if let Some(launched) = self.launched.as_ref().filter(|_| self.options.leaves_files())
            && let Err(error) = finish::after_rank(&self.directory, launched)
        {
            terminal::warning(format_args!("{error:#}"));
        }
        if self.role == Role::Silent {
            return;
        }
        if self.role == Role::Whole
            && let Err(error) = collect::ended_processes(&self.directory)
        {
            terminal::warning(format_args!("{error:#}"));
        }
        if !self.has_recorded() {
            self.explain_emptiness(status);
        } else if self.role == Role::Whole {
            if let Err(error) = self.report(status) {
                terminal::warning(format_args!("{error:#}"));
            }
        } else if !self.options.quiet {
            let directory = text::from_path(runs::shortened(&self.directory));
            let directory = text::shell_word(&directory);
            terminal::note(format_args!("when the job has ended, run: purlin report {directory}"));
        }
    }

    fn explain_emptiness(&self, status: ExitStatus) {
        // An obstacle has been explained already.
        if self.obstacle.is_some() {
            return;
        }
        if !self.directory.join(directory::PROCESSES).exists() {
            terminal::warning(DELETED);
        } else if status.success() {
            terminal::warning(format_args!("{NOTHING_RECORDED} {NEXT_TO_THE_PROGRAM}"));
        } else {
            terminal::warning(format_args!("{FAILED_EARLY} {NEXT_TO_THE_PROGRAM}"));
            let _ = self.release_directory();
        }
    }

    fn owes_arithint(&self) -> bool {
        self.counting.is_some_and(|counting| counting.writes_arithint)
    }

    fn has_recorded(&self) -> bool {
        let processes = fs::read_dir(self.directory.join(directory::PROCESSES));
        processes.is_ok_and(|mut files| files.next().is_some())
    }

    /// Writes the reports that the job still owes, and prints the summary.
    fn report(&self, status: ExitStatus) -> Result<()> {
        let owes_files = variable(options::MPIP).is_some() || self.options.leaves_files();
        if self.options.quiet && !owes_files && !self.owes_arithint() {
            return Ok(());
        }
        if !status.success() {
            await_dying_ranks(&self.directory);
        }
        let mut analysis = reading::open(&self.directory)?;
        let written = finish::write_due_files(&analysis, None);
        if !self.options.quiet {
            // Whoever interrupts a job does not want to wait.
            let signal = status.signal().or(status.code().map(|code| code - 128));
            if !matches!(signal, Some(libc::SIGHUP | libc::SIGINT | libc::SIGTERM)) {
                roofs::measure_if_missing(&mut analysis);
            }
            if let Err(error) = roofs::store_copy(&analysis) {
                terminal::warning(format_args!("{error:#}"));
            }
            report::print_summary(&analysis);
        }
        if self.owes_arithint() {
            arithint::store(&analysis, &self.program)?;
        }
        written
    }
}

/// A launcher may return before the ranks that it has killed are gone.
fn await_dying_ranks(directory: &Path) {
    let deadline = Instant::now() + Duration::from_secs(2);
    let is_alive = |process: &Process| process.rank.is_some() && process.ending == Ending::Running;
    while reading::read(directory).is_ok_and(|run| run.processes.iter().any(is_alive))
        && Instant::now() < deadline
    {
        thread::sleep(Duration::from_millis(20));
    }
}

const DELETED: &str = "the run directory was deleted or moved meanwhile, so there is no report";
const NOTHING_RECORDED: &str =
    "nothing was recorded: no program started with Purlin's library in it.";
const FAILED_EARLY: &str = "nothing was recorded, and the command failed. Check the program's \
    path and the launcher's options: try the command without purlin.";
const NEXT_TO_THE_PROGRAM: &str = "If the ranks run on other hosts or in a container, or \
    LD_PRELOAD is cleared on the way, put purlin next to the program: \
    mpirun -n 4 purlin run -- ./app";

fn claim(
    wanted: Option<Vec<u8>>,
    options: &Options,
    program: &OsStr,
    launched: Option<&Launched>,
) -> Result<Vec<u8>> {
    let (naming, program) = (&options.naming, program.as_bytes());
    let (claimed, wanted) = match wanted {
        Some(wanted) => (directory::claim(&wanted, launched), wanted),
        None => (naming.claim(program, launched), naming.directory(program)),
    };
    claimed.map_err(|errno| {
        CannotRecord(format!(
            "cannot write the run directory {}: {}. Choose another place with -o DIR.",
            Path::new(OsStr::from_bytes(&wanted)).display(),
            io::Error::from_raw_os_error(errno.raw_os_error()),
        ))
        .into()
    })
}
