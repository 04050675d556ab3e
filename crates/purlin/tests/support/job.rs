//! A command with a time limit, a clean environment, and no survivors.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::process_tree::{ProcessTree, send_signal};
use super::turn::Turn;

const DEFAULT_LIMIT: Duration = Duration::from_secs(120);

/// A command that has not started yet.
pub struct Job {
    command: Command,
    limit: Duration,
    has_input: bool,
    alone: bool,
}

impl Job {
    /// The program and its arguments, to run in `folder`.
    pub fn new(folder: &Path, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        let mut words = words.into_iter();
        let mut command = Command::new(words.next().expect("a program to run"));
        command.args(words).current_dir(folder).stdin(Stdio::null());
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if ["PURLIN_", "VT_", "MPIP", "LD_PRELOAD"].iter().any(|ours| text.starts_with(ours)) {
                command.env_remove(&name);
            }
        }
        // The developer's own cache gets no runtime, and lends no roofs.
        command.env("PURLIN_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        Self { command, limit: DEFAULT_LIMIT, has_input: false, alone: false }
    }

    pub fn args(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(words);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Standard input, which is otherwise empty.
    pub fn input(mut self, text: &str) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.rewind().unwrap();
        self.command.stdin(file);
        self.has_input = true;
        self
    }

    pub fn limit(mut self, limit: Duration) -> Self {
        self.limit = limit;
        self
    }

    /// Runs while no other test has a job or a compiler running. The time limit leaves out the wait.
    ///
    /// A test's own jobs never wait for each other, so start this one first.
    pub fn alone(mut self) -> Self {
        self.alone = true;
        self
    }

    pub fn start(mut self) -> Running {
        let turn = Turn::take(self.alone);
        // Files, not pipes: an orphan that keeps one open cannot block the test.
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        self.command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let words = std::iter::once(self.command.get_program()).chain(self.command.get_args());
        let command = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
        // MPICH's launcher dies of SIGPIPE if it passes the end of its input on to a job that is over.
        if !self.has_input && command.contains("mpirun.mpich") {
            self.command.stdin(Stdio::piped());
        }
        let child =
            self.command.spawn().unwrap_or_else(|why| panic!("cannot start `{command}`: {why}"));
        let tree = ProcessTree::of(child.id());
        let deadline = Instant::now() + self.limit;
        Running { command, child, tree, stdout, stderr, deadline, _turn: turn }
    }

    /// Runs to the end, whatever its status.
    pub fn run(self) -> Output {
        self.start().wait()
    }

    /// Runs to the end, and fails the test unless the status is 0.
    #[track_caller]
    pub fn succeed(self) -> Output {
        self.run().expect_code(0)
    }
}

/// A job that has started. Dropping it kills what is left of it.
pub struct Running {
    command: String,
    child: Child,
    tree: ProcessTree,
    stdout: File,
    stderr: File,
    deadline: Instant,
    _turn: Turn,
}

impl Running {
    /// Signals the job's first process only.
    pub fn signal(&self, signal: i32) {
        send_signal(self.child.id() as i32, signal);
    }

    /// What the job has printed so far.
    pub fn stdout(&self) -> String {
        contents(&self.stdout)
    }

    /// Waits until the job has printed `text` on standard output `times` times.
    #[track_caller]
    pub fn await_output(&mut self, text: &str, times: usize) {
        loop {
            let ended = self.child.try_wait().unwrap().is_some();
            if contents(&self.stdout).matches(text).count() >= times {
                return;
            }
            if ended || Instant::now() > self.deadline {
                panic!("never printed {text:?} {times} times: {}", self.kill_all());
            }
            self.tree.refresh();
            sleep(Duration::from_millis(20));
        }
    }

    /// Sends SIGKILL to every process of the job at once, and waits until all are gone.
    pub fn kill_all(&mut self) -> Output {
        self.tree.kill();
        let status = self.child.wait().unwrap();
        wait_until("the killed processes are gone", || self.tree.is_gone());
        self.output(status)
    }

    /// Waits for the job's first process; past the time limit, kills all and fails the test.
    pub fn wait(mut self) -> Output {
        let mut rounds = 0;
        while Instant::now() < self.deadline {
            if let Some(status) = self.child.try_wait().unwrap() {
                return self.output(status);
            }
            rounds += 1;
            if rounds % 20 == 0 {
                self.tree.refresh();
            }
            sleep(Duration::from_millis(5));
        }
        panic!("over its time limit: {}", self.kill_all());
    }

    fn output(&self, status: ExitStatus) -> Output {
        let (stdout, stderr) = (contents(&self.stdout), contents(&self.stderr));
        Output { command: self.command.clone(), status, stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.tree.kill();
        let _ = self.child.wait();
    }
}

/// Reads without moving the offset, which the job shares.
fn contents(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// What a job printed and how it ended. `Display` shows all of it, for assertion messages.
pub struct Output {
    pub command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{self}");
        self
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, status, stdout, stderr } = self;
        write!(f, "`{command}`: {status}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}

/// Polls until `holds` is true, and fails the test after a minute.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        sleep(Duration::from_millis(20));
    }
}
