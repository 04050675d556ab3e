//! `purlin run` stands between a program and its caller, and neither can tell.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use libc::{SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGRTMAX, SIGRTMIN, SIGTERM, SIGTSTP, SIGUSR1};

use crate::support::{Mpi, PURLIN, Running, Scratch, compile, require_program, source, wait_until};
use crate::words;

fn measured(program: &Path) -> Vec<OsString> {
    words![PURLIN, "run", "-q", "--", program]
}

/// `signal_log` under `purlin run`, which leads a process group as a shell's job does.
struct Logged {
    job: Running,
    program: i32,
    purlin: i32,
}

impl Logged {
    fn start(scratch: &Scratch) -> Self {
        // A test runner in the background would hand down an ignored SIGINT or SIGTSTP.
        let script = "set -m; env --default-signal \"$@\" & set +m; wait -f $!";
        let job = scratch.job(["bash", "-c", script, "bash"]);
        Self::await_ready(job.args(measured(&compile("signal_log.c", &[]))).start())
    }

    fn await_ready(mut job: Running) -> Self {
        job.await_output("ready", 1);
        let text = job.stdout();
        let mut ids = text.split_whitespace().filter_map(|word| word.parse().ok());
        Self { program: ids.next().unwrap(), purlin: ids.next().unwrap(), job }
    }

    /// The signals that the program got. `purlin` takes SIGRTMAX last, so a double precedes it.
    fn finish(self) -> Vec<i32> {
        kill(self.purlin, SIGRTMAX());
        let output = self.job.wait().expect_code(7);
        let numbers = output.stdout.lines().filter_map(|line| line.strip_prefix("signal "));
        numbers.map(|number| number.parse().unwrap()).collect()
    }
}

fn kill(target: i32, signal: i32) {
    // SAFETY: kill takes no pointers.
    assert_eq!(unsafe { libc::kill(target, signal) }, 0);
}

/// The state letter of a process, or `None` once it has ended.
fn state(pid: i32) -> Option<char> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.chars().next().filter(|&state| state != 'Z')
}

#[test]
fn a_signal_arrives_once_whether_sent_to_purlin_or_to_its_group() {
    let scratch = Scratch::new();
    let mut logged = Logged::start(&scratch);
    let (alone, group) = (logged.purlin, -logged.purlin);
    // Real-time signals queue, so a double of one cannot hide by merging.
    let sent = [
        (alone, SIGTERM),
        (group, SIGINT),
        (alone, SIGHUP),
        (group, SIGRTMIN()),
        (alone, SIGRTMIN()),
        (group, SIGUSR1),
    ];
    for (count, (target, signal)) in (1..).zip(sent) {
        kill(target, signal);
        logged.job.await_output("signal", count);
    }
    assert_eq!(logged.finish(), sent.map(|(_, signal)| signal));
}

#[test]
fn stopping_and_continuing_purlin_does_the_same_to_the_program() {
    let scratch = Scratch::new();
    let mut logged = Logged::start(&scratch);
    let both = [logged.purlin, logged.program];
    // Whether the program stops before or after purlin looks at it differs from round to round.
    for (count, target) in (1..).zip([logged.purlin, -logged.purlin].repeat(10)) {
        kill(target, SIGTSTP);
        wait_until("both stop", || both.map(state) == [Some('T'); 2]);
        kill(target, SIGCONT);
        logged.job.await_output("signal", count);
    }
    assert_eq!(logged.finish(), [SIGCONT; 20]);
}

#[test]
fn a_rank_does_not_outlive_a_sigkill_of_its_purlin() {
    let scratch = Scratch::new();
    // No real launcher, whose own clean-up would hide a survivor.
    let job = scratch.job(measured(&compile("signal_log.c", &[])));
    let logged = Logged::await_ready(job.env("PMI_RANK", "1").env("PMI_SIZE", "2").start());
    kill(logged.purlin, SIGKILL);
    wait_until("the program is gone", || state(logged.program).is_none());
}

#[test]
fn purlin_ends_as_the_program_did() {
    let scratch = Scratch::new();
    let run = |directory, script| {
        let status =
            scratch.purlin(["run", "-o", directory, "--", "sh", "-c", script]).run().status;
        let ending = scratch.table(directory, "processes").only().text("ending").to_owned();
        (status.code(), status.signal(), ending)
    };
    assert_eq!(run("a", "exit 42"), (Some(42), None, "exit 42".into()));
    assert_eq!(run("b", "kill -TERM $$"), (None, Some(15), "signal 15".into()));
    assert_eq!(run("c", "kill -KILL $$"), (None, Some(9), "signal 9".into()));
    assert_eq!(run("d", "kill -PIPE $$"), (None, Some(13), "signal 13".into()));
    assert_eq!(run("e", "ulimit -c 0; kill -SEGV $$"), (None, Some(11), "signal 11".into()));
}

#[test]
fn a_launcher_sees_a_ranks_own_exit_status() {
    let scratch = Scratch::new();
    for mpi in Mpi::debian() {
        let command = scratch.job(mpi.launch(2, PURLIN)).args(["run", "sh", "-c", "exit 5"]);
        command.run().expect_code(5);
    }
}

#[test]
fn the_program_inherits_what_it_would_alone() {
    let scratch = Scratch::new();
    let program = compile("inherited.c", &[]);
    for (script, sign) in [
        ("exec env --default-signal \"$@\"", "open 0\nopen 1\nopen 2\n"),
        ("exec env --ignore-signal=PIPE,CHLD,HUP,XFSZ \"$@\"", "ignored 13\n"),
        ("exec env --block-signal=TERM,CHLD \"$@\"", "blocked 15\n"),
        ("exec \"$@\" 9</dev/null <&- >&- 2>&-", "open 9\n"),
    ] {
        let [alone, under_purlin] = [words![program], measured(&program)].map(|command| {
            scratch.job(["sh", "-c", script, "sh"]).args(command).args(["state"]).succeed();
            fs::read_to_string(scratch.join("state")).unwrap()
        });
        assert!(alone.contains(sign), "{script}: {alone}");
        assert_eq!(under_purlin, alone, "{script}");
    }
}

#[test]
fn a_pipe_ends_when_the_program_closes_it() {
    let scratch = Scratch::new();
    let program = "exec >&-; until [ -e seen ]; do sleep 0.05; done";
    let script = "\"$0\" run -q -- sh -c \"$1\" | { cat; touch seen; }";
    scratch.job(["sh", "-c", script, PURLIN, program]).succeed();
}

#[test]
fn ctrl_c_on_a_terminal_arrives_once() {
    let scratch = Scratch::new();
    let driver = words![require_program("python3", "python3"), source("press_ctrl_c.py")];
    let output = scratch.job(driver).args(measured(&compile("signal_log.c", &[]))).run();
    let output = output.expect_code(7);
    assert_eq!(output.stdout.matches("signal").count(), 1, "{output}");
    assert!(output.stdout.contains("signal 2"), "{output}");
}
